#include "gpu.hpp"

#include <numeric>

using namespace jitkiln;
using test::has;

namespace {

const char* const launch_source = R"(
    enum class Mode : short { add = 1, subtract = 2 };
    struct Pair { double weight; int shift; };
    template <class T> __global__ void saxpy(T a, const T* x, T* y, int n) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) y[i] += a * x[i];
    }
    __global__ void mixed(double* out, char c, Mode mode, Pair pair, bool flag, long long big) {
        *out = c + int(mode) + pair.weight + pair.shift + flag + big;
    }
    extern "C" __global__ void plain(float* out, float value) { *out = value; }
    __global__ void __launch_bounds__(128) bounded() {}
    __global__ void count(unsigned* total) { atomicAdd(total, 1); })";

Module launch_module() {
    return test::program(launch_source).add_name("saxpy<float>").add_name("plain").build().load();
}

struct Pair {
    double weight;
    int shift;
};

} // namespace

TEST_CASE("a template kernel gives the CPU's result") {
    NEEDS_GPU();
    const int n = 100003;
    std::vector<float> x(n);
    std::iota(x.begin(), x.end(), 0.0F);
    std::vector<float> expected(n);
    std::transform(x.begin(), x.end(), expected.begin(), [](float v) { return 1 + 2 * v; });
    const Buffer<float> y(std::vector<float>(n, 1));
    launch_module().kernel("saxpy<float>").launch(Launch::over(n), 2.0F, Buffer<float>(x), y, n);
    CHECK((y.read() == expected));
}

TEST_CASE("small integers, enums and structs reach the kernel intact") {
    NEEDS_GPU();
    const Buffer<double> out(1);
    launch_module().kernel("mixed").launch({1, 1}, out, char{3}, short{2}, Pair{0.5, 40}, true,
                                           1LL << 40);
    CHECK(out.read()[0] == 3 + 2 + 0.5 + 40 + 1 + 1099511627776.0);
}

TEST_CASE("a wrong argument is refused by name and nothing runs") {
    NEEDS_GPU();
    const Buffer<float> out(std::vector<float>{7});
    const Kernel plain = launch_module().kernel("plain");
    CHECK_THROWS_WITH(plain.launch({1, 1}, out, 2.0),
                      "kernel 'plain': argument 2 is an 8-byte float, but the parameter is 'float' "
                      "(4 bytes)");
    CHECK_THROWS_WITH(plain.launch({1, 1}, out, 2), has("argument 2 is a 4-byte integer"));
    CHECK_THROWS_WITH(plain.launch({1, 1}, 5LL, 2.0F), has("argument 1 is an 8-byte integer"));
    CHECK_THROWS_WITH(plain.launch({1, 1}, out), has("takes 2 arguments, but was given 1"));
    CHECK(out.read()[0] == 7);
}

TEST_CASE("raw bytes are checked for size only") {
    NEEDS_GPU();
    const Buffer<float> out(1);
    const Kernel plain = launch_module().kernel("plain");
    plain.launch({1, 1}, out, AsBytes(std::array<unsigned char, 4>{0, 0, 0xc0, 0x3f}));
    CHECK(out.read()[0] == 1.5F);
    CHECK_THROWS_WITH(plain.launch({1, 1}, out, AsBytes(std::array<char, 3>{})),
                      has("3 raw bytes"));
}

TEST_CASE("a grid or block past a limit is refused with the figures") {
    NEEDS_GPU();
    const Kernel bounded = launch_module().kernel("bounded");
    CHECK_THROWS_WITH(bounded.launch({1, 256}),
                      has("256 threads") && has("launch bounds allow 128"));
    CHECK_THROWS_WITH(bounded.launch({1, {1, 1, 65}}), has("1x1x65") && has("1024x1024x64"));
    CHECK_THROWS_WITH(bounded.launch({{1, 65536}, 1}), has("1x65536x1") && has("65535"));
    CHECK_THROWS_WITH(bounded.launch({0, 1}), has("grid is 0"));
    CHECK_THROWS_WITH(bounded.launch({1, 0}), has("block is 0"));
    CHECK_THROWS_WITH(bounded.launch(Launch::over(1ULL << 50U)), has("elements need more than"));
    CHECK_NOTHROW(bounded.launch({1, 128}));
}

TEST_CASE("a sum over elements is right or refused, whatever block it was written for") {
    NEEDS_GPU();
    Program program = test::program(R"(
        __device__ void add_up(int* total) {
            __shared__ int ones[1024];
            ones[threadIdx.x] = 1;
            __syncthreads();
            if (threadIdx.x < 256) atomicAdd(total, ones[255 - threadIdx.x]);
        }
        __global__ void tiled(int* total) { add_up(total); }
        __global__ void __launch_bounds__(256) stated(int* total) { add_up(total); }
        __global__ void swaps(int* total) {
            __shared__ volatile int ones[1024];
            ones[threadIdx.x] = 1;
            __syncwarp();
            atomicAdd(total, ones[threadIdx.x ^ 1]);
        }
        __global__ void any(int* total) { atomicAdd(total, 1); }
        __global__ void dynamic(int* total) { extern __shared__ int rest[]; *total = *rest; })");
    if (GENERATE(false, true)) {
        program.add_target("compute_" + device_info().architecture.substr(3));
    }
    const Module module = program.build().load();
    const auto sum = [&](const char* name, const Launch& launch) {
        const Buffer<int> total(std::vector{0});
        module.kernel(name).launch(launch, total);
        return total.read()[0];
    };
    CHECK_THROWS_WITH(sum("tiled", Launch::over(4096)), has("give the block"));
    CHECK_THROWS_WITH(sum("swaps", Launch::over(4096)), has("uses shared memory"));
    CHECK(sum("tiled", Launch::over(4096, 256)) == 4096);
    CHECK(sum("stated", Launch::over(4096)) == 4096);
    CHECK(sum("any", Launch::over(4096)) >= 4096);
}

TEST_CASE("a launch over elements covers them with whole blocks") {
    NEEDS_GPU();
    const Kernel count = launch_module().kernel("count");
    const auto threads = [&](const Launch& launch) {
        const Buffer<unsigned> total(std::vector<unsigned>{0});
        count.launch(launch, total);
        return total.read()[0];
    };
    CHECK(threads(Launch::over(0)) == 0);
    CHECK(threads(Launch::over(128, 64)) == 128);
    CHECK(threads(Launch::over(129, 64)) == 192);
    CHECK(threads(Launch::over(1)) == count.best_block_size().block_size);
}

TEST_CASE("16 threads build and launch at once") {
    NEEDS_GPU();
    std::array<int, 16> results{};
    test::in_threads(16, [&](int thread) {
        // Pairs of threads share a source, and so a build.
        const Kernel add =
            test::load("__global__ void add(int* sum) { *sum += " + std::to_string(thread / 2) +
                       "; }")
                .kernel("add");
        const Stream stream;
        const Buffer<int> sum(std::vector<int>{0});
        for (int i = 0; i < 500; ++i) {
            add.launch({1, 1, 0, stream}, sum);
        }
        results[thread] = sum.read()[0];
    });
    for (int thread = 0; thread < 16; ++thread) {
        CHECK(results[thread] == thread / 2 * 500);
    }
}

TEST_CASE("a bundle and plain PTX launch with their checks") {
    NEEDS_GPU();
    const std::string target =
        std::string(GENERATE("sm", "compute")) + device_info().architecture.substr(2);
    const std::string bundle =
        test::program(launch_source).add_name("plain").add_target(target).build().bundle();
    Compiler bare;
    bare.set_toolkit("/nonexistent");
    const Kernel plain = Binary::open(bare, bundle.data(), bundle.size()).load().kernel("plain");
    const Buffer<float> out(1);
    plain.launch({1, 1}, out, 4.0F);
    CHECK(out.read()[0] == 4);
    CHECK_THROWS_WITH(plain.launch({1, 1}, out, 4), has("the parameter is 'float'"));
}

TEST_CASE("copies are ordered across streams") {
    NEEDS_GPU();
    const Stream first = test::non_blocking_stream();
    const Stream second = test::non_blocking_stream();
    const std::vector<int> sent(1 << 22, 9);
    std::vector<int> received(sent.size());
    Buffer<int> a(sent.size());
    Buffer<int> b(sent.size());
    a.write_async(0, sent.data(), sent.size(), first);
    b.copy_from_async(a, first);
    second.wait(first);
    b.read_async(0, received.data(), received.size(), second);
    second.synchronize();
    CHECK((received == sent));
    CHECK_THROWS_WITH(Buffer<char>(1ULL << 46U), has("cannot allocate 70368744177664 bytes"));
}
