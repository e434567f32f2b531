#include "rig.hpp"

#include <random>

using namespace test;
using jitkiln::Batch;
using jitkiln::Buffer;

namespace {

/// The number of the launch that was made `back` before the last.
std::uint64_t recent(std::int64_t back = 0) {
    return standin_count("launches") - back;
}

float scale_of(std::uint64_t number) {
    float scale = 0;
    must(standin_get_argument(number, 1, &scale, sizeof scale) == sizeof scale ? 0 : -1);
    return scale;
}

/// Adds launches with the scales `first`, `first + 1` and so on.
void add_run(const Batch& batch, const Kernel& plain, int length, int first = 0) {
    for (int i = 0; i < length; ++i) {
        batch.add(plain, {1, 32}, nullptr, static_cast<float>(first + i));
    }
}

/// Submits what `fill` adds until it goes out as graphs, if it can.
void warm_up(const Batch& batch, StreamRef stream, const std::function<void()>& fill) {
    for (int round = 0; round < 4; ++round) {
        fill();
        batch.submit(stream);
    }
}

struct BatchRig : Rig {
    const Module module = load(plain_source);
    const Kernel plain = module.kernel("plain");
    const Stream stream = free_stream();
    const Batch batch;
};

} // namespace

TEST_CASE_METHOD(BatchRig, "a batch runs nothing before the submit, and then all in order") {
    const Growth graph_launches("cuGraphLaunch");
    for (int step = 0; step < 10; ++step) {
        const Growth launches("launches");
        add_run(batch, plain, 5, 10 * step);
        CHECK(launches() == 0);
        CHECK(batch.size() == 5);
        batch.submit(stream);
        CHECK(batch.size() == 0);
        REQUIRE(launches() == 5);
        for (int i = 0; i < 5; ++i) {
            CHECK(scale_of(recent(4 - i)) == static_cast<float>(10 * step + i));
            CHECK(launched(recent(4 - i)).stream == stream.raw());
        }
    }
    CHECK(graph_launches() == 8);
    CHECK(standin_get_depth(0) == 5);
}

TEST_CASE_METHOD(BatchRig, "a batch updates only the launches that have changed") {
    warm_up(batch, stream, [&] { add_run(batch, plain, 4); });
    const Growth updates("cuGraphExecKernelNodeSetParams_v2");
    add_run(batch, plain, 4);
    batch.submit(stream);
    CHECK(updates() == 0);
    add_run(batch, plain, 2);
    batch.add(plain, {1, 32}, nullptr, 9.0F);
    batch.add(plain, {7, 64, 100}, nullptr, 3.0F);
    batch.submit(stream);
    CHECK(updates() == 2);
    CHECK(scale_of(recent(1)) == 9);
    CHECK(launched().replayed == 1);
    CHECK(launched().grid[0] == 7);
    CHECK(launched().block[0] == 64);
    CHECK(launched().shared_bytes == 100);
}

TEST_CASE_METHOD(BatchRig, "runs that take turns keep their graphs, up to a bound") {
    const int kinds = GENERATE(5, 70);
    const auto all_kinds = [&] {
        for (int kind = 0; kind < kinds; ++kind) {
            batch.add(plain, Launch(8, 1).cluster(1 << (kind / 18)), nullptr, 0.0F);
            add_run(batch, plain, 1 + kind % 18);
            batch.submit(stream);
        }
    };
    const Growth made("cuGraphInstantiateWithFlags");
    for (int round = 0; round < 20; ++round) {
        all_kinds();
    }
    const Growth graph_launches("cuGraphLaunch");
    all_kinds();
    CHECK(made() == std::min(kinds, 64));
    CHECK(graph_launches() == std::min(kinds, 64));
}

TEST_CASE_METHOD(BatchRig, "graphs that are no longer used give way to new ones") {
    const Growth graphs("graphs");
    for (int i = 0; i < 80; ++i) {
        add_run(batch, plain, 2);
        batch.submit(free_stream(), 30); // each stream has graphs of its own
        CHECK(launched().replayed == 1);
    }
    CHECK(graphs() == 2 * 64); // and the instance of each
}

TEST_CASE_METHOD(BatchRig, "one launch, or a run that does not come back, gets no graph") {
    const Growth made("cuGraphCreate");
    for (int length = 2; length < 30; ++length) {
        add_run(batch, plain, 1);
        batch.submit(stream);
        add_run(batch, plain, length);
        batch.submit(stream);
    }
    CHECK(made() == 0);
    // These come back just often enough to get one, and never use it again.
    for (int i = 0; i < 200; ++i) {
        add_run(batch, plain, 4);
        batch.submit(free_stream(), 3);
    }
    CHECK(made() < 40);
}

TEST_CASE_METHOD(BatchRig, "a long batch goes out in parts") {
    add_run(batch, plain, 1500);
    const Growth launches("launches");
    const Growth made("cuGraphInstantiateWithFlags");
    batch.submit(stream);
    CHECK(launches() == 1500);
    CHECK(made() == 1);
    for (int back = 0; back < 1000; back += 37) {
        CHECK(scale_of(recent(back)) == static_cast<float>(1499 - back));
    }
}

TEST_CASE_METHOD(BatchRig, "a failed add leaves the batch as it was") {
    add_run(batch, plain, 1, 5);
    CHECK_FAILS(batch.add(plain, {1, 1}, nullptr), "takes 2 arguments");
    CHECK_FAILS(batch.add(plain, {1, 1}, nullptr, 2.0), "argument 2");
    CHECK_FAILS(batch.add(plain, {1, 2000, 0, stream}, nullptr, 2.0F), "the block is 2000x1x1");
    CHECK_FAILS(batch.add(plain, {1, 1, 1 << 20}, nullptr, 2.0F), "shared memory");
    CHECK_FAILS(batch.add(plain, Launch(1 << 20, 32).cooperative(), nullptr, 2.0F), "resident");
    CHECK_FAILS(batch.add(plain, {1, 1}, Specs().set("none", 1), nullptr, 2.0F), "none");
    CHECK_FAILS(batch.add_write(module.symbol("ns::table"), 14, "abcd", 4), "do not fit");
    add_run(batch, plain, 1, 6);
    const Growth launches("launches");
    batch.submit();
    CHECK(launches() == 2);
    CHECK(scale_of(recent(1)) == 5);
    CHECK(scale_of(recent()) == 6);
}

TEST_CASE_METHOD(BatchRig, "a described argument is converted when it is added") {
    const void* const null = nullptr;
    jitkiln_value scale{};
    scale.struct_size = sizeof scale;
    scale.kind = JITKILN_VALUE_INTEGER;
    scale.integer = 6;
    const std::array<const void*, 2> values = {&null, &scale};
    const std::array<jitkiln_type, 2> types = {JITKILN_TYPE_POINTER, JITKILN_TYPE_VALUE};
    batch.add_packed(plain, {1, 1}, values.data(), types.data(), 2);
    scale.integer = 7;
    batch.submit(Stream(1));
    CHECK(scale_of(0) == 6);
}

TEST_CASE_METHOD(BatchRig, "a stream that a launch names must be the submit's") {
    batch.add(plain, {1, 1, 0, stream}, nullptr, 1.0F);
    CHECK_FAILS(batch.add(plain, {1, 1, 0, free_stream()}, nullptr, 1.0F), "one stream");
    CHECK_FAILS(batch.submit_and_keep(), "one stream");
    batch.submit(stream);
    CHECK(launched().stream == stream.raw());
}

TEST_CASE_METHOD(BatchRig, "a batch can be kept, and submitted many times in one call") {
    add_run(batch, plain, 3);
    const Growth launches("launches");
    const Growth updates("cuGraphExecKernelNodeSetParams_v2");
    batch.submit_and_keep(stream, 50);
    batch.submit_and_keep(stream, 0);
    CHECK(batch.size() == 3);
    batch.submit(stream, 2);
    batch.submit(stream);
    CHECK(launches() == 156);
    CHECK(updates() == 0);
    add_run(batch, plain, 3);
    batch.clear();
    CHECK(batch.size() == 0);
}

TEST_CASE_METHOD(BatchRig, "only the launches of one independent group overlap") {
    const int width = GENERATE(3, 12);
    warm_up(batch, stream, [&] {
        add_run(batch, plain, 1);
        batch.independent([&] { add_run(batch, plain, width); });
        batch.independent([&] {
            batch.add(plain, Launch::over(0), nullptr, 0.0F);
            add_run(batch, plain, width);
        });
        add_run(batch, plain, 2);
    });
    std::vector<std::uint32_t> expected{1};
    expected.insert(expected.end(), width, 2);
    expected.insert(expected.end(), width, 3);
    expected.insert(expected.end(), {4, 5});
    for (std::size_t i = 0; i < expected.size(); ++i) {
        CHECK(standin_get_depth(recent(std::ssize(expected) - 1 - i)) == expected[i]);
    }
}

TEST_CASE_METHOD(BatchRig, "every kind of launch keeps its options in a batch") {
    warm_up(batch, stream, [&] {
        std::array<std::int32_t, 18> attribute{10, 0, 1}; // a CUlaunchAttribute
        batch.add(plain, Launch(4, 32).cluster(2), nullptr, 0.0F);
        batch.add(plain, Launch::over_2d(100, 100).all_shared().block({16, 4}), nullptr, 0.0F);
        batch.add(plain, Launch(1, 32).cooperative(), nullptr, 0.0F);
        batch.add(plain, Launch(1, 32).priority(-2), nullptr, 0.0F);
        batch.add(plain, Launch(1, 32), nullptr, 0.0F);
        batch.add(plain, Launch(1, 32).dependent(), nullptr, 0.0F);
        batch.add(plain, Launch(1, 32).attributes(&attribute, 1), nullptr, 0.0F);
        attribute.fill(0);
    });
    CHECK(launched(recent(6)).cluster[0] == 2);
    CHECK(launched(recent(6)).replayed == 1);
    CHECK(launched(recent(5)).shared_bytes == 232448);
    CHECK(launched(recent(5)).grid[1] == 25);
    CHECK(launched(recent(4)).cooperative == 1);
    CHECK(launched(recent(3)).priority == -2);
    CHECK(launched(recent(1)).dependent == 1);
    std::int32_t value = 0;
    standin_get_attribute(0, 10, &value, sizeof value);
    CHECK(value == 1);
}

TEST_CASE_METHOD(BatchRig, "a graph is not used after an attribute of its kernel has changed") {
    warm_up(batch, stream, [&] { add_run(batch, plain, 2); });
    plain.set_cache_preference(JITKILN_PREFER_L1);
    add_run(batch, plain, 2);
    batch.submit(stream);
    CHECK(launched().replayed == 0);
}

TEST_CASE_METHOD(BatchRig, "launches go out plainly if the driver refuses their graph") {
    standin_fail(GENERATE("cuGraphInstantiateWithFlags", "cuGraphExecKernelNodeSetParams_v2",
                          "cuGraphLaunch"),
                 0, 801);
    const Growth launches("launches");
    for (int step = 0; step < 8; ++step) {
        add_run(batch, plain, 2, step);
        batch.submit(stream);
        CHECK(scale_of(recent(1)) == static_cast<float>(step));
    }
    CHECK(launches() == 16);
}

TEST_CASE_METHOD(BatchRig, "copies, fills and writes keep their place among the launches") {
    const jitkiln::Symbol table = module.symbol("ns::table");
    Buffer<double> a(3);
    Buffer<double> b(3);
    const jitkiln::PinnedBuffer<double> read(3);
    int step = 0;
    const auto fill = [&] {
        double value = ++step;
        batch.add_fill(a, 0.1);
        batch.add_write(a, 1, &value, 1);
        value = -1;
        batch.add_copy(b, a);
        batch.add_fill(a, 0);
        batch.add_read(b, 0, read.data(), 3);
        for (int i = 0; i < 2; ++i) {
            batch.add_write(table, Table{step, i});
            add_run(batch, plain, 2);
        }
    };
    const auto check_step = [&] {
        stream.synchronize();
        CHECK(std::vector(read.begin(), read.end()) == std::vector<double>{0.1, 1.0 * step, 0.1});
        CHECK(seen<Table>("ns::table", recent(2)) == Table{step, 0});
        CHECK(seen<Table>("ns::table") == Table{step, 1});
    };
    warm_up(batch, stream, fill);
    check_step();
    // A captured write must not read the batch's own storage at its replays.
    const Graph graph(stream, [&] {
        fill();
        batch.submit(stream);
    });
    fill();
    batch.clear();
    --step;
    graph.replay(stream);
    check_step();
}

TEST_CASE_METHOD(BatchRig, "a batch follows its stream to another device") {
    const Stream there(1);
    const Buffer<int> out(1, 1);
    warm_up(batch, there, [&] {
        add_run(batch, plain, 1);
        batch.add(plain, {1, 1}, out, 1.0F);
    });
    CHECK(launched().device == 1);
    CHECK(launched().replayed == 1);

    const Growth launches("launches");
    add_run(batch, plain, 2);
    batch.add(plain, {1, 1, 100000}, nullptr, 1.0F);
    add_run(batch, plain, 2);
    CHECK_FAILS(batch.submit(there), "Stand-in sm_75 allows 65536");
    CHECK(launches() == 2);
    CHECK(batch.size() == 0);
    batch.add(plain, {1, 1}, out, 1.0F);
    CHECK_FAILS(batch.submit(), "argument 1 is on device 1");
}

TEST_CASE_METHOD(BatchRig, "a batch outlives a context, and refuses its memory") {
    Buffer<int> gone;
    const Batch filling;
    {
        const OwnContext context;
        warm_up(batch, {}, [&] { add_run(batch, plain, 2); });
        gone = Buffer<int>(1);
        batch.add(plain, {1, 1}, gone, 1.0F);
        filling.add_fill(gone, 1);
    }
    CHECK_FAILS(batch.submit(), "ended when its context was destroyed");
    CHECK_FAILS(filling.submit(), "ended when its context was destroyed");
    CHECK_FAILS(batch.add(plain, {1, 1}, gone, 1.0F), "ended when its context was destroyed");
    const OwnContext context;
    warm_up(batch, {}, [&] { add_run(batch, plain, 2); });
    CHECK(launched().context == context.handle());
}

TEST_CASE_METHOD(BatchRig, "a green context's stream gets plain launches") {
    void* green = nullptr;
    must(standin_create_green_context(&green, 0));
    {
        const Current current(green);
        warm_up(batch, free_stream(), [&] { add_run(batch, plain, 2); });
        CHECK(launched().replayed == 0);
    }
    must(cuCtxDestroy_v2(green));
}

TEST_CASE_METHOD(BatchRig, "a batch keeps released modules and families") {
    {
        const Family family(program(plain_source));
        batch.add(load(spec_source).kernel("filter"), {1, 1}, nullptr);
        batch.add(family, "each<int>", {1, 1}, nullptr);
    }
    jitkiln::trim();
    batch.submit(stream, 4);
    CHECK(launched().kernel == std::string("each<int>"));
    CHECK(seen("radius", recent(1)) == 3);
}

TEST_CASE_METHOD(Rig, "each launch of a batch sees the values that it was added with") {
    const auto [source, mode] = GENERATE(table<const std::string*, jitkiln_spec_mode>(
        {{&spec_source, JITKILN_SPEC_MODE_SYMBOL},
         {&spec_source, JITKILN_SPEC_MODE_FOLDED},
         {&spec_source, JITKILN_SPEC_MODE_ADAPTIVE},
         {&stateful_source, JITKILN_SPEC_MODE_SYMBOL}}));
    const std::array modules = {load(*source), load(*source)};
    const std::array kernels = {modules[0].kernel("filter"), modules[0].kernel("filter"),
                                modules[1].kernel("filter")};
    if (mode != JITKILN_SPEC_MODE_SYMBOL) {
        kernels[0].set_spec_mode(mode, {"gain"});
    }
    const std::array streams = {free_stream(), free_stream()};
    const Batch batch;
    std::mt19937 random(1);
    std::array radii = {3, 3, 3};
    const Growth graph_launches("cuGraphLaunch");
    for (int step = 0; step < 300; ++step) {
        std::vector<int> expected;
        for (std::size_t i = 0; i < 5; ++i) {
            const std::size_t which = i % kernels.size();
            const int radius = static_cast<int>(random() % 2);
            if (const auto choice = random() % 12; choice == 0) {
                batch.add(kernels[which], {1, 1}, Specs().set("radius", radius), nullptr);
                expected.push_back(radius);
                continue;
            } else if (choice == 1) {
                kernels[which].set_spec("radius", radii[which] = radius);
            }
            batch.add(kernels[which], {1, 1}, nullptr);
            expected.push_back(radii[which]);
        }
        REQUIRE(run_filter(kernels[step % 3], streams[random() % 2]) == radii[step % 3]);
        batch.submit(streams[random() % 2]);
        for (int i = 0; i < 5; ++i) {
            REQUIRE(seen("radius", recent(4 - i)) == expected[i]);
        }
    }
    CHECK(graph_launches() > 200);
}

TEST_CASE_METHOD(Rig, "launches with other folded values share a graph") {
    const Kernel filter = load(spec_source).kernel("filter");
    filter.set_spec_mode(JITKILN_SPEC_MODE_FOLDED);
    const Batch batch;
    warm_up(batch, {}, [&] {
        batch.add(filter, {1, 1}, nullptr);
        batch.add(filter, {1, 1}, Specs().set("radius", 4), nullptr);
    });
    CHECK(standin_get_depth(0) == 2);
    CHECK(launched_image(recent(1)) != launched_image());
}

TEST_CASE_METHOD(Rig, "threads with a batch each see their own values") {
    const std::string& source = GENERATE(false, true) ? stateful_source : spec_source;
    const std::array modules = {load(source), load(source)};
    const Stream shared = free_stream();
    in_threads(4, [&](int thread) {
        const Stream own = free_stream();
        const Batch batch;
        for (int step = 0; step < 200; ++step) {
            const Specs specs = Specs().set("radius", 1000 * thread + step);
            for (int i = 0; i < 2; ++i) { // half of the threads take the modules in reverse
                batch.add(modules[(thread + i) % 2].kernel("filter"), {1, 1}, specs, nullptr);
            }
            batch.submit(thread < 2 ? shared : own);
            must(seen("radius") == 1000 * thread + step ? 0 : -1);
        }
    });
}
