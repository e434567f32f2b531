#include "results.cuh"

#include <cstdint>
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cub/block/block_scan.cuh>

namespace cg = cooperative_groups;

__device__ std::uint64_t staged[32];

__device__ void compute(Results& r, float x, float, unsigned bits) {
    const cg::thread_block block = cg::this_thread_block();
    const auto tile = cg::tiled_partition<8>(block);
    r.put(tile.thread_rank(), tile.meta_group_rank(), tile.shfl_xor(x, 1), tile.ballot(bits & 1),
          cg::reduce(tile, std::uint64_t(bits), cg::plus<std::uint64_t>()),
          cg::reduce(tile, bits, cg::greater<unsigned>()), cg::inclusive_scan(tile, bits));

    __shared__ std::uint64_t copy[32];
    staged[threadIdx.x] = bits;
    block.sync();
    cg::memcpy_async(block, copy, staged, sizeof copy);
    cg::wait(block);

    using Scan = cub::BlockScan<std::int64_t, 32>;
    __shared__ Scan::TempStorage room;
    std::int64_t before;
    Scan(room).ExclusiveSum(copy[31 - threadIdx.x], before);
    r.put(before);
}
