#include "gpu.hpp"

#include <algorithm>

using namespace jitkiln;

namespace {

using Word = unsigned long long;

// The result of `append` depends on the order of its launches.
const std::string batch_source = R"(
    using Word = unsigned long long;
    JITKILN_SPEC(int, bias, 0);
    __constant__ int base;
    __global__ void append(Word* x, int digit) { *x = *x * 31 + digit + bias + base; }
    template <int N> __global__ void append_fixed(Word* x) { *x = *x * 31 + N + bias; }
    // Gives up after about a second.
    __global__ void meet(volatile Word* flags, int own, Word round) {
        flags[own] = round;
        __threadfence();
        for (const long long start = clock64(); flags[1 - own] < round;) {
            if (clock64() - start > 2000000000) return;
        }
        atomicAdd((Word*)flags + 2, 1);
    })";

/// A word on the device, and what the host expects of it.
struct Digits {
    void expect(int digit) { expected = expected * 31 + digit; }
    bool is_right(StreamRef stream) const {
        stream.synchronize();
        return word.read()[0] == expected;
    }

    Buffer<Word> word{std::vector<Word>{0}};
    Word expected = 0;
};

} // namespace

TEST_CASE("a batch keeps its order with plain launches on every kind of stream", "[batch]") {
    NEEDS_GPU();
    const Kernel append = test::load(batch_source).kernel("append");
    const Stream blocking;
    const Stream free = test::non_blocking_stream();
    const Batch batch;
    for (const StreamRef stream :
         {StreamRef(), StreamRef(CU_STREAM_PER_THREAD), StreamRef(blocking), StreamRef(free)}) {
        Digits digits;
        for (int step = 0; step < 200; ++step) {
            for (int i = 0; i < 3 + step % 2; ++i) {
                batch.add(append, {1, 1}, digits.word, step + i);
            }
            append.launch({1, 1, 0, stream}, digits.word, 7);
            digits.expect(7);
            const int times = 1 + step % 3;
            batch.submit(stream, times);
            for (int i = 0; i < times * (3 + step % 2); ++i) {
                digits.expect(step + i % (3 + step % 2));
            }
        }
        CHECK(digits.is_right(stream));
    }
}

TEST_CASE("each launch of a batch sees its own constants in every mode", "[batch]") {
    NEEDS_GPU();
    const bool has_state = GENERATE(false, true);
    const Module module = test::load(
        batch_source + (has_state ? "__device__ int n; __global__ void use() { ++n; }" : ""));
    const std::array streams = {test::non_blocking_stream(), test::non_blocking_stream()};
    for (const jitkiln_spec_mode mode :
         {JITKILN_SPEC_MODE_SYMBOL, JITKILN_SPEC_MODE_FOLDED, JITKILN_SPEC_MODE_ADAPTIVE}) {
        if (!module.spec_modes().supports(mode)) {
            continue;
        }
        const Kernel append = module.kernel("append");
        append.set_spec_mode(mode);
        const Batch batch;
        std::array<Digits, 2> digits;
        for (int step = 0; step < 600; ++step) {
            Digits& own = digits[step % 2];
            append.set_spec("bias", step % 3);
            for (int i = 0; i < 4; ++i) {
                batch.add(append, {1, 1}, own.word, step);
                own.expect(step + step % 3);
            }
            batch.add(append, {1, 1}, Specs().set("bias", 9), own.word, step);
            own.expect(step + 9);
            append.set_spec("bias", -1);
            batch.submit(streams[step % 2]);
        }
        INFO("mode " << mode << ", state " << has_state);
        CHECK(digits[0].is_right(streams[0]));
        CHECK(digits[1].is_right(streams[1]));
    }
}

TEST_CASE("a batch runs a family's instances after their handles are gone", "[batch]") {
    NEEDS_GPU();
    const Stream stream;
    Digits digits;
    {
        const Batch batch;
        {
            const Family family(test::program(batch_source));
            family.set_spec("bias", 10);
            batch.add(family, "append_fixed<1>", {1, 1}, digits.word);
            family.set_spec("bias", 20);
            batch.add(family, "append_fixed<2>", {1, 1}, digits.word);
        }
        trim();
        batch.submit(stream, 2000);
    }
    trim(); // while its graph may still be running
    for (int i = 0; i < 2000; ++i) {
        digits.expect(11);
        digits.expect(22);
    }
    CHECK(digits.is_right(stream));
}

TEST_CASE("a submit under the user's capture replays with its own values", "[batch]") {
    NEEDS_GPU();
    const Module module = test::load(batch_source);
    const Kernel append = module.kernel("append");
    const Symbol base = module.symbol("base");
    const test::PrimaryContext context;
    const Batch batch;
    const Stream other = test::non_blocking_stream();
    Digits digits;
    Digits beside;
    Buffer<double> filled(5);
    const test::Graph graph([&](CUstream stream) {
        batch.add_write(base, 100);
        batch.add_fill(filled, 0.1);
        batch.add(append, {1, 1}, digits.word, 1);
        batch.add(append, {1, 1}, digits.word, 2);
        batch.submit(stream, 4);
    });
    // Making a graph of its own must not spoil a capture on another stream.
    const Kernel unrelated = test::load(batch_source).kernel("append");
    const test::Graph second([&](CUstream stream) {
        append.launch({1, 1, 0, stream}, digits.word, 3);
        for (int step = 0; step < 5; ++step) {
            for (int i = 0; i < 2; ++i) {
                batch.add(unrelated, {1, 1}, beside.word, step);
                beside.expect(step);
            }
            batch.submit(other);
        }
    });
    batch.add_write(base, 555); // in the place of the captured bytes
    batch.clear();
    for (int replay = 0; replay < 2; ++replay) {
        graph.launch();
        for (int i = 0; i < 8; ++i) {
            digits.expect(101 + i % 2);
        }
    }
    second.launch();
    digits.expect(103);
    CHECK(digits.is_right({}));
    CHECK(beside.is_right(other));
    CHECK(filled.read() == std::vector(5, 0.1));
}

TEST_CASE("threads submit a batch each", "[batch]") {
    NEEDS_GPU();
    const Module module = test::load(batch_source);
    const Stream shared = test::non_blocking_stream();
    std::array<bool, 6> right{};
    test::in_threads(right.size(), [&](int thread) {
        const Kernel append = module.kernel("append");
        const Stream own = test::non_blocking_stream();
        const Stream& stream = thread < 3 ? shared : own;
        const Batch batch;
        Digits digits;
        for (int step = 0; step < 1000; ++step) {
            append.set_spec("bias", thread + step / 10);
            for (int i = 0; i < 4; ++i) {
                batch.add(append, {1, 1}, digits.word, i);
                digits.expect(i + thread + step / 10);
            }
            batch.submit(stream);
        }
        right[thread] = digits.is_right(stream);
    });
    CHECK(std::count(right.begin(), right.end(), false) == 0);
}

TEST_CASE("independent launches run at the same time once their batch repeats", "[batch]") {
    NEEDS_GPU();
    const Kernel meet = test::load(batch_source).kernel("meet");
    const Stream stream;
    const Batch batch;
    const Buffer<Word> flags(std::vector<Word>(3, 0));
    // In round 0 neither waits. In later ones, both finish only if they overlap.
    for (const Word round : {0, 0, 0, 1, 2}) {
        batch.independent([&] {
            batch.add(meet, {1, 1}, flags, 0, round);
            batch.add(meet, {1, 1}, flags, 1, round);
        });
        batch.submit(stream);
    }
    CHECK(flags.read()[2] == 10);
}

TEST_CASE("every kind of launch works in a batch", "[batch]") {
    NEEDS_GPU(90);
    const Module module = test::load(R"(
        #include <cooperative_groups.h>
        struct Many { int values[7000]; };
        __device__ bool is_first() { return blockIdx.x == 0 && threadIdx.x == 0; }
        __global__ void cluster(int* x) { if (is_first()) *x = __clusterSizeInBlocks() * gridDim.x; }
        __global__ void __cluster_dims__(2, 1, 1) pair(int* x) { if (is_first()) *x = __clusterSizeInBlocks(); }
        __global__ void large(const __grid_constant__ Many many, int* x) { *x = many.values[6999]; }
        __global__ void shared(int* x, int bytes) {
            extern __shared__ volatile char room[];
            room[bytes - 1] = 1;
            *x = bytes * room[bytes - 1];
        }
        __global__ void nothing() {}
        __global__ void census(int* x) {
            cooperative_groups::this_grid().sync();
            if (is_first()) *x = gridDim.x;
        }
        __global__ void bump(int* x) {
            cudaTriggerProgrammaticLaunchCompletion();
            cudaGridDependencySynchronize();
            *x = *(volatile int*)x + 1;
        })");
    const Kernel bump = module.kernel("bump");
    const Stream stream;
    const Batch batch;
    Buffer<int> out(6);
    int* const x = out.data();
    std::array<int, 7000> many{};
    CUlaunchAttribute domain{};
    domain.id = CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN;
    domain.value.memSyncDomain = CU_LAUNCH_MEM_SYNC_DOMAIN_REMOTE;
    for (int step = 1; step <= 10; ++step) {
        const int bytes = step < 6 ? 1000 * step : 20000 * step;
        many.back() = step;
        batch.add_fill(out, 0);
        batch.add(module.kernel("cluster"), Launch(4 * step, 32).cluster(4), x);
        batch.add(module.kernel("pair"), Launch::over(100 * step, 32), x + 1);
        batch.add(module.kernel("large"), {1, 1}, many, x + 2);
        batch.add(module.kernel("shared"), Launch(1, 1, bytes), x + 3, bytes);
        batch.add(module.kernel("nothing"), Launch(step, 1));
        batch.add(module.kernel("census"), Launch(step, 32).cooperative(), x + 4);
        batch.add(bump, Launch(1, 1).priority(-1), x + 5);
        batch.add(bump, {1, 1}, x + 5);
        batch.add(bump, Launch(1, 1).dependent(), x + 5);
        batch.add(bump, Launch(1, 1).attributes(&domain, 1), x + 5);
        batch.submit(stream);
        CHECK(out.read() == std::vector{16 * step, 2, step, bytes, step, 4});
    }
}
