#include "support/core.hpp"

#include "binary/hardware.hpp"
#include "binary/occupancy.hpp"

#if __has_include(<cuda_occupancy.h>)
#include <cuda_occupancy.h>

#include <random>

using namespace kiln;

namespace {

struct Card {
    int capability;
    int threads;
    int shared_kib;
    int block_shared_kib;
};

// As the CUDA C++ Programming Guide gives them.
constexpr Card cards[] = {
    {50, 2048, 64, 48},    {52, 2048, 96, 48},   {60, 2048, 64, 48},   {61, 2048, 96, 48},
    {70, 2048, 96, 96},    {75, 1024, 64, 64},   {80, 2048, 164, 163}, {86, 1536, 100, 99},
    {87, 1536, 164, 163},  {89, 1536, 100, 99},  {90, 2048, 228, 227}, {100, 2048, 228, 227},
    {110, 1536, 228, 227}, {120, 1536, 100, 99}, {121, 1536, 100, 99},
};

cudaOccDeviceProp properties_of(const Card& card) {
    cudaOccDeviceProp device;
    device.computeMajor = card.capability / 10;
    device.computeMinor = card.capability % 10;
    device.maxThreadsPerBlock = 1024;
    device.maxThreadsPerMultiprocessor = card.threads;
    device.regsPerBlock = device.regsPerMultiprocessor = 65536;
    device.warpSize = 32;
    device.sharedMemPerBlock = std::size_t{48} * 1024;
    device.sharedMemPerMultiprocessor = std::size_t{1024} * card.shared_kib;
    device.numSms = 1;
    device.sharedMemPerBlockOptin = std::size_t{1024} * card.block_shared_kib;
    device.reservedSharedMemPerBlock = card.capability >= 80 ? 1024 : 0;
    return device;
}

cudaOccFuncAttributes attributes_of(const KernelInfo& kernel, const cudaOccDeviceProp& device) {
    cudaOccFuncAttributes function;
    function.maxThreadsPerBlock = static_cast<int>(kernel.max_threads);
    function.numRegs = static_cast<int>(kernel.registers);
    function.sharedSizeBytes = kernel.static_shared_bytes;
    function.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
    function.maxDynamicSharedSizeBytes = device.sharedMemPerBlockOptin - kernel.static_shared_bytes;
    function.numBlockBarriers = static_cast<int>(kernel.barriers);
    return function;
}

} // namespace

TEST_CASE("occupancy equals that of the toolkit's calculator") {
    std::mt19937 random(5);
    const auto below = [&](std::uint32_t end) {
        return static_cast<std::uint32_t>(random() % end);
    };
    for (const Card& card : cards) {
        const cudaOccDeviceProp device = properties_of(card);
        const cudaOccDeviceState state;
        CHECK(hardware(card.capability).max_shared_per_block() == device.sharedMemPerBlockOptin);
        for (int round = 0; round < 1000; ++round) {
            KernelInfo kernel;
            kernel.has_resources = true;
            kernel.registers = 1 + below(below(2) == 0 ? 40 : 255);
            kernel.static_shared_bytes = below(2) * below(49153);
            kernel.barriers = below(2) * below(17);
            kernel.max_threads = below(2) == 0 ? 1024 : 1 + below(1024);
            const std::uint32_t block = 1 + below(kernel.max_threads);
            const std::uint32_t dynamic = below(2) * below(below(2) == 0 ? 4000 : 240000);
            const cudaOccFuncAttributes function = attributes_of(kernel, device);
            cudaOccResult theirs{};
            if (cudaOccMaxActiveBlocksPerMultiprocessor(&theirs, &device, &function, &state,
                                                        static_cast<int>(block),
                                                        dynamic) == CUDA_OCC_ERROR_UNKNOWN_DEVICE) {
                break; // the card is newer than the toolkit
            }
            CAPTURE(card.capability, kernel.registers, kernel.static_shared_bytes, kernel.barriers,
                    kernel.max_threads, block, dynamic);
            const jitkiln_occupancy ours = occupancy(card.capability, kernel, block, dynamic);
            REQUIRE(static_cast<int>(ours.active_blocks) == theirs.activeBlocksPerMultiprocessor);
            // The calculator also names what would be the limit if barriers were not a lower one.
            const unsigned causes = (ours.limited_by & JITKILN_LIMITED_BY_BARRIERS) != 0
                                        ? ours.limited_by & theirs.limitingFactors
                                        : theirs.limitingFactors;
            REQUIRE(ours.limited_by == causes);

            int grid = 0;
            int best = 0;
            cudaOccMaxPotentialOccupancyBlockSize(&grid, &best, &device, &function, &state,
                                                  dynamic);
            const jitkiln_occupancy chosen = occupancy(card.capability, kernel, 0, dynamic);
            REQUIRE(static_cast<int>(chosen.active_blocks == 0 ? 0 : chosen.block_size) == best);
        }
    }
}

#else

TEST_CASE("occupancy equals that of the toolkit's calculator") {
    test::skip("cuda_occupancy.h was not found");
}

#endif
