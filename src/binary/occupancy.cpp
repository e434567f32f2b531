#include "binary/occupancy.hpp"

#include "base/error.hpp"
#include "binary/hardware.hpp"

#include <algorithm>

namespace kiln {
namespace {

constexpr std::uint64_t warp_size = 32;
constexpr std::uint32_t max_block_size = 1024;
constexpr std::uint64_t unlimited = UINT32_MAX;

std::uint64_t round_up(std::uint64_t value, std::uint64_t step) {
    return (value + step - 1) / step * step;
}

// The register file is split among the warp schedulers, and a warp's share comes from one part.
std::uint64_t blocks_by_registers(const Hardware& sm, std::uint64_t registers,
                                  std::uint64_t warps) {
    constexpr std::uint64_t file = 65536;
    const std::uint64_t for_block = sm.capability == 53 || sm.capability == 62 ? file / 2 : file;
    const std::uint64_t for_warp = round_up(registers * warp_size, 256);
    if (for_warp == 0) {
        return unlimited;
    }
    if (for_warp * round_up(warps, 4) > for_block) {
        return 0;
    }
    const std::uint64_t parts = sm.capability == 60 ? 2 : 4;
    return file / parts / for_warp * parts / warps;
}

std::uint64_t blocks_by_shared(const Hardware& sm, std::uint64_t bytes) {
    if (bytes > sm.max_shared_per_block()) {
        return 0;
    }
    const std::uint64_t taken =
        round_up(bytes + sm.reserved_shared_bytes(), sm.capability >= 80 ? 128 : 256);
    return taken == 0 ? unlimited : std::uint64_t{sm.shared_kib} * 1024 / taken;
}

std::uint32_t largest_block(const KernelInfo& kernel) {
    return kernel.max_threads == 0 ? max_block_size : std::min(kernel.max_threads, max_block_size);
}

jitkiln_occupancy occupancy_at(const Hardware& sm, const KernelInfo& kernel,
                               std::uint32_t block_size, std::uint64_t dynamic_bytes) {
    const std::uint64_t warps = round_up(block_size, warp_size) / warp_size;
    const bool counts_barriers = sm.barriers != 0 && kernel.barriers != 0;
    const std::array<std::pair<std::uint32_t, std::uint64_t>, 5> bounds = {{
        {JITKILN_LIMITED_BY_WARPS, block_size > largest_block(kernel) ? 0 : sm.max_warps / warps},
        {JITKILN_LIMITED_BY_REGISTERS, blocks_by_registers(sm, kernel.registers, warps)},
        {JITKILN_LIMITED_BY_SHARED,
         blocks_by_shared(sm, kernel.static_shared_bytes + dynamic_bytes)},
        {JITKILN_LIMITED_BY_BLOCKS, sm.max_blocks},
        {JITKILN_LIMITED_BY_BARRIERS, counts_barriers ? sm.barriers / kernel.barriers : unlimited},
    }};
    std::uint64_t blocks = unlimited;
    for (const auto& [cause, bound] : bounds) {
        blocks = std::min(blocks, bound);
    }
    jitkiln_occupancy result{};
    result.struct_size = sizeof result;
    result.block_size = block_size;
    result.active_blocks = static_cast<std::uint32_t>(blocks);
    result.active_warps = static_cast<std::uint32_t>(blocks * warps);
    result.max_warps = sm.max_warps;
    for (const auto& [cause, bound] : bounds) {
        result.limited_by |= bound == blocks ? cause : 0;
    }
    return result;
}

} // namespace

jitkiln_occupancy occupancy(std::uint32_t capability, const KernelInfo& kernel,
                            std::uint32_t block_size, std::uint32_t dynamic_shared_bytes) {
    if (!kernel.has_resources) {
        fail(JITKILN_ERROR_UNSUPPORTED,
             "kernel '{}' is PTX, whose registers are not known; build it for a target such as "
             "sm_{}",
             kernel.name, capability);
    }
    const Hardware& sm = hardware(capability);
    if (block_size != 0) {
        return occupancy_at(sm, kernel, block_size, dynamic_shared_bytes);
    }
    const auto threads = [](const jitkiln_occupancy& at) {
        return at.block_size * at.active_blocks;
    };
    jitkiln_occupancy best = occupancy_at(sm, kernel, largest_block(kernel), dynamic_shared_bytes);
    for (std::uint32_t warps = (best.block_size - 1) / warp_size; warps > 0; --warps) {
        const jitkiln_occupancy tried =
            occupancy_at(sm, kernel, warps * warp_size, dynamic_shared_bytes);
        best = threads(tried) > threads(best) ? tried : best;
    }
    return best;
}

} // namespace kiln
