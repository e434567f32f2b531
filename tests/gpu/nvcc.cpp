// Kernels that nvcc has built, through each feature that depends on the front end.
#include "gpu.hpp"
#include "link/kinds.hpp"

#include <numeric>
#include <tuple>

using jitkiln::Buffer;

namespace {

const std::string host_code = "\n#include <iostream>\nint main() { std::cout << 1; }\n";

jitkiln::Binary built_by_nvcc(const jitkiln::Program& program) {
    jitkiln::Binary binary = program.build();
    REQUIRE(binary.target().front_end() == JITKILN_FRONT_END_NVCC);
    return binary;
}

} // namespace

TEST_CASE("a whole program's kernels run, with the instances that its host code launches") {
    NEEDS_GPU();
    if (!test::have_nvcc()) {
        return;
    }
    jitkiln::Program program = test::program(R"(
        #include "gain.h"
        __constant__ float offset;
        template <class T> __global__ void scale(T* v) { v[threadIdx.x] = v[threadIdx.x] * GAIN + offset; }
        template <class T> void run(T* v) { scale<<<1, 32>>>(v); }
        int main() { run<float>(nullptr); })");
    program.add_header("gain.h", "#define GAIN 3\n");
    program.add_option(
        GENERATE("-O3", "-lineinfo", "-G", "-dlto", "-rdc=true", "-arch=compute_75"));
    const jitkiln::Module code = built_by_nvcc(program).load();
    std::vector<float> values(32);
    std::iota(values.begin(), values.end(), 0.0F);
    const Buffer<float> v(values);
    code.symbol("offset").write(0.5F);
    code.kernel("scale<float>").launch({1, 32}, v);
    for (float& value : values) {
        value = value * 3 + 0.5F;
    }
    CHECK(v.read() == values);
}

TEST_CASE("types that NVRTC would lay out otherwise agree with the host's") {
    NEEDS_GPU();
    if (!test::have_nvcc()) {
        return;
    }
    struct [[gnu::packed]] Record {
        char kind;
        int value;
    };
    const jitkiln::Module code = built_by_nvcc(test::program(R"(
        #include <tuple>
        struct [[gnu::packed]] Record { char kind; int value; };
        __global__ void k(const void* records, const void* pair, int* o) {
            o[0] = static_cast<const Record*>(records)[1].value;
            o[1] = std::get<0>(*static_cast<const std::tuple<int, float>*>(pair));
        })"))
                                     .load();
    const auto bytes_of = [](const auto& value) {
        const auto* const start = reinterpret_cast<const char*>(&value);
        return Buffer<char>(std::vector<char>(start, start + sizeof value));
    };
    const Buffer<int> out(2);
    code.kernel("k").launch({1, 1}, bytes_of(std::array<Record, 2>{{{'a', 1}, {'b', 77}}}),
                            bytes_of(std::tuple<int, float>(5, 2.5F)), out);
    CHECK(out.read() == std::vector{77, 5});
}

TEST_CASE("constants, shared memory and families work in kernels that nvcc has built") {
    NEEDS_GPU();
    if (!test::have_nvcc()) {
        return;
    }
    const jitkiln::Family family(test::program(R"(
        JITKILN_SPEC(int, radius, 3);
        template <int N> __global__ void k(int* o) { o[0] = N * radius; o[1] = JITKILN_MAX_SHARED_BYTES; }
        )" + host_code));
    const Buffer<int> out(2);
    const jitkiln::Kernel kernel = family.kernel("k<10>");
    const int limit = static_cast<int>(jitkiln::device_info().max_shared_bytes_per_block);
    kernel.launch({1, 1}, out);
    CHECK(out.read() == std::vector{30, limit});
    kernel.set_spec("radius", 5);
    kernel.set_spec_mode(JITKILN_SPEC_MODE_FOLDED);
    kernel.launch({1, 1}, out);
    CHECK(out.read() == std::vector{50, limit});
    family.launch("k<7>", {1, 1}, out);
    CHECK(out.read() == std::vector{21, limit});
}

TEST_CASE("pow with an integer exponent is computed in double under NVRTC, as under nvcc") {
    NEEDS_GPU();
    const Buffer<double> out(1);
    test::load("__global__ void k(float x, double* o) { *o = pow(x, 2); }")
        .kernel("k")
        .launch({1, 1}, 0x1p100F, out);
    CHECK(out.read().at(0) == Approx(0x1p200));
}
