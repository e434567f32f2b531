// What a build decides with no GPU, checked on one.
#include "gpu.hpp"

using namespace jitkiln;
using test::has;

TEST_CASE("a CUB kernel with constexpr tables gives one result in every mode") {
    NEEDS_GPU();
    const Module module = test::load(R"(
        #include <cub/block/block_reduce.cuh>
        constexpr int threads = 32;
        constexpr int weights[] = {1, 10, 100, 1000};
        JITKILN_SPEC(int, taps, 1);
        __global__ void total(int* out) {
            __shared__ cub::BlockReduce<int, threads>::TempStorage storage;
            int mine = 0;
            for (int i = 0; i < taps; ++i) mine += weights[(i + threadIdx.x) % 2 * i];
            const int sum = cub::BlockReduce<int, threads>(storage).Sum(mine);
            if (threadIdx.x == 0) *out = sum;
        })");
    const Kernel total = module.kernel("total");
    const Buffer<int> out(1);
    total.set_spec("taps", 3);
    for (const jitkiln_spec_mode mode : {JITKILN_SPEC_MODE_SYMBOL, JITKILN_SPEC_MODE_FOLDED}) {
        total.set_spec_mode(mode);
        total.launch({1, 32}, out);
        CHECK(out.read()[0] == 16 * (1 + 10 + 1) + 16 * (1 + 1 + 100));
    }
    CHECK(total.is_folded());
}

TEST_CASE("a table that looks like a constant loses no write of the host's") {
    NEEDS_GPU();
    const Binary binary = test::program(R"(
        static __device__ int table[2] = {1, 2};
        JITKILN_SPEC(int, at, 0);
        __global__ void get(int* out) { *out = table[at]; })")
                              .build();
    const Buffer<int> out(1);

    const Module written = binary.load();
    written.symbol("table").write(std::array{5, 6});
    for (const int at : {0, 1}) {
        const Stream stream = test::non_blocking_stream();
        written.kernel("get").launch({1, 1, 0, stream}, Specs().set("at", at), out);
        stream.synchronize();
        CHECK(out.read()[0] == 5 + at);
    }
    CHECK_FALSE(written.spec_modes().supports(JITKILN_SPEC_MODE_FOLDED));

    const Module folded = binary.load();
    const Kernel get = folded.kernel("get");
    get.set_spec_mode(JITKILN_SPEC_MODE_FOLDED);
    get.launch({1, 1}, out);
    CHECK(out.read()[0] == 1);
    CHECK_THROWS_WITH(folded.symbol("table").write(std::array{5, 6}), has("other copies"));
}

TEST_CASE("a constant folds in debug code and beside a device-side launch") {
    NEEDS_GPU();
    const std::string store = R"(
        JITKILN_SPEC(int, value, 1);
        __global__ void store(int* out) { *out = value; })";
    const std::string parent = "__global__ void parent(int* out) { store<<<1, 1>>>(out); }";
    const bool is_debug = GENERATE(true, false);
    Program made = is_debug ? test::program(store).add_option("-G") : test::program(store + parent);
    const Module module = made.set_spec("value", 7).fold_spec("value").build().load();
    const Buffer<int> out(1);
    module.kernel(is_debug ? "store" : "parent").launch({1, 1}, out);
    CHECK(out.read()[0] == 7);
}

TEST_CASE("JITKILN_MAX_SHARED_BYTES is the driver's figure at any alignment") {
    NEEDS_GPU();
    const std::string alignment = GENERATE("1", "16", "128", "1024");
    CAPTURE(alignment);
    const Kernel last = test::program(R"(
        __global__ void last(unsigned* out) {
            __shared__ volatile char odd[101];
            extern __shared__ __align__(ALIGNMENT) volatile char rest[];
            odd[*out] = 1;
            rest[JITKILN_MAX_SHARED_BYTES - 1] = 1;
            *out = JITKILN_MAX_SHARED_BYTES * odd[0] * rest[JITKILN_MAX_SHARED_BYTES - 1];
        })")
                            .add_option("-DALIGNMENT=" + alignment)
                            .set_lto(GENERATE(false, true))
                            .build()
                            .load()
                            .kernel("last");
    const Buffer<unsigned> out(std::vector<unsigned>{0});
    last.launch(Launch(1, 1).program_shared(), out);
    CHECK(out.read()[0] == last.max_shared_bytes());
}
