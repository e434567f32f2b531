#include <cub/block/block_reduce.cuh>

struct Sum {
    float a;
    int n;
    const float* x;
    float* y;
};

extern "C" __global__ void cub_sum(Sum p) {
    using Reduce = cub::BlockReduce<float, 32>;
    __shared__ Reduce::TempStorage storage;
    float sum = Reduce(storage).Sum(threadIdx.x < p.n ? p.x[threadIdx.x] : 0);
    if (threadIdx.x == 0) {
        p.y[0] += p.a * sum;
    }
}
