// The text that gives device code JITKILN_SPEC and JITKILN_MAX_SHARED_BYTES.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace kiln {

inline constexpr std::string_view spec_macro = "JITKILN_SPEC";
inline constexpr std::string_view max_shared_macro = "JITKILN_MAX_SHARED_BYTES";

/// How JITKILN_MAX_SHARED_BYTES is defined for one compile.
struct SharedMacro {
    std::optional<std::uint32_t> bytes; // with none, a use is an error
    bool skips_assertions = false;      // since the value may not be the final one

    bool operator==(const SharedMacro&) const = default;
};

/// For CompileRequest::preamble. All that varies comes at its end.
std::string preamble(SharedMacro shared);

} // namespace kiln
