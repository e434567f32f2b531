// Each thread of a kernel built at run time calls a BLAS routine from a static archive.
//     batched_gemv [FOLDER]
// FOLDER holds libsmall_blas.a; the default is the folder of this program. With no GPU it still
// compiles and links.
#include <jitkiln/jitkiln.hpp>

#include <cstdio>
#include <filesystem>

constexpr const char* text = R"(
namespace small_blas {
__device__ void gemv(int rows, int columns, float alpha, const float* a, const float* x, float beta,
                     float* y);
}

__global__ void batched_gemv(const float* a, const float* x, float* y, int batch) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < batch) small_blas::gemv(N, N, 2.0f, a + i * N * N, x + i * N, 1.0f, y + i * N);
})";

constexpr int n = 4;
constexpr int batch = 10000;

// Small integers, so that every sum is exact and the results can be compared for equality.
std::vector<float> numbers(int count, int period) {
    std::vector<float> values(count);
    for (int i = 0; i < count; ++i) {
        values[i] = static_cast<float>(i % period);
    }
    return values;
}

int main(int argc, char** argv) try {
    const std::string folder =
        argc > 1 ? argv[1] : std::filesystem::canonical("/proc/self/exe").parent_path();
    jitkiln::Program program{jitkiln::Compiler()};
    program.add_source("batched_gemv.cu", text, {"-DN=" + std::to_string(n)})
        .add_library_path(folder)
        .add_library("small_blas");
    if (!jitkiln::has_device()) {
        const auto kernel = program.add_target("sm_90").build().target().kernel("batched_gemv");
        std::printf("linked for sm_90, with %u registers; there is no GPU\n", kernel.registers);
        return 77; // Meson counts 77 as a skip
    }

    const std::vector<float> a = numbers(batch * n * n, 7);
    const std::vector<float> x = numbers(batch * n, 5);
    std::vector<float> y = numbers(batch * n, 3);
    const jitkiln::Buffer<float> device_a(a);
    const jitkiln::Buffer<float> device_x(x);
    const jitkiln::Buffer<float> device_y(y);
    const jitkiln::Kernel kernel = program.build().load().kernel("batched_gemv");
    kernel.launch(jitkiln::Launch::over(batch), device_a, device_x, device_y, batch);

    for (int row = 0; row < batch * n; ++row) {
        for (int column = 0; column < n; ++column) {
            y[row] += 2 * a[row * n + column] * x[row / n * n + column];
        }
    }
    const bool agrees = device_y.read() == y;
    std::printf("%d products of %dx%d: %s\n", batch, n, n, agrees ? "as on the CPU" : "WRONG");
    return agrees ? 0 : 1;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
