#include "gpu.hpp"

#include <chrono>
#include <numeric>

using namespace jitkiln;
using test::has;

namespace {

const std::string folding_source = R"(
    JITKILN_SPEC(int, radius, 1);
    JITKILN_SPEC(float, gain, 1.0f);
    __constant__ int weights[9] = {1, 1, 1, 1, 1, 1, 1, 1, 1};
    __global__ void filter(const int* in, int* exact, float* rounded) {
        int sum = 0;
        for (int d = -radius; d <= radius; ++d) sum += weights[d + 4] * in[threadIdx.x + 4 + d];
        exact[threadIdx.x] = sum;
        rounded[threadIdx.x] = sum * gain + 0.3f;
    })";

using Weights = std::array<int, 9>;
constexpr Weights ones = {1, 1, 1, 1, 1, 1, 1, 1, 1};

void check_filter(const Kernel& filter, const Weights& weights, StreamRef stream = {}) {
    std::vector<int> in(40);
    std::iota(in.begin(), in.end(), 3);
    const Buffer<int> input(in);
    const Buffer<int> exact(32);
    const Buffer<float> rounded(32);
    filter.launch({1, 32, 0, stream}, input, exact, rounded);
    stream.synchronize();
    const int radius = filter.spec<int>("radius");
    std::vector<int> expected(32);
    for (int i = 0; i < 32; ++i) {
        for (int d = -radius; d <= radius; ++d) {
            expected[i] += weights[d + 4] * in[i + 4 + d];
        }
    }
    CHECK(exact.read() == expected);
    CHECK(rounded.read()[9] == Approx(expected[9] * double(filter.spec<float>("gain")) + 0.3));
}

} // namespace

TEST_CASE("the three modes agree with the CPU") {
    NEEDS_GPU();
    const Kernel filter = test::load(folding_source).kernel("filter");
    const jitkiln_spec_mode mode = GENERATE(as<jitkiln_spec_mode>(), JITKILN_SPEC_MODE_SYMBOL,
                                            JITKILN_SPEC_MODE_FOLDED, JITKILN_SPEC_MODE_ADAPTIVE);
    filter.set_spec_mode(mode);
    for (const int radius : {0, 4, 2, 4}) {
        filter.set_specs(Specs().set("radius", radius).set("gain", 0.1F * float(radius)));
        check_filter(filter, ones);
        if (mode != JITKILN_SPEC_MODE_SYMBOL) {
            filter.fold();
            check_filter(filter, ones);
        }
        CHECK(filter.is_folded() == (mode != JITKILN_SPEC_MODE_SYMBOL));
    }
}

TEST_CASE("constants that are not folded change with no new link") {
    NEEDS_GPU();
    const Kernel filter = test::load(folding_source).kernel("filter");
    filter.set_spec_mode(JITKILN_SPEC_MODE_FOLDED, {"radius"});
    filter.set_spec("radius", 3);
    check_filter(filter, ones);
    const Counters before = test::compiler().counters();
    for (const float gain : {2.0F, -1.0F}) {
        filter.set_spec("gain", gain);
        check_filter(filter, ones, test::non_blocking_stream());
    }
    CHECK(test::compiler().counters().misses == before.misses);
}

TEST_CASE("written constants reach variants made before and after") {
    NEEDS_GPU();
    const Module module = test::load(folding_source);
    const Kernel filter = module.kernel("filter");
    filter.set_spec_mode(JITKILN_SPEC_MODE_FOLDED);
    check_filter(filter, ones);
    const Weights weights = {9, 8, 7, 6, 5, 4, 3, 2, 1};
    const Stream stream = test::non_blocking_stream();
    module.symbol("weights").write_async(0, weights.data(), sizeof weights, stream);
    check_filter(filter, weights, stream);
    filter.set_spec("radius", 4);
    check_filter(filter, weights, stream);
    CHECK_THROWS_WITH(module.symbol("weights").address(), has("other copies"));
}

TEST_CASE("adaptive mode folds steady values and leaves changing ones") {
    NEEDS_GPU();
    Compiler compiler;
    compiler.set_cache_mode(JITKILN_CACHE_OFF);
    const Kernel filter =
        Program(compiler).add_source(folding_source).build().load().kernel("filter");
    filter.set_spec_mode(JITKILN_SPEC_MODE_ADAPTIVE);
    filter.set_fold_threshold(5);
    const std::uint64_t links = compiler.counters().links;
    for (int i = 0; i < 100; ++i) {
        filter.set_spec("gain", float(i));
        check_filter(filter, ones);
    }
    CHECK(compiler.counters().links == links);
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
    while (!filter.is_folded() && std::chrono::steady_clock::now() < deadline) {
        check_filter(filter, ones);
    }
    CHECK(filter.is_folded());
    check_filter(filter, ones);
    CHECK(compiler.counters().links == links + 1);
}

TEST_CASE("a module with state or handed-out addresses says why it does not fold") {
    NEEDS_GPU();
    const Module stateful =
        test::load(folding_source + "__device__ int n; __global__ void use() { ++n; }");
    CHECK_FALSE(stateful.spec_modes().supports(JITKILN_SPEC_MODE_FOLDED));
    CHECK_THROWS_WITH(stateful.kernel("filter").set_spec_mode(JITKILN_SPEC_MODE_ADAPTIVE),
                      has("writable __device__"));

    const Module module = test::load(folding_source);
    const Kernel folded = module.kernel("filter");
    const Kernel adaptive = module.kernel("filter");
    folded.set_spec_mode(JITKILN_SPEC_MODE_FOLDED);
    adaptive.set_spec_mode(JITKILN_SPEC_MODE_ADAPTIVE);
    module.symbol("weights").address();
    CHECK_THAT(module.spec_modes().reason, has("handed out"));
    CHECK_THROWS_WITH(check_filter(folded, ones), has("handed out"));
    check_filter(adaptive, ones);
}

TEST_CASE("a variant inherits the attributes that were set") {
    NEEDS_GPU();
    const test::PrimaryContext context;
    const Kernel filter = test::load(folding_source).kernel("filter");
    filter.set_attribute(JITKILN_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, 25);
    CUfunction original = filter.cufunction();
    filter.set_spec_mode(JITKILN_SPEC_MODE_FOLDED);
    int carveout = 0;
    CU(cuFuncGetAttribute, &carveout, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
       filter.cufunction());
    CHECK(filter.cufunction() != original);
    CHECK(carveout == 25);
}

TEST_CASE("a constant that the program folded takes no other value") {
    NEEDS_GPU();
    const Kernel filter = test::program(folding_source)
                              .set_spec("radius", 2)
                              .fold_spec("radius")
                              .build()
                              .load()
                              .kernel("filter");
    filter.set_spec("gain", 3.0F);
    check_filter(filter, ones);
    CHECK(filter.spec<int>("radius") == 2);
    CHECK_THROWS_WITH(filter.set_spec("radius", 3), has("folded into the binary"));
}
