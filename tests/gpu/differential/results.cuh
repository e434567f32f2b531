// Each source here defines `compute`, which one warp runs. What it puts must not depend on whether
// nvcc or jitkiln compiled it. The inputs come from the host, so that nothing is folded.
#pragma once

struct Results {
    unsigned long long* next;

    // The low bits of the value, and then its size and whether it is floating or signed.
    template <class T> __device__ void put(T value) {
        unsigned long long bits = 0;
        memcpy(&bits, &value, sizeof(T) < 8 ? sizeof(T) : 8);
        *next++ = bits;
        *next++ = 100 * sizeof(T) + kind(value);
    }
    template <class T, class... More> __device__ void put(T value, More... more) {
        put(value);
        put(more...);
    }

    template <class T> static __device__ int kind(T) { return 0; }
    static __device__ int kind(bool) { return 1; }
    static __device__ int kind(int) { return 2; }
    static __device__ int kind(long) { return 3; }
    static __device__ int kind(long long) { return 4; }
    static __device__ int kind(unsigned long) { return 5; }
    static __device__ int kind(float) { return 6; }
    static __device__ int kind(double) { return 7; }
};

__device__ void compute(Results& results, float x, float y, unsigned bits);

// Each thread has a row, which starts with the count of what it holds.
extern "C" __global__ void run(unsigned long long* rows, int width, const float* inputs) {
    unsigned long long* row = rows + threadIdx.x * width;
    Results results{row + 1};
    compute(results, inputs[threadIdx.x], inputs[(threadIdx.x * 7 + 3) % 32],
            0x9e3779b9u * threadIdx.x >> threadIdx.x % 5);
    *row = results.next - row - 1;
}

// nvcc cannot compile the host's <atomic> or <complex> for the device, so it gets libcu++'s.
#ifdef __CUDACC_RTC__
#define STD std
#else
#define STD cuda::std
#endif
