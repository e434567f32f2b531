// A file as nvcc's users write it: kernels, with the host code that launches and checks them.
#include <cmath>
#include <cstdio>
#include <vector>

template <class T, int Threads>
__global__ void block_sums(const T* values, T* sums, int count) {
    __shared__ T partial[Threads];
    const int i = blockIdx.x * Threads + threadIdx.x;
    partial[threadIdx.x] = i < count ? values[i] : T();
    for (int half = Threads / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) {
            partial[threadIdx.x] += partial[threadIdx.x + half];
        }
    }
    if (threadIdx.x == 0) {
        sums[blockIdx.x] = partial[0];
    }
}

__global__ void wave(float* values, int count, float step) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) {
        values[i] = sinf(i * step);
    }
}

int main() {
    constexpr int count = 1 << 16;
    constexpr int threads = 256;
    float* values = nullptr;
    float* sums = nullptr;
    cudaMalloc(&values, count * sizeof(float));
    cudaMalloc(&sums, count / threads * sizeof(float));
    wave<<<count / threads, threads>>>(values, count, 0.001F);
    block_sums<float, threads><<<count / threads, threads>>>(values, sums, count);
    std::vector<float> found(count / threads);
    cudaMemcpy(found.data(), sums, found.size() * sizeof(float), cudaMemcpyDeviceToHost);
    std::printf("%g\n", std::fabs(found[0]));
}
