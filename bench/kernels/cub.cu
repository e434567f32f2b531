#include <cub/block/block_reduce.cuh>

#ifndef RADIUS
#define RADIUS 0
#endif

// It has saxpy's parameters, so that one piece of code starts either.
extern "C" __global__ void cub_sum(float a, const float* x, float* y, int n) {
    using Reduce = cub::BlockReduce<float, 32>;
    __shared__ Reduce::TempStorage storage;
    float mine = 0;
    for (int d = 0; d <= RADIUS; ++d) {
        mine += threadIdx.x + d < n ? x[threadIdx.x + d] : 0;
    }
    float sum = Reduce(storage).Sum(mine);
    if (threadIdx.x == 0) {
        y[0] += a * sum;
    }
}
