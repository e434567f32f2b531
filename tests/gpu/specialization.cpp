// Symbol mode: a launch sees the values that its handle had at the call.
#include "gpu.hpp"

#include <random>
#include <thread>

using namespace jitkiln;
using test::has;

namespace {

// Counts the launches that ran, and those whose constants differ from their argument. It lingers,
// so that launches overlap.
const std::string specialization_source = R"(
    struct Block { int words[40]; };
    JITKILN_SPEC(int, word, 0);
    JITKILN_SPEC(char, byte, 0);
    JITKILN_SPEC(Block, block, {});
    __global__ void verify(int expected, bool all, unsigned* counts) {
        bool wrong = word != expected;
        __nanosleep(2000);
        wrong |= all && (byte != char(expected) || block.words[expected % 40] != expected);
        atomicAdd(counts, 1);
        atomicAdd(counts + 1, wrong);
    })";
const std::string state = "__device__ int state; __global__ void use() { ++state; }";

using Counts = std::vector<unsigned>;

Specs all_equal(int value) {
    std::array<int, 40> block{};
    block.fill(value);
    return Specs().set("word", value).set("byte", char(value)).set("block", block);
}

// Each thread has a stream, and launches with a mix of own values, one-launch values and graphs.
Counts race(const Kernel& shared, int threads, int launches, bool with_graphs) {
    const Buffer<unsigned> counts(Counts{0, 0});
    std::vector<std::unique_ptr<test::Graph>> graphs;
    for (int value = 0; with_graphs && value < threads; ++value) {
        graphs.push_back(std::make_unique<test::Graph>([&](CUstream stream) {
            shared.launch({1, 1, 0, stream}, all_equal(value), value, true, counts);
        }));
    }
    test::in_threads(threads, [&](int thread) {
        const Kernel own = shared.clone();
        const Stream stream = test::non_blocking_stream();
        std::mt19937 random(thread);
        for (int i = 0; i < launches; ++i) {
            const int value = int(random() % 12);
            const unsigned kind = random() % 50;
            if (kind == 0 && with_graphs) {
                graphs[thread]->launch(stream);
            } else if (kind < 5) {
                shared.launch({1, 1, 0, stream}, all_equal(value), value, true, counts);
            } else {
                own.set_spec("word", value);
                own.launch({1, 1, 0, stream}, value, false, counts);
            }
        }
        stream.synchronize();
    });
    return counts.read();
}

} // namespace

TEST_CASE("a million launches on 8 streams see their own values", "[long]") {
    NEEDS_GPU();
    CHECK(race(test::load(specialization_source).kernel("verify"), 8, 125000, true) ==
          Counts{1000000, 0});
}

TEST_CASE("per-thread default streams and dependent launches see their own values") {
    NEEDS_GPU(90);
    const Kernel shared = test::load(specialization_source).kernel("verify");
    const Buffer<unsigned> counts(Counts{0, 0});
    test::in_threads(4, [&](int thread) {
        const Launch launch = Launch(1, 1, 0, CU_STREAM_PER_THREAD).dependent(thread < 2);
        for (int i = 0; i < 500; ++i) {
            shared.launch(launch, all_equal(i + thread), i + thread, true, counts);
        }
        StreamRef(CU_STREAM_PER_THREAD).synchronize();
    });
    CHECK(counts.read() == Counts{2000, 0});
}

// The driver does not promise to read pageable memory before an asynchronous copy returns.
TEST_CASE("values that wait behind other work are those of the call") {
    NEEDS_GPU();
    const Kernel verify = test::load(specialization_source).kernel("verify");
    const Buffer<unsigned> counts(Counts{0, 0});
    const Stream stream;
    verify.launch({1, 1, 0, stream}, 0, true, counts);
    const CUhostFn pause = [](void*) {
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
    };
    CU(cuLaunchHostFunc, stream.raw(), pause, nullptr);
    for (int value = 1; value < 10; ++value) {
        verify.set_specs(all_equal(value));
        verify.launch({1, 1, 0, stream}, value, true, counts);
    }
    CHECK(counts.read() == Counts{10, 0});
}

TEST_CASE("more streams than copies see their own values") {
    NEEDS_GPU();
    CHECK(race(test::load(specialization_source).kernel("verify"), 48, 300, true) ==
          Counts{14400, 0});
}

TEST_CASE("a module with state orders its values by events") {
    NEEDS_GPU();
    CHECK(race(test::load(specialization_source + state).kernel("verify"), 8, 1000, false) ==
          Counts{8000, 0});
}

TEST_CASE("values stay right when an address is handed out between launches") {
    NEEDS_GPU();
    const Module module = test::load(specialization_source + "__constant__ int table[4];");
    const Kernel verify = module.kernel("verify");
    const Buffer<unsigned> counts(Counts{0, 0});
    const Stream stream = test::non_blocking_stream();
    for (int i = 0; i < 1000; ++i) {
        verify.launch({1, 1, 0, stream}, all_equal(i), i, true, counts);
    }
    module.symbol("table").address();
    CHECK(race(verify, 4, 500, false) == Counts{2000, 0});
    stream.synchronize();
    CHECK(counts.read() == Counts{1000, 0});
}

TEST_CASE("values come from the source then the program then the handle") {
    NEEDS_GPU();
    const Module module = test::program(R"(
        namespace a { JITKILN_SPEC(int, r, 1); }
        namespace b { JITKILN_SPEC(double, r, 0.5); }
        __device__ double sum() { return a::r + b::r; }
        __global__ void get(double* out) { *out = sum(); })")
                              .set_spec("a::r", 10)
                              .build()
                              .load();
    const Buffer<double> out(1);
    const auto result = [&](const Kernel& kernel) {
        kernel.launch({1, 1}, out);
        return out.read()[0];
    };
    const Kernel first = module.kernel("get");
    const Kernel retained = first; // NOLINT(performance-unnecessary-copy-initialization)
    const Kernel cloned = first.clone();
    first.set_spec("b::r", 0.25);
    CHECK(result(retained) == 10.25);
    CHECK(result(cloned) == 10.5);
    CHECK_THROWS_WITH(first.set_specs(Specs().set("a::r", 7).set("b::r", 1.0F)), has("'b::r'"));
    CHECK(first.spec<int>("a::r") == 10);
    CHECK(result(first) == 10.25);
}

TEST_CASE("the host can make part of any constant a specialization constant") {
    NEEDS_GPU();
    const Module module = test::program(R"(
        __constant__ int config[3] = {1, 20, 300};
        __global__ void get(int* out) { *out = config[0] + config[1] + config[2]; })")
                              .declare_spec("middle", "config", 4, JITKILN_TYPE_INT32)
                              .build()
                              .load();
    const Kernel get = module.kernel("get");
    get.set_spec_mode(
        GENERATE(as<jitkiln_spec_mode>(), JITKILN_SPEC_MODE_SYMBOL, JITKILN_SPEC_MODE_FOLDED));
    CHECK(get.spec<int>("middle") == 20);
    get.set_spec("middle", 50);
    const int last = 700;
    module.symbol("config").write(8, &last, sizeof last);
    const Buffer<int> out(1);
    get.launch({1, 1}, out);
    CHECK(out.read()[0] == 751);
    CHECK_THROWS_WITH(module.symbol("config").write(std::array{0, 0, 0}), has("'middle'"));
}

TEST_CASE("a raw handle keeps the values that it was made with") {
    NEEDS_GPU();
    const test::PrimaryContext context;
    const Kernel verify = test::load(specialization_source).kernel("verify");
    const Buffer<unsigned> counts(Counts{0, 0});
    int expected = 7;
    verify.set_specs(all_equal(expected));
    CUfunction function = verify.cufunction();
    verify.launch({1, 1}, all_equal(8), 8, true, counts);
    bool all = true;
    unsigned* pointer = counts.data();
    std::array<void*, 3> arguments{&expected, &all, &pointer};
    CU(cuLaunchKernel, function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments.data(), nullptr);
    CHECK(counts.read() == Counts{2, 0});
}

TEST_CASE("values of any size change on a stream from a thread with no context") {
    NEEDS_GPU();
    const Kernel kernel = test::load(R"(
        struct Table { int values[40]; };
        JITKILN_SPEC(char, small, 0);
        JITKILN_SPEC(Table, table, {});
        __global__ void copy(int* out) { *out = small + table.values[0] + table.values[39]; })")
                              .kernel("copy");
    const Stream stream = test::non_blocking_stream();
    const Buffer<int> out(100);
    test::in_threads(1, [&](int) {
        for (int i = 0; i < 100; ++i) {
            std::array<int, 40> table{};
            table.fill(1000 * i);
            kernel.set_specs(Specs().set("small", static_cast<char>(i)).set("table", table));
            kernel.launch({1, 1, 0, stream}, out.data() + i);
        }
        stream.synchronize();
    });
    const std::vector<int> seen = out.read();
    for (int i = 0; i < 100; ++i) {
        CHECK(seen[i] == 2001 * i);
    }
}
