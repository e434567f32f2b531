#pragma once

#include "base/fields.hpp"

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace kiln {

/// A 128-bit XXH3 hash.
struct Digest {
    std::uint64_t low = 0;
    std::uint64_t high = 0;
    KILN_FIELDS(low, high)

    auto operator<=>(const Digest&) const = default;
    std::string hex() const;
};

Digest hash(std::string_view bytes);

} // namespace kiln
