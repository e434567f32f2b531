#include "runtime/occupancy.hpp"

namespace kiln {

std::uint32_t active_blocks(LoadedKernel& loaded, std::uint32_t block_size,
                            std::uint64_t shared_bytes) {
    if (block_size == 0) {
        fail(JITKILN_ERROR_INVALID_ARGUMENT, "kernel '{}': the block size is 0", loaded.info.name);
    }
    if (block_size > loaded.max_threads || shared_bytes > loaded.shared_limit) {
        return 0;
    }
    allow_shared(loaded, shared_bytes);
    const ContextScope scope(loaded.context);
    int blocks = 0;
    check(driver().active_blocks(&blocks, loaded.function, static_cast<int>(block_size),
                                 shared_bytes),
          "work out a kernel's occupancy");
    return blocks;
}

std::uint32_t max_shared_bytes(LoadedKernel& loaded, std::uint32_t block_size,
                               std::uint32_t blocks) {
    std::uint32_t high = loaded.shared_limit;
    if (blocks == 0) {
        return high;
    }
    if (const std::uint32_t most = active_blocks(loaded, block_size, 0); most < blocks) {
        fail(JITKILN_ERROR_LIMIT,
             "kernel '{}': a multiprocessor of {} fits {} blocks of {} threads, not {}, even with "
             "no dynamic shared memory",
             loaded.info.name, loaded.context.device->name, most, block_size, blocks);
    }
    // Searching the driver's occupancy makes the answer exact, whatever it reserves and rounds.
    std::uint32_t low = 0;
    while (low < high) {
        const std::uint32_t middle = high - (high - low) / 2;
        if (active_blocks(loaded, block_size, middle) >= blocks) {
            low = middle;
        } else {
            high = middle - 1;
        }
    }
    return low;
}

BlockChoice best_block(LoadedKernel& loaded,
                       const std::function<std::uint64_t(std::uint32_t)>& shared_bytes_for) {
    constexpr std::uint32_t warp = 32;
    const Device& device = *loaded.context.device;
    BlockChoice best;
    std::uint32_t most_threads = 0;
    std::uint64_t shared_bytes = 0;
    for (std::uint32_t size = loaded.max_threads;
         size > 0 && most_threads < device.max_threads_per_multiprocessor;
         size = (size - 1) / warp * warp) {
        shared_bytes = shared_bytes_for(size);
        const std::uint32_t blocks = active_blocks(loaded, size, shared_bytes);
        if (blocks * size > most_threads) {
            most_threads = blocks * size;
            best = {size, blocks};
        }
    }
    if (most_threads == 0) {
        fail(JITKILN_ERROR_LIMIT,
             "kernel '{}' fits on {} with no block size: the smallest needs {} bytes of dynamic "
             "shared memory, and the limit is {}",
             loaded.info.name, device.name, shared_bytes, loaded.shared_limit.load());
    }
    return best;
}

} // namespace kiln
