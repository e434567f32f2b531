// From CUDA text to a result in five lines of C++. It needs a GPU.
#include <jitkiln/jitkiln.hpp>

#include <cstdio>

constexpr const char* text = R"(
__global__ void scale(float* x, float factor, size_t count) {
    size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
    if (i < count) x[i] *= factor;
})";

int main() try {
    const jitkiln::Compiler compiler;
    const jitkiln::Module code = jitkiln::Program(compiler).add_source(text).build().load();
    const jitkiln::Buffer<float> x(std::vector<float>{1, 2, 3});
    code.kernel("scale").launch(jitkiln::Launch::over(x.size()), x, 2.0f, x.size());
    const std::vector<float> result = x.read();

    std::printf("%g %g %g\n", result[0], result[1], result[2]);
    return result == std::vector<float>{2, 4, 6} ? 0 : 1;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return jitkiln::has_device() ? 1 : 77; // Meson counts 77 as a skip
}
