#include "gpu.hpp"
#include "nested_struct.h"

#include <numeric>

using namespace jitkiln;
using test::has;

namespace {

std::vector<float> counting_floats(std::size_t count) {
    std::vector<float> values(count);
    std::iota(values.begin(), values.end(), 1.0F);
    return values;
}

} // namespace

TEST_CASE("C and C++ pass a nested struct") {
    NEEDS_GPU();
    const Kernel smooth = test::load(R"(
        enum class Edge { clamp, wrap };
        struct Grid { float dx; int n; };
        struct Params { Grid grid; Edge edge; const float* in; float* out; };
        __global__ void smooth(Params p) {
            const int i = blockIdx.x * blockDim.x + threadIdx.x, n = p.grid.n;
            const int next = p.edge == Edge::wrap ? (i + 1) % n : min(i + 1, n - 1);
            if (i < n) p.out[i] = p.grid.dx * (p.in[i] + p.in[next]);
        })")
                              .kernel("smooth");
    constexpr int count = 1000;
    const std::vector<float> values = counting_floats(count);
    std::vector<float> expected(count);
    for (int i = 0; i < count; ++i) {
        expected[i] = 0.25F * (values[i] + values[(i + 1) % count]);
    }
    const Buffer<float> in(values);
    const Buffer<float> from_c(count);
    detail::call(launch_smooth_from_c, smooth.raw(), in.address().value, from_c.address().value,
                 count);
    CHECK(from_c.read() == expected);

    struct Params {
        struct {
            float dx;
            int n;
        } grid;
        int edge;
        const float* in;
        float* out;
    };
    const Buffer<float> from_cpp(count);
    smooth.launch(Launch::over(count), Params{{0.25F, count}, 1, in.data(), from_cpp.data()});
    CHECK(from_cpp.read() == expected);
}

TEST_CASE("a write to a symbol is converted to its type or refused") {
    NEEDS_GPU();
    const Module loaded = test::load(R"(
        __constant__ float gain;
        __global__ void copy(float* out) { *out = gain; })");
    const Symbol gain = loaded.symbol("gain");
    jitkiln_value three{};
    three.struct_size = sizeof three;
    three.kind = JITKILN_VALUE_INTEGER;
    three.integer = 3;
    detail::call(jitkiln_symbol_write_value, gain.raw(), nullptr, &three);
    CHECK_THROWS_WITH(gain.write(1), has("int32"));
    const Buffer<float> out(1);
    loaded.kernel("copy").launch({1, 1}, out);
    CHECK(out.read()[0] == 3);
    CHECK(gain.read<float>() == 3);
}

TEST_CASE("a tensor map copies a box to shared memory") {
    NEEDS_GPU(90);
    const Kernel tile = test::load(R"(
        #include <cuda.h>
        __global__ void tile(const __grid_constant__ CUtensorMap map, int x, int y, float* out) {
            __shared__ alignas(128) float box[8 * 16];
            __shared__ alignas(8) unsigned long long barrier;
            const unsigned to = __cvta_generic_to_shared(box);
            const unsigned done = __cvta_generic_to_shared(&barrier);
            asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" :: "r"(done) : "memory");
            asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
            asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], 512;"
                         :: "r"(done) : "memory");
            asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.tile"
                         ".mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
                         :: "r"(to), "l"(&map), "r"(x), "r"(y), "r"(done) : "memory");
            unsigned ready = 0;
            for (int tries = 0; tries < 1000 && !ready; ++tries) {
                asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], 0;"
                             "selp.u32 %0, 1, 0, p; }" : "=r"(ready) : "r"(done) : "memory");
                __nanosleep(1000);
            }
            for (int i = 0; i < 8 * 16; ++i) out[i] = ready ? box[i] : -1;
        })")
                            .kernel("tile");
    const std::vector<float> values = counting_floats(std::size_t{40} * 64);
    const Buffer<float> matrix(values);
    const Buffer<float> out(std::size_t{8} * 16);
    tile.launch({1, 1}, TensorMap(matrix, {40, 64}, {8, 16}), 32, 5, out);
    std::vector<float> expected;
    for (std::size_t i = 0; i < out.size(); ++i) {
        expected.push_back(values[(5 + i / 16) * 64 + 32 + i % 16]);
    }
    CHECK(out.read() == expected);
}
