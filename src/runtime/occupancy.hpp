// What fits on a device at once, as the driver works it out. These opt in to the shared memory that
// they are asked about, as a launch would, since the driver otherwise answers 0.
#pragma once

#include "runtime/kernel_attributes.hpp"

namespace kiln {

/// For each multiprocessor.
std::uint32_t active_blocks(LoadedKernel& loaded, std::uint32_t block_size,
                            std::uint64_t shared_bytes);

/// The most dynamic shared memory that leaves room for `blocks` on a multiprocessor; 0 blocks asks
/// only for the kernel's limit.
std::uint32_t max_shared_bytes(LoadedKernel& loaded, std::uint32_t block_size,
                               std::uint32_t blocks);

struct BlockChoice {
    std::uint32_t block_size = 0;
    std::uint32_t active_blocks = 0;
};

/// Of the sizes with the most active threads, the largest.
BlockChoice best_block(LoadedKernel& loaded,
                       const std::function<std::uint64_t(std::uint32_t)>& shared_bytes_for);

} // namespace kiln
