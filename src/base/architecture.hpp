#pragma once

#include "base/fields.hpp"

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace kiln {

/// A target such as sm_90, sm_90a, sm_100f or compute_90.
struct Architecture {
    std::uint32_t number = 0; // 10 * major + minor
    char suffix = '\0';       // 'a' for this very architecture, 'f' for its family
    bool is_virtual = false;  // compute_NN: PTX
    KILN_FIELDS(number, suffix, is_virtual)

    /// Throws JITKILN_ERROR_INVALID_ARGUMENT.
    static Architecture parse(std::string_view text);

    auto operator<=>(const Architecture&) const = default;
    std::string name() const;
    Architecture as_real() const { return {number, suffix, false}; }
    Architecture as_virtual() const { return {number, suffix, true}; }

    /// Whether code for this target runs on a device of that compute capability.
    bool runs_on(std::uint32_t device) const;
};

/// What a block can have on every card, with no opt-in.
inline constexpr std::uint32_t portable_shared_bytes = 48 * 1024;

/// "13.0" for 13000.
std::string cuda_version_text(std::uint32_t version);

} // namespace kiln
