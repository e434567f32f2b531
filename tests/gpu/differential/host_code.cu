#include "results.cuh"

#include <iostream>
#include <vector>

const int width = 5;
static const double gain = 0.1;
int launches = 0;

constexpr int padded(int n) { return n + n / 4; }
constexpr auto cube = [](int n) { return n * n * n; };

struct Sample {
    char tag;
    double value;
    constexpr Sample(float x) : tag('s'), value(x) {}
    explicit Sample(const std::vector<double>& all) : tag('v'), value(all.at(0)) {}
    __host__ __device__ double scaled() const { return value * gain; }
    void print() const { std::cout << value << std::endl; }
};

__host__ __device__ int side() {
#ifdef __CUDA_ARCH__
    return 1;
#else
    return std::cin.get();
#endif
}

__device__ void compute(Results& r, float x, float, unsigned bits) {
    r.put(padded(width), padded(bits % 100), cube(width), Sample(x).scaled(), sizeof(Sample), side(), __LINE__);
}

int main() {
    std::vector<float> inputs(32);
    run<<<1, 32>>>(nullptr, ++launches, inputs.data());
}
