// The text that gives device code JITKILN_SPEC and JITKILN_MAX_SHARED_BYTES.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace kiln {

inline constexpr std::string_view spec_macro = "JITKILN_SPEC";
inline constexpr std::string_view max_shared_macro = "JITKILN_MAX_SHARED_BYTES";

/// How JITKILN_MAX_SHARED_BYTES is defined for one compile.
struct SharedMacro {
    enum Form : std::uint8_t {
        literal,
        trial,     // a literal that may be too large, so static_assert is turned off
        traced,    // a use leaves a marker in the image, or is an error in #if
        forbidden, // a use is an error
    };
    Form form = forbidden;
    std::uint32_t bytes = 0;
};

/// For CompileRequest::preamble.
std::string preamble(SharedMacro shared);

/// Whether a failed compile's log may be due to a use of the macro in a form other than `literal`.
bool may_blame_shared_macro(std::string_view log);

} // namespace kiln
