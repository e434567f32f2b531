#include "runtime/occupancy.hpp"

namespace kiln {

std::uint32_t active_blocks(Entry& entry, Binding& binding, std::uint32_t block_size,
                            std::uint64_t shared_bytes) {
    if (block_size == 0) {
        fail(JITKILN_ERROR_INVALID_ARGUMENT, "kernel '{}': the block size is 0", binding.info.name);
    }
    if (block_size > binding.max_threads || shared_bytes > binding.shared_limit) {
        return 0;
    }
    entry.allow_shared(binding, shared_bytes);
    const ContextScope scope(binding.context);
    int blocks = 0;
    check(driver().active_blocks(&blocks, binding.function, static_cast<int>(block_size),
                                 shared_bytes),
          "work out a kernel's occupancy");
    return blocks;
}

std::uint32_t max_shared_bytes(Entry& entry, Binding& binding, std::uint32_t block_size,
                               std::uint32_t blocks) {
    std::uint32_t high = binding.shared_limit;
    if (blocks == 0) {
        return high;
    }
    if (const std::uint32_t most = active_blocks(entry, binding, block_size, 0); most < blocks) {
        fail(JITKILN_ERROR_LIMIT,
             "kernel '{}': a multiprocessor of {} fits {} blocks of {} threads, not {}, even with "
             "no "
             "dynamic shared memory",
             binding.info.name, binding.context.device->name, most, block_size, blocks);
    }
    // Searching the driver's occupancy makes the answer exact, whatever it reserves and rounds.
    std::uint32_t low = 0;
    while (low < high) {
        const std::uint32_t middle = high - (high - low) / 2;
        if (active_blocks(entry, binding, block_size, middle) >= blocks) {
            low = middle;
        } else {
            high = middle - 1;
        }
    }
    return low;
}

BlockChoice best_block(Entry& entry, Binding& binding,
                       const std::function<std::uint64_t(std::uint32_t)>& shared_bytes_for) {
    constexpr std::uint32_t warp = 32;
    const Device& device = *binding.context.device;
    BlockChoice best;
    std::uint32_t most_threads = 0;
    std::uint64_t shared_bytes = 0;
    for (std::uint32_t size = binding.max_threads;
         size > 0 && most_threads < device.max_threads_per_multiprocessor;
         size = (size - 1) / warp * warp) {
        shared_bytes = shared_bytes_for(size);
        const std::uint32_t blocks = active_blocks(entry, binding, size, shared_bytes);
        if (blocks * size > most_threads) {
            most_threads = blocks * size;
            best = {size, blocks * device.multiprocessors};
        }
    }
    if (most_threads == 0) {
        fail(JITKILN_ERROR_LIMIT,
             "kernel '{}' fits on {} with no block size: the smallest needs {} bytes of dynamic "
             "shared memory, and the limit is {}",
             binding.info.name, device.name, shared_bytes, binding.shared_limit.load());
    }
    return best;
}

} // namespace kiln
