// What launches and loads take from the host: counted, not timed.
#include "heap.hpp"
#include "rig.hpp"

#include <filesystem>

using namespace test;

namespace {

using Cost = std::array<std::int64_t, 3>; // allocations, locks of a mutex, driver calls

Cost cost_of(const std::function<void()>& call) {
    const Growth calls("calls");
    const std::int64_t allocations = heap::allocations();
    const std::int64_t locks = heap::locks();
    call();
    return {heap::allocations() - allocations, heap::locks() - locks, calls()};
}

Cost cost_of_repeat(const std::function<void()>& call) {
    call();
    return cost_of(call);
}

std::int64_t open_descriptors() {
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
}

/// After a few rounds, further ones keep no more memory, descriptors or driver objects. The slack
/// is for the threads of earlier builds, and is less than a pointer for each round.
void check_flat(int rounds, const std::function<void()>& round) {
    const auto objects = [] { return standin_count("libraries") + standin_count("events"); };
    for (int i = 0; i < 10; ++i) {
        round();
    }
    const std::int64_t descriptors = open_descriptors();
    const std::int64_t objects_before = objects();
    const std::int64_t bytes = heap::live_bytes();
    for (int i = 0; i < rounds; ++i) {
        round();
    }
    CHECK(heap::live_bytes() - bytes < 2048);
    CHECK(objects() == objects_before);
    CHECK(open_descriptors() <= descriptors);
}

} // namespace

TEST_CASE_METHOD(Rig, "a step of a batch takes no mutex and allocates nothing") {
    const Kernel plain = load(plain_source).kernel("plain");
    const Kernel filter = load(spec_source).kernel("filter");
    const Stream stream;
    const jitkiln::Buffer<int> out(1);
    const jitkiln::Batch batch;
    float scale = 0;
    const std::function<void()> step = [&] {
        batch.add(plain, {1, 32}, out, ++scale);
        batch.add(filter, {1, 32}, out);
        batch.submit(stream);
    };
    for (int i = 0; i < 4; ++i) {
        step();
    }
    const Cost cost = cost_of(step);
    CHECK(cost[0] == 0);
    CHECK(cost[1] == 0);
    CHECK(launched().replayed == 1);
}

TEST_CASE_METHOD(Rig, "a repeat launch takes no lock and allocates nothing") {
    const Family family(program(plain_source));
    const Kernel plain = family.kernel("plain");
    const Current current(primary_context(0));
    const Stream here(0);
    const Stream there(1);
    const jitkiln::Buffer<int> out(1);
    const Cost first = cost_of([&] { plain.launch({1, 1}, nullptr, 1.0F); });
    CHECK(first[0] > 0);
    CHECK(first[1] > 0);

    // Two cheap calls find the context, and one launches.
    const Cost least{0, 0, 3};
    for (const Launch& config : {Launch(1, 1), Launch(1, 1, 0, here), Launch(1, 1, 0, there),
                                 Launch(1, 1, 100000), Launch(1, 1).all_shared(), Launch::over(999),
                                 Launch(2, 1).cluster(2).priority(-1).dependent()}) {
        CHECK(cost_of_repeat([&] { plain.launch(config, nullptr, 1.0F); }) == least);
        if (config.raw().stream != there.raw()) {
            CHECK(cost_of_repeat([&] { plain.launch(config, out, 1.0F); }) == least);
        }
        CHECK(cost_of_repeat([&] { family.launch("each<unsigned long long>", config, nullptr); }) ==
              least);
    }
    CHECK(cost_of_repeat([&] {
              plain.launch({1, 1, 0, here}, nullptr, 1.0F);
              plain.launch({1, 1, 0, there}, nullptr, 1.0F);
          }) == Cost{0, 0, 6});
}

TEST_CASE_METHOD(Rig, "a specialized launch allocates nothing, and a change adds one driver call") {
    // More bytes than a string holds without allocating.
    const Kernel filter = load(spec_source + "JITKILN_SPEC(float4, more, {});").kernel("filter");
    const Stream stream;
    const auto launch = [&] { filter.launch({1, 1, 0, stream}, nullptr); };
    CHECK(cost_of_repeat(launch) == Cost{0, 0, 3});
    int radius = 100;
    CHECK(cost_of_repeat([&] {
              filter.set_spec("radius", ++radius);
              launch();
          }) == Cost{0, 0, 4});
    for (const jitkiln_spec_mode mode : {JITKILN_SPEC_MODE_FOLDED, JITKILN_SPEC_MODE_ADAPTIVE}) {
        filter.set_spec_mode(mode);
        CHECK(cost_of_repeat(launch) == Cost{0, 0, 3});
    }
}

TEST_CASE_METHOD(Rig, "memory and descriptors stay flat over 10000 loads") {
    const std::array binaries = {build(plain_source), build(stateful_source)};
    const std::array streams = {free_stream(), free_stream()};
#ifdef __SANITIZE_ADDRESS__
    constexpr int rounds = 500; // it is several times slower, and finds leaks by itself
#else
    constexpr int rounds = 5000;
#endif
    check_flat(rounds, [&] {
        const Module plain = binaries[0].load();
        plain.symbol("ns::table").write(Table{});
        plain.kernel("plain").launch({1, 1}, nullptr, 1.0F);
        const Kernel filter = binaries[1].load().kernel("filter");
        run_filter(filter, streams[0]);
        filter.set_spec("radius", 4);
        run_filter(filter, streams[1]);
    });
}

TEST_CASE_METHOD(Rig, "memory stays flat as contexts, streams, graphs and values come and go") {
    const Module module = load(spec_source);
    const Kernel filter = module.kernel("filter");
    int radius = 0;
    const auto use = [&] {
        const Stream stream = free_stream();
        filter.set_spec("radius", ++radius);
        jitkiln::synchronize();
        module.symbol("table").write_everywhere(Table{radius});
        run_filter(filter, stream);
        const Graph graph(stream, [&] { filter.launch({1, 1, 0, stream}, nullptr); });
    };
    SECTION("contexts") {
        check_flat(500, [&] {
            const OwnContext context;
            use();
        });
    }
    SECTION("one context") {
        filter.set_spec_mode(JITKILN_SPEC_MODE_ADAPTIVE);
        for (int i = 0; i < 100; ++i) {
            use(); // fills the bounded tables
        }
        check_flat(500, use);
    }
}
