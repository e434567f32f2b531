#include "results.cuh"

#include <atomic>
#include <cstdint>
#include <cuda/atomic>

__device__ STD::atomic<std::uint64_t> sum;
__device__ STD::atomic<unsigned> mixed;
__device__ STD::atomic<int> winners;
__device__ STD::atomic<int> door;
__device__ unsigned greatest;

__device__ void compute(Results& r, float, float, unsigned bits) {
    sum.fetch_add(std::uint64_t(bits) << 8, STD::memory_order_relaxed);
    mixed ^= bits;
    int closed = 0;
    winners += door.compare_exchange_strong(closed, 7, STD::memory_order_acq_rel);
    cuda::atomic_ref<unsigned, cuda::thread_scope_block>(greatest).fetch_max(bits);
    STD::atomic_thread_fence(STD::memory_order_seq_cst);
    __syncthreads();
    r.put(sum.load(STD::memory_order_acquire), mixed.load(), winners.load(), door.load(), greatest,
          sizeof(std::atomic<std::uint64_t>), int(std::memory_order_release));
}
