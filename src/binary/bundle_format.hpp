// The frame and the field tags of a bundle. A tag is never reused or renumbered.
#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

namespace kiln::jkb {

static_assert(std::endian::native == std::endian::little, "numbers are copied as they are");

inline constexpr std::string_view magic = "\x89JKB\r\n\x1a\n";
inline constexpr std::uint64_t version = 1;

struct Header {
    std::uint64_t version = 0;
    std::uint64_t size = 0; // of the body
    std::uint64_t hash_low = 0;
    std::uint64_t hash_high = 0;
};

using Tag = std::uint32_t;

/// A reader skips a field that it does not know, unless its tag has this bit.
inline constexpr Tag essential = 0x80000000;

// clang-format off
namespace body { enum : Tag { output = 1, target }; }
namespace target {
enum : Tag { architecture = 1, image, log, diagnostic, name, signature, spec, max_shared_bytes,
             fold_inputs, declaration, spec_default, is_stateless, image_options, front_end,
             front_end_reason, const_variable = 20, source_types };
}
namespace image { enum : Tag { name = 1, format, bytes }; }
namespace image_options { enum : Tag { option = 1 }; }
namespace diagnostic { enum : Tag { file = 1, line, severity, text }; }
namespace pair { enum : Tag { key = 1, value }; }
namespace signature { enum : Tag { kernel = 1, param }; }
namespace type { enum : Tag { name = 1, kind, scalar, element, element_is_const }; }
namespace spec { enum : Tag { name = 1, symbol, offset, type, default_value, folded }; }
namespace fold_inputs { enum : Tag { input = 1, option, replaceable, reaches_ptx }; }
namespace declaration { enum : Tag { name = 1, symbol, offset, type }; }
namespace spec_default { enum : Tag { name = 1, value, type }; }
// clang-format on

} // namespace kiln::jkb
