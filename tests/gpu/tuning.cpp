#include "gpu.hpp"

#include <cmath>
#include <numeric>

using namespace test;
using jitkiln::Buffer;
using jitkiln::Launch;
using jitkiln::Report;
using jitkiln::TuneOptions;
using jitkiln::Tuner;

namespace {

Tuner fresh_tuner(const Scratch& scratch, const std::string& source, const TuneOptions& options) {
    jitkiln::Compiler own;
    own.set_cache_directory(scratch.path());
    jitkiln::Program made(own);
    made.add_source("tuned.cu", source);
    return {made, options};
}

TuneOptions modes(int count) {
    std::vector<int> values(count);
    std::iota(values.begin(), values.end(), 0);
    return TuneOptions().parameter("MODE", values).elements("n").block("128");
}

jitkiln::Candidate mode(const Report& report, int value) {
    for (const jitkiln::Candidate& candidate : report.candidates()) {
        if (candidate.configuration.at("MODE") == std::to_string(value)) {
            return candidate;
        }
    }
    throw std::runtime_error(report.table());
}

const std::string spinning = R"(
    __device__ void spin(unsigned long long nanoseconds) {
        unsigned long long start, now;
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
        do { asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now)); } while (now - start < nanoseconds);
    })";

} // namespace

TEST_CASE("a tuned kernel that works in place gives one launch's result at every size") {
    NEEDS_GPU();
    const Scratch scratch;
    const bool in_place = GENERATE(false, true);
    const Tuner axpy = fresh_tuner(scratch, R"(
        __global__ void axpy(const float* x, float* y, int n) {
            const int first = (blockIdx.x * blockDim.x + threadIdx.x) * VEC;
            if (first + VEC <= n) for (int i = first; i < first + VEC; ++i) y[i] += 2 * x[i];
        })",
                                   TuneOptions()
                                       .parameter("BLOCK", {32, 256, 2048})
                                       .parameter("VEC", {1, 2, 4})
                                       .block("BLOCK")
                                       .elements("n / VEC")
                                       .in_place(in_place));
    for (const int n : {1 << 22, (1 << 22) - 2, (1 << 22) - 1, 3, 0}) {
        const Buffer<float> x(std::vector(n, 3.0F));
        const Buffer<float> y(std::vector(n, 1.0F));
        axpy(x, y, n);
        INFO(axpy.report().table());
        CHECK((y.read() == std::vector(n, 7.0F)));
        CHECK((n < 4 || axpy.report().best().configuration.at("BLOCK") == "256"));
    }
}

TEST_CASE("a winner covers the last elements at every size of its bucket") {
    NEEDS_GPU();
    const Scratch scratch;
    const Tuner count =
        fresh_tuner(scratch, spinning + R"(
        __global__ void count(int* y, int n) {
            if (VEC == 1) spin(50000);
            const int first = (blockIdx.x * blockDim.x + threadIdx.x) * VEC;
            for (int i = first; i < min(first + VEC, n); ++i) ++y[i];
        })",
                    TuneOptions().parameter("VEC", {1, 4}).block("128").elements("n / VEC"));
    for (const int n : {1001, 513, 514, 1024}) {
        const Buffer<int> y(std::vector(n, 0));
        count(y, n);
        CHECK((y.read() == std::vector(n, 1)));
        CHECK(count.report().best().configuration.at("VEC") == "4");
    }
}

TEST_CASE("a candidate that is wrong or faults or spins costs only itself on a GPU") {
    NEEDS_GPU();
    const Scratch scratch;
    const Tuner tuned = fresh_tuner(scratch, spinning + R"(
        __global__ void twice(const int* x, int* y, int n) {
            const int i = blockIdx.x * blockDim.x + threadIdx.x;
            if (MODE == 0) spin(200000);
            if (MODE == 2 && i == 5) *(volatile int*)8 = 1;
            if (MODE == 3) spin(4000000000);
            if (MODE == 5 && i == 9) const_cast<int*>(x)[n - 1] = 0;
            if (MODE == 6) spin(50000);
            if (i < n || MODE == 4) y[i] = 2 * y[i] + (MODE == 1 && i == 777);
        })",
                                    modes(7));
    const Buffer<int> x(std::vector(1000, 1));
    const Buffer<int> y(std::vector(1000, 21));
    tuned(x, y, 1000);
    CHECK((y.read() == std::vector(1000, 42)));
    const Report report = tuned.report();
    INFO(report.table());
    CHECK(report.best().configuration.at("MODE") == "6");
    CHECK(mode(report, 1).message ==
          "element 777 of argument 2 is the integer 43, and not the integer 42");
    CHECK(mode(report, 2).status == JITKILN_CANDIDATE_FAULTED);
    CHECK(mode(report, 3).status == JITKILN_CANDIDATE_TOO_SLOW);
    CHECK(mode(report, 4).message == "it writes outside of its arrays");
    CHECK_THAT(mode(report, 5).message, has("element 999 of argument 1"));
}

TEST_CASE("outputs are compared by their types, with room for rounding alone") {
    NEEDS_GPU();
    const Scratch scratch;
    const Tuner tuned = fresh_tuner(scratch, R"(
        #include <cuda_bf16.h>
        #include <cuda_fp16.h>
        struct Item { char tag; double weight; float pair[2]; int count; };
        __global__ void fill(Item* items, __half* halves, __nv_bfloat16* brains, float* marked, int n) {
            const int i = blockIdx.x * blockDim.x + threadIdx.x;
            const bool hit = i == 100;
            items[i].tag = 1;
            items[i].weight = i * (MODE == 1 ? 1 + 1e-14 : MODE == 2 && hit ? 1 + 1e-6 : 1);
            items[i].pair[0] = i == 3 ? (MODE == 1 ? 1e-6f : 0) : i;
            items[i].pair[1] = i * (MODE == 3 && hit ? 1.01f : 1);
            items[i].count = 100000000 + (MODE == 4 && hit);
            if (MODE == 1) reinterpret_cast<char*>(items + i)[1] = 9;
            halves[i] = MODE == 1 ? 1.001f : MODE == 5 && hit ? 1.02f : 1.0f;
            brains[i] = MODE == 1 ? 1.008f : MODE == 6 && hit ? 1.1f : 1.0f;
            marked[i] = i == 0 ? 3e38f : i == 1 ? nanf("") : MODE == 7 && hit ? 2 : MODE == 8 && hit ? nanf("") : 1;
        })",
                                    modes(9));
    const Buffer<char> items(256 * 32);
    const Buffer<char> halves(512);
    const Buffer<char> brains(512);
    const Buffer<float> marked(256);
    const Report report =
        tuned.tune(items.address(), halves.address(), brains.address(), marked, 256);
    INFO(report.table());
    for (int value = 0; value < 9; ++value) {
        CHECK(mode(report, value).status ==
              (value < 2 ? JITKILN_CANDIDATE_OK : JITKILN_CANDIDATE_DIFFERS));
    }
}

TEST_CASE("tuning follows pointers in arrays and in variables, and keeps the variables") {
    NEEDS_GPU();
    const Scratch scratch;
    const bool in_place = GENERATE(false, true);
    const Tuner tuned = fresh_tuner(scratch, spinning + R"(
        __constant__ const int* steps;
        __device__ int calls;
        __global__ void add(int* const* rows, int* begin, int* end, int n) {
            if (MODE == 0) spin(100000);
            if (threadIdx.x < n) rows[threadIdx.x][1] += steps[threadIdx.x] + (MODE == 2);
            if (threadIdx.x == 0) { ++calls; for (int* at = begin; at != end; ++at) ++*at; }
        })",
                                    modes(3).in_place(in_place));
    const Buffer<int> first(std::vector{1, 2});
    const Buffer<int> second(std::vector{3, 4});
    const Buffer<int> range(std::vector(128, 0));
    const Buffer<int> steps(std::vector{10, 20});
    const Buffer<int*> rows(std::vector{first.data(), second.data()});
    tuned.module().symbol("steps").write(steps.address());
    tuned.module().symbol("calls").write(40);
    for (int call = 0; call < 2; ++call) {
        tuned(rows.address(), range, range.data() + 128, 2);
    }
    INFO(tuned.report().table());
    CHECK(tuned.report().best().configuration.at("MODE") == "1");
    CHECK(mode(tuned.report(), 2).status == JITKILN_CANDIDATE_DIFFERS);
    CHECK(first.read() == std::vector{1, 22});
    CHECK(second.read() == std::vector{3, 44});
    CHECK(range.read() == std::vector(128, 2));
    CHECK(tuned.module().symbol("calls").read<int>() == 42);
}

TEST_CASE("a static variable keeps its state when problems have different winners") {
    NEEDS_GPU();
    const Scratch scratch;
    const Tuner tuned = fresh_tuner(scratch, spinning + R"(
        template <int N> __device__ int next(int i) {
            static const int steps[3] = {N + 1, 7, 9};
            static int count;
            return count += steps[i] - N;
        }
        __global__ void count(int* y, int n) {
            if (MODE != (n > 8 ? 1 : 2)) spin(100000);
            if (threadIdx.x == 0) *y = next<MODE>(n / 1000);
        })",
                                    modes(3));
    const Buffer<int> y(1);
    int calls = 0;
    for (const int n : {4, 64, 4, 64}) {
        tuned(y, n);
        CHECK(y.read().front() == ++calls);
        const Report report = tuned.tune(y, n);
        INFO(report.table());
        CHECK(report.best().configuration.at("MODE") == (n > 8 ? "1" : "2"));
    }
}

TEST_CASE("a winner that is right only for the first arguments gives way") {
    NEEDS_GPU();
    const Scratch scratch;
    const Tuner tuned =
        fresh_tuner(scratch, spinning + R"(
        __global__ void fill(unsigned char* y, int width, int n) {
            if (TILE == 512) spin(100000);
            for (int i = 0; i < min(width, TILE); ++i) y[i] = 7;
        })",
                    TuneOptions().parameter("TILE", {512, 128}).elements("n").block("1"));
    // The output is right before the first launch, as after an earlier call.
    const Buffer<unsigned char> y(std::vector<unsigned char>(512, 7));
    CHECK(tuned.tune(y, 128, 1).best().configuration.at("TILE") == "128");
    CHECK(tuned.tune(y, 512, 1).best().configuration.at("TILE") == "512");
}

TEST_CASE("candidates get as large a heap as the user's context has") {
    NEEDS_GPU();
    if (!in_own_process()) {
        return;
    }
    const Buffer<int> y(std::vector{0});
    const PrimaryContext current;
    CU(cuCtxSetLimit, CU_LIMIT_MALLOC_HEAP_SIZE, std::size_t{64} << 20U);
    const Scratch scratch;
    fresh_tuner(scratch, spinning + R"(
        __global__ void mark(int* y, int n) {
            if (MODE == 0) spin(100000);
            if (threadIdx.x != 0) return;
            void* const room = malloc(20 << 20);
            if (room != nullptr) *y = 1 + MODE;
            free(room);
        })",
                modes(2))(y, 1);
    CHECK(y.read().front() == 1);
}

TEST_CASE("candidates get as large a stack as the user's context has") {
    NEEDS_GPU();
    if (!in_own_process()) {
        return;
    }
    const Buffer<int> y(std::vector{0});
    const PrimaryContext current;
    CU(cuCtxSetLimit, CU_LIMIT_STACK_SIZE, std::size_t{16} << 10U);
    const Scratch scratch;
    fresh_tuner(scratch, R"(
        __device__ __noinline__ int descend(int depth) {
            volatile int room[64];
            room[depth] = depth;
            return depth == 0 ? 0 : descend(depth - 1) + room[depth];
        }
        __global__ void sum(int* y, int n) { if (threadIdx.x == 0) *y = descend(30 * n); })",
                modes(2))(y, 1);
    CHECK(y.read().front() == 465);
}

TEST_CASE("a capture runs the nearest result, and tuning elsewhere does not spoil it") {
    NEEDS_GPU();
    const Scratch scratch;
    const Tuner tuned = fresh_tuner(scratch, spinning + R"(
        __global__ void add(int* y, int n) { if (MODE == 0) spin(100000); if (threadIdx.x < n) ++y[threadIdx.x]; })",
                                    modes(2));
    const Buffer<int> y(std::vector(64, 0));
    const Buffer<int> other(std::vector(64, 0));
    const jitkiln::Stream side = non_blocking_stream();
    const Graph graph([&](CUstream stream) {
        tuned.launch(Launch::on(side), other, 16);
        tuned.launch(Launch::on(stream), y, 64);
    });
    CHECK(tuned.report().info().origin == JITKILN_REPORT_NEAREST);
    CHECK(tuned.report().best().configuration.at("MODE") == "1");
    graph.launch();
    graph.launch();
    jitkiln::synchronize();
    CHECK(y.read() == std::vector(64, 2));
    CHECK(other.read().front() == 1);
}

TEST_CASE("the timer never gives less than a kernel spins, and restores what it wrote") {
    NEEDS_GPU();
    const jitkiln::Module module = load(spinning + R"(
        __device__ int calls;
        __global__ void wait(int* y) { spin(300000); ++*y; ++calls; })");
    const Buffer<int> y(std::vector{5});
    const jitkiln::Timing timing = module.kernel("wait").time(Launch(1, 1), y);
    CHECK(timing.least_seconds > 290e-6);
    CHECK(timing.runs > 1);
    CHECK(y.read() == std::vector{5});
    CHECK(module.symbol("calls").read<int>() == 0);
}
