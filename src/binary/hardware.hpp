// What each architecture offers, for builds and reports that have no GPU to ask.
#pragma once

#include "base/architecture.hpp"

#include <cstdint>

namespace kiln {

/// Of one multiprocessor.
struct Hardware {
    std::uint32_t capability = 0;
    std::uint32_t shared_kib = 0;
    std::uint32_t max_warps = 0;
    std::uint32_t max_blocks = 0;
    std::uint32_t barriers = 0; // 0 where they do not limit occupancy

    /// What the driver keeps of each block's shared memory.
    std::uint32_t reserved_shared_bytes() const { return capability >= 80 ? 1024 : 0; }
    /// Static and dynamic together, with the opt-in.
    std::uint32_t max_shared_per_block() const {
        return capability >= 70 ? shared_kib * 1024 - reserved_shared_bytes()
                                : portable_shared_bytes;
    }
};

/// Null if the architecture is not known.
const Hardware* find_hardware(std::uint32_t capability);

/// Throws JITKILN_ERROR_UNSUPPORTED if the architecture is not known.
const Hardware& hardware(std::uint32_t capability);

} // namespace kiln
