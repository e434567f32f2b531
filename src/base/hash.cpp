#include "base/hash.hpp"

#include <fmt/core.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace kiln {

std::string Digest::hex() const {
    return fmt::format("{:016x}{:016x}", high, low);
}

Digest hash(std::string_view bytes) {
    const XXH128_hash_t value = XXH3_128bits(bytes.data(), bytes.size());
    return {value.low64, value.high64};
}

} // namespace kiln
