// Specialization constants. The stand-in tells what each launch saw, and complains of any upload
// that is not ordered with every launch that may still read the constant.
#include "rig.hpp"

#include <atomic>
#include <deque>
#include <future>
#include <random>
#include <thread>

using namespace test;

namespace {

constexpr jitkiln_spec_mode folded = JITKILN_SPEC_MODE_FOLDED;
constexpr jitkiln_spec_mode adaptive = JITKILN_SPEC_MODE_ADAPTIVE;

std::int64_t uploads() {
    return standin_count("cuMemcpyHtoDAsync_v2") + standin_count("cuStreamBatchMemOp_v2");
}

Kernel with_radius(const Kernel& filter, int radius) {
    Kernel clone = filter.clone();
    clone.set_spec("radius", radius);
    return clone;
}

void launch_with_radius(const Kernel& filter, const Stream& stream, int radius) {
    filter.launch({1, 32, 0, stream}, Specs().set("radius", radius), nullptr);
}

bool ran_variant(const Kernel& kernel) {
    // The stand-in keeps a cubin only as far as its last table.
    return !kernel.module().target().images().at(0).data.starts_with(launched_image());
}

/// Launches until the background fold has been taken up. False if that never happens.
bool launch_until(const Kernel& filter, const std::function<bool()>& done) {
    for (int i = 0; i < 30000; ++i) {
        run_filter(filter);
        if (done()) {
            return true;
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    return false;
}

/// Draws launches, changes of values, captures, replays and new streams from a seed, and throws if
/// a launch sees anything but what its handle had.
class Walk {
public:
    Walk(const Kernel& filter, unsigned seed, std::size_t streams, bool captures)
        : random_(seed), captures_(captures) {
        for (std::size_t i = 0; i < streams; ++i) {
            streams_.push_back(free_stream(0));
        }
        handles_ = {{filter.clone(), 3}, {filter.clone(), 3}};
    }

    void run(int steps) {
        for (int i = 0; i < steps; ++i) {
            step(handles_[below(handles_.size())], streams_[below(streams_.size())]);
        }
    }

private:
    struct Handle {
        Kernel kernel;
        int radius;
    };
    struct Recorded {
        std::unique_ptr<Graph> graph;
        int radius;
    };

    std::size_t below(std::size_t limit) { return random_() % limit; }
    /// Few, so that handles, streams and graphs often agree.
    int any_radius() { return static_cast<int>(below(5)); }

    static void expect(int radius) {
        if (seen("radius") != radius || seen("gain") != 10 || seen<Table>("table")[0] != 100) {
            throw std::runtime_error("a launch saw the radius " + std::to_string(seen("radius")) +
                                     " for " + std::to_string(radius) + ", or another wrong value");
        }
    }

    void step(Handle& handle, Stream& stream) {
        const std::size_t action = below(20);
        if (action < 4) {
            handle.kernel.set_spec("radius", handle.radius = any_radius());
        } else if (action == 4) {
            const int radius = any_radius();
            launch_with_radius(handle.kernel, stream, radius);
            expect(radius);
        } else if (action == 5 && captures_) {
            const auto work = [&] { handle.kernel.launch({1, 32, 0, stream}, nullptr); };
            graphs_.push_back({std::make_unique<Graph>(stream, work), handle.radius});
        } else if (action == 6 && !graphs_.empty()) {
            graphs_.erase(graphs_.begin() + static_cast<std::ptrdiff_t>(below(graphs_.size())));
        } else if (action < 10 && !graphs_.empty()) {
            const Recorded& recorded = graphs_[below(graphs_.size())];
            recorded.graph->replay(stream);
            expect(recorded.radius);
        } else if (action == 10 && below(4) == 0) {
            stream = free_stream(0); // the old one's work is still under way
        } else if (action == 11) {
            run_filter(handle.kernel);
            expect(handle.radius);
        } else {
            run_filter(handle.kernel, stream);
            expect(handle.radius);
        }
    }

    std::mt19937 random_;
    bool captures_;
    std::vector<Stream> streams_;
    std::vector<Handle> handles_;
    std::vector<Recorded> graphs_;
};

Kernel filter_for_walks(const std::string& source) {
    const Module module = load(source);
    module.symbol("table").write(Table{100});
    return module.kernel("filter");
}

} // namespace

TEST_CASE("the stand-in notices a write to a constant that another stream may be reading") {
    const Module module = load(plain_source);
    const std::array streams = {free_stream(), free_stream()};
    const jitkiln::Symbol table = module.symbol("ns::table");
    const int nine = 9;
    const Growth complaints("complaints");
    module.kernel("plain").launch({1, 1, 0, streams[0]}, nullptr, 1.0F);
    table.write_async(0, &nine, 4, streams[1]);
    CHECK(complaints() == 1);
    CHECK_THAT(standin_get_complaint(), has("may still be reading 'ns::table'"));
    streams[0].wait(streams[1]);
    table.write_async(0, &nine, 4, streams[0]);
    CHECK(complaints() == 1);
}

TEST_CASE_METHOD(Rig, "values come from the program, then the handle, then the launch") {
    const Module module = program(spec_source).set_spec("gain", 11).build().load();
    const Kernel filter = module.kernel("filter");
    CHECK(run_filter(filter) == 3);
    CHECK(seen("gain") == 11);
    const Kernel clone = filter.clone();
    const Kernel same = Kernel::retain(filter.raw());
    same.set_spec("radius", 5);
    CHECK(run_filter(filter) == 5);
    CHECK(run_filter(clone) == 3);
    filter.launch({1, 1}, Specs().set("gain", 12), nullptr);
    CHECK(seen("radius") == 5);
    CHECK(seen("gain") == 12);
    CHECK_FAILS(filter.set_specs(Specs().set("radius", 6).set("gain", 1.0F)), "'gain'");
    CHECK_FAILS(filter.set_spec("radios", 6), "NOT_FOUND");
    CHECK(run_filter(filter) == 5);
    CHECK(seen("gain") == 11);
}

TEST_CASE_METHOD(Rig, "a module's values reach the handles that have not set their own") {
    const Module module = load(spec_source);
    const Kernel follower = module.kernel("filter");
    const jitkiln_spec_mode mode = GENERATE(0, 1);
    follower.set_spec_mode(mode);
    const Kernel own = with_radius(follower, 3); // the default, but set
    for (const int radius : {4, 5, 3}) {
        run_filter(follower);
        module.set_specs(Specs().set("radius", radius).set("gain", radius + 10));
        CHECK(run_filter(follower) == radius);
        CHECK(module.kernel("filter").spec<int>("radius") == radius);
        CHECK(run_filter(own.clone()) == 3);
        CHECK(run_filter(own) == 3);
        CHECK(seen("gain") == radius + 10);
    }
    CHECK_FAILS(module.set_specs(Specs().set("radius", 6).set("gain", 1.0F)), "'gain'");
    CHECK(run_filter(follower) == 3);
}

TEST_CASE_METHOD(Rig, "streams do not wait for each other after many others have come and gone") {
    const Kernel filter = load(spec_source).kernel("filter");
    for (int radius = 100; radius < 200; ++radius) {
        const Stream stream = free_stream();
        run_filter(with_radius(filter, radius), stream);
        stream.synchronize();
    }
    const std::array streams = {free_stream(), free_stream(), free_stream()};
    const Growth waits("cuStreamWaitEvent");
    for (int i = 0; i < 30; ++i) {
        filter.set_spec("radius", i);
        REQUIRE(run_filter(filter, streams[i % 3]) == i);
    }
    CHECK(waits() == 0);
}

TEST_CASE_METHOD(Rig, "values stay right with more busy streams than copies") {
    const Growth libraries("libraries");
    const Kernel filter = load(spec_source).kernel("filter");
    standin_fail("cuEventQuery", 0, 600); // no work ever ends
    std::vector<Stream> streams;
    for (int i = 0; i < 300; ++i) {
        streams.push_back(free_stream());
        filter.set_spec("radius", i);
        REQUIRE(run_filter(filter, streams[i / 2 + i % 2 * (i / 2)]) == i);
    }
    CHECK(libraries() == 32 + 32);
}

TEST_CASE_METHOD(Rig, "values are uploaded only when they change") {
    const Kernel filter = load(GENERATE(spec_source, stateful_source)).kernel("filter");
    const Stream stream = free_stream();
    run_filter(filter, stream);
    const std::int64_t before = uploads();
    const Growth waits("cuStreamSynchronize");
    run_filter(filter, stream);
    filter.set_spec("radius", 4);
    filter.set_spec("radius", 3);
    run_filter(filter, stream);
    run_filter(filter.clone(), stream);
    CHECK(uploads() == before);
    filter.set_specs(Specs().set("radius", 4).set("gain", 5));
    CHECK(run_filter(filter, stream) == 4);
    CHECK(seen("gain") == 5);
    CHECK(uploads() == before + 1);
    CHECK(waits() == 0);
}

TEST_CASE_METHOD(Rig, "values of any size arrive, also where the driver cannot write words") {
    const Kernel kernel = load(R"(
        struct Big { int words[40]; };
        JITKILN_SPEC(char, small, 1);
        JITKILN_SPEC(double, wide, 2.0);
        JITKILN_SPEC(Big, big, {});
        __global__ void k(double* out) { *out = small + wide + big.words[threadIdx.x]; })")
                              .kernel("k");
    if (GENERATE(false, true)) {
        standin_fail("cuStreamBatchMemOp_v2", 0, 801);
    }
    std::array<int, 40> big{};
    for (const int changed : {1, 2, 14, 15, 16, 17, 40, 0}) {
        std::fill_n(big.begin(), changed, changed);
        kernel.set_specs(
            Specs().set("small", char(changed)).set("wide", changed / 3.0).set("big", big));
        kernel.launch({1, 1}, nullptr);
        CHECK(seen<char>("small") == changed);
        CHECK(seen<double>("wide") == changed / 3.0);
        CHECK(seen<std::array<int, 40>>("big") == big);
    }
}

TEST_CASE_METHOD(Rig, "a launch sees its handle's values in any order of events") {
    const bool stateful = GENERATE(false, true);
    const std::string& source = stateful ? stateful_source : spec_source;
    for (unsigned seed = 0; seed < 24; ++seed) {
        INFO("seed " << seed << ", stateful " << stateful);
        standin_set("reuse_handles", static_cast<std::int32_t>(seed % 2));
        const Growth complaints("complaints");
        Walk(filter_for_walks(source), seed, seed < 22 ? 1 + seed % 4 : 40, !stateful).run(400);
        REQUIRE(complaints() == 0);
    }
}

TEST_CASE_METHOD(Rig, "a launch sees its handle's values whatever other threads do", "[threads]") {
    const bool stateful = GENERATE(false, true);
    const Kernel filter = filter_for_walks(stateful ? stateful_source : spec_source);
    in_threads(8, [&](int seed) { Walk(filter, seed, 2, !stateful).run(600); });
    CHECK(run_filter(filter) == 3);
}

TEST_CASE_METHOD(Rig, "folded and adaptive launches see their values among threads", "[threads]") {
    const Kernel filter = filter_for_walks(spec_source);
    in_threads(6, [&](int seed) {
        const Kernel own = filter.clone();
        if (const jitkiln_spec_mode mode = seed % 3; mode != JITKILN_SPEC_MODE_SYMBOL) {
            own.set_spec_mode(mode, {"radius"});
        }
        own.set_fold_threshold(5);
        Walk(own, seed, 2, true).run(400);
    });
    CHECK(run_filter(filter) == 3);
}

TEST_CASE_METHOD(Rig, "threads that share a handle never see half a change", "[threads]") {
    const Kernel filter = load(spec_source).kernel("filter");
    filter.set_specs(Specs().set("radius", 0).set("gain", 0));
    std::atomic<int> torn{0};
    in_threads(4, [&](int thread) {
        const Stream stream = free_stream();
        for (int i = 0; i < 500; ++i) {
            filter.set_specs(Specs().set("radius", i * 4 + thread).set("gain", i * 4 + thread));
            const int radius = run_filter(filter, stream);
            torn += radius != seen("gain") ? 1 : 0;
        }
    });
    CHECK(torn == 0);
}

TEST_CASE_METHOD(Rig, "a launch that the driver holds up does not hold up another stream's",
                 "[threads]") {
    const bool has_constants = GENERATE(false, true);
    const Kernel first =
        load(has_constants ? spec_source : "__global__ void filter(int*) {}").kernel("filter");
    const Kernel second = has_constants ? with_radius(first, 4) : first;
    const std::array streams = {free_stream(), free_stream()};
    const auto launch_second = [&] { second.launch({1, 1, 0, streams[1]}, nullptr); };
    first.launch({1, 1, 0, streams[0]}, nullptr);
    launch_second();

    std::future<void> other;
    std::future_status status = std::future_status::deferred;
    std::function<void()> meanwhile = [&] {
        other = std::async(std::launch::async, launch_second);
        status = other.wait_for(std::chrono::minutes(1));
    };
    standin_delay_launch([](void* call) { (*static_cast<std::function<void()>*>(call))(); },
                         &meanwhile);
    first.launch({1, 1, 0, streams[0]}, nullptr);
    REQUIRE(status == std::future_status::ready);
    other.get();
}

TEST_CASE_METHOD(Rig, "streams with the same values share a copy, and the others are bounded") {
    const Growth libraries("libraries");
    const Kernel filter = load(spec_source).kernel("filter");
    for (int i = 0; i < 50; ++i) {
        run_filter(filter, free_stream());
    }
    CHECK(libraries() == 1);
    const Growth events("events");
    for (int i = 100; i < 400; ++i) {
        REQUIRE(run_filter(with_radius(filter, i), free_stream()) == i);
    }
    CHECK(libraries() <= 1 + 32 + 32);
    CHECK(events() <= 2 * 32);
}

TEST_CASE_METHOD(Rig, "copies stay bounded as graphs come and go") {
    const bool warms_up = GENERATE(false, true);
    const Growth libraries("libraries");
    const Kernel filter = load(spec_source).kernel("filter");
    const Stream stream = free_stream();
    for (int i = 0; i < 100; ++i) {
        if (warms_up) {
            launch_with_radius(filter, stream, i);
        }
        Graph(stream, [&] { launch_with_radius(filter, stream, i); }).replay(stream);
        REQUIRE(seen("radius") == i);
    }
    CHECK(libraries() <= 18);
}

TEST_CASE_METHOD(Rig, "graphs can hold 1024 sets of values and no more") {
    const Kernel filter = load(spec_source).kernel("filter");
    const Stream stream = free_stream();
    std::deque<Graph> graphs;
    const auto capture = [&](int radius) {
        graphs.emplace_back(stream, [&] { launch_with_radius(filter, stream, radius); });
    };
    for (int i = 0; i < 1024; ++i) {
        capture(i);
    }
    CHECK_FAILS(capture(5000), "LIMIT: graphs and raw handles hold 1024 different sets");
    launch_with_radius(filter, stream, 5000);
    CHECK(seen("radius") == 5000);
    CHECK_FAILS(capture(5000), "LIMIT");
    capture(7);
    graphs.pop_front();
    capture(5000);
    graphs.front().replay(stream);
    CHECK(seen("radius") == 1);
}

TEST_CASE_METHOD(Rig, "one graph holds launches with different values") {
    const Kernel filter = load(spec_source).kernel("filter");
    const Stream stream = free_stream();
    const Graph graph(stream, [&] {
        launch_with_radius(filter, stream, 7);
        launch_with_radius(filter, stream, 8);
    });
    run_filter(filter, stream);
    graph.replay(stream);
    CHECK(seen("radius", standin_count("launches") - 1) == 7);
    CHECK(seen("radius") == 8);
}

TEST_CASE_METHOD(Rig, "a module with state keeps one copy, and a graph freezes its values") {
    const Growth libraries("libraries");
    const Module module = load(stateful_source);
    const Kernel filter = module.kernel("filter");
    const std::array streams = {free_stream(), free_stream()};
    const Growth full_stops("cuCtxSynchronize");
    run_filter(with_radius(filter, 4), streams[0]);
    {
        const Graph graph(streams[1], [&] { launch_with_radius(filter, streams[1], 5); });
        CHECK(run_filter(with_radius(filter, 5), streams[0]) == 5);
        CHECK_FAILS(run_filter(filter), "CONFLICT: the specialization values cannot change while a "
                                        "captured graph uses them");
        graph.replay(streams[1]);
        CHECK(seen("radius") == 5);
    }
    CHECK(run_filter(filter, streams[1]) == 3);
    CHECK(libraries() == 1);
    CHECK(full_stops() == 0);
    CHECK(module.spec_modes().modes == 1);
    CHECK_FAILS(filter.set_spec_mode(folded), "writable __device__");
    filter.cufunction();
    CHECK_FAILS(run_filter(with_radius(filter, 5)), "a raw kernel handle");
}

TEST_CASE_METHOD(Rig, "events stay bounded as streams come and go in a module with state") {
    const Kernel filter = load(stateful_source).kernel("filter");
    const Growth events("events");
    for (int i = 0; i < 300; ++i) {
        run_filter(filter, free_stream());
    }
    CHECK(events() <= 40);
    CHECK(run_filter(with_radius(filter, 4), free_stream()) == 4);
}

TEST_CASE_METHOD(Rig, "values stay right when an address is handed out between launches") {
    const Module module = load(spec_source);
    const Kernel filter = module.kernel("filter");
    const std::array streams = {free_stream(), free_stream()};
    const Growth libraries("libraries");
    run_filter(filter, streams[0]);
    // The copy is now owned and settled, owned with an upload under way, or shared.
    const int history = GENERATE(0, 1, 2);
    run_filter(history == 1 ? with_radius(filter, 4) : filter, streams[history / 2]);
    module.symbol("table").address();
    const int first = GENERATE(0, 1);
    for (int i = 0; i < 4; ++i) {
        CHECK(run_filter(with_radius(filter, 4 + i), streams[(first + i) % 2]) == 4 + i);
    }
    CHECK(libraries() == 0);
    CHECK_THAT(module.spec_modes().reason, has("addresses"));
}

TEST_CASE_METHOD(Rig, "a capture that would have to wait for earlier launches is left intact") {
    const Kernel filter = load(spec_source).kernel("filter");
    const Stream stream = free_stream();
    run_filter(filter);
    filter.module().symbol("table").address();
    const Graph empty(stream, [&] {
        CHECK_FAILS(launch_with_radius(filter, stream, 4), "launch it once with these");
    });
    launch_with_radius(filter, stream, 4);
    Graph(stream, [&] { launch_with_radius(filter, stream, 4); }).replay(stream);
    CHECK(seen("radius") == 4);
}

TEST_CASE_METHOD(Rig, "values stay right while other threads pin, load, trim and change contexts",
                 "[threads]") {
    const Binary binary = build(spec_source);
    for (int round = 0; round < 10; ++round) {
        const Kernel filter = filter_for_walks(spec_source);
        in_threads(5, [&](int thread) {
            for (int i = 0; i < 10; ++i) {
                if (thread < 2) {
                    Walk(filter, round * 100 + thread * 10 + i, 2, false).run(10);
                } else if (thread == 2) {
                    // Refused if a walk has made a copy first.
                    failure([&] { filter.module().culibrary(); });
                    filter.set_attribute(JITKILN_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, i);
                } else if (thread == 3) {
                    run_filter(binary.load().kernel("filter"));
                    jitkiln::trim();
                } else {
                    const OwnContext context(i % 2);
                    run_filter(with_radius(filter, i));
                }
            }
        });
        CHECK(run_filter(filter) == 3);
    }
}

TEST_CASE_METHOD(Rig, "an address is refused once writes through it would be lost") {
    const Module module = load(spec_source);
    const Kernel filter = module.kernel("filter");
    const Stream stream = free_stream();
    run_filter(filter);
    run_filter(with_radius(filter, 4), stream);
    const std::string message = "specialization has made other copies of the module";
    CHECK_FAILS(module.symbol("table").address(), message);
    CHECK_FAILS(module.culibrary(), message);
    const Table table{};
    CHECK_FAILS(Graph(stream, [&] { module.symbol("table").write_async(0, &table, 16, stream); }),
                message);
}

TEST_CASE_METHOD(Rig, "a captured write is replayed, and one that is refused changes nothing") {
    const Module module = load(spec_source);
    const jitkiln::Symbol symbol = module.symbol("table");
    const Stream stream = free_stream();
    Table table{};
    CHECK_FAILS(Graph(stream, [&] { symbol.write_async(4, &table, 16, stream); }), "do not fit");
    CHECK(module.spec_modes().supports(folded));
    const Graph graph(stream, [&] {
        symbol.write_async(0, &table, 16, stream);
        launch_with_radius(module.kernel("filter"), stream, 4);
    });
    table = {5, 6, 7, 8};
    graph.replay(stream);
    CHECK(seen<Table>("table") == table);
    CHECK_FALSE(module.spec_modes().supports(folded));
}

TEST_CASE_METHOD(Rig, "a written constant reaches copies, graphs and variants of any age") {
    const Module module = load(spec_source);
    const Kernel filter = module.kernel("filter");
    const Kernel variant = filter.clone();
    variant.set_spec_mode(folded);
    const Stream stream = free_stream();
    const Graph graph(stream, [&] { launch_with_radius(filter, stream, 50); });
    for (int round = 0; round < 3; ++round) {
        const Table table{round, 6, 7, 8};
        jitkiln::synchronize();
        module.symbol("table").write_async(0, &table, sizeof table, stream);
        graph.replay(stream);
        CHECK(seen<Table>("table") == table);
        for (int radius = 0; radius <= round; ++radius) {
            run_filter(with_radius(variant, radius), stream);
            CHECK(seen<Table>("table") == table);
            const Stream other = free_stream();
            other.wait(stream);
            run_filter(with_radius(filter, radius), other);
            CHECK(seen<Table>("table") == table);
        }
    }
}

TEST_CASE_METHOD(Rig, "part of a constant can be declared, and the rest written") {
    const Module module = program(plain_source)
                              .declare_spec("second", "ns::table", 4, JITKILN_TYPE_INT32)
                              .build()
                              .load();
    const Kernel plain = module.kernel("plain");
    const int nine = 9;
    CHECK_FAILS(module.symbol("ns::table").write(Table{}), "are specialization constant 'second'");
    module.symbol("ns::table").write(8, &nine, 4);
    for (const jitkiln_spec_mode mode : {0, 1}) {
        plain.set_spec_mode(mode);
        plain.set_spec("second", 20 + mode);
        plain.launch({1, 1}, nullptr, 1.0F);
        CHECK(seen<Table>("ns::table") == Table{1, 20 + mode, 9, 4});
        CHECK(ran_variant(plain) == (mode == folded));
    }
}

TEST_CASE_METHOD(Rig, "a folded launch runs a variant, which is linked once and inherits limits") {
    const Kernel filter = load(spec_source).kernel("filter");
    filter.set_attribute(JITKILN_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 70000);
    filter.set_spec_mode(folded, {"radius"});
    filter.set_spec("radius", 1234);
    CHECK_FALSE(filter.is_folded());
    filter.launch(Launch(1, 1).all_shared(), nullptr);
    CHECK(launched().shared_bytes == 70000);
    CHECK(seen("radius") == 1234);
    CHECK(ran_variant(filter));
    CHECK(filter.is_folded());
    void* const library = launched().library;

    CHECK(run_filter(with_radius(filter, 1235)) == 1235);
    const std::uint64_t links = compiler().counters().links;
    filter.set_spec("gain", 11);
    run_filter(filter.clone());
    CHECK(seen("gain") == 11);
    CHECK(launched().library == library);
    CHECK(compiler().counters().links == links);
    CHECK_FAILS(filter.set_spec_mode(JITKILN_SPEC_MODE_SYMBOL, {"gain"}), "takes no names");
    filter.set_spec_mode(JITKILN_SPEC_MODE_SYMBOL);
    CHECK(run_filter(filter) == 1234);
    CHECK_FALSE(ran_variant(filter));
}

TEST_CASE_METHOD(Rig, "variants are bounded, and an evicted one serves its graph and handle") {
    const Growth libraries("libraries");
    const Kernel filter = load(spec_source).kernel("filter");
    filter.set_spec_mode(folded);
    const Stream stream = free_stream();
    const Graph graph(stream, [&] { launch_with_radius(filter, stream, 0); });
    const Kernel steady = with_radius(filter, 1);
    run_filter(steady);
    for (int radius = 2; radius < 38; ++radius) {
        REQUIRE(run_filter(with_radius(filter, radius)) == radius);
    }
    jitkiln::trim();
    CHECK(libraries() == 1 + 32 + 2);
    filter.module().symbol("table").write(Table{5, 6, 7, 8});
    graph.replay(stream);
    CHECK(seen("radius") == 0);
    CHECK(seen<Table>("table") == Table{5, 6, 7, 8});
    CHECK(run_filter(steady) == 1);
    CHECK(seen<Table>("table") == Table{5, 6, 7, 8});
}

TEST_CASE_METHOD(Rig, "adaptive mode folds steady values and leaves changing ones", "[threads]") {
    const jitkiln::Compiler own = jitkiln::Compiler().set_cache_mode(JITKILN_CACHE_OFF);
    const Kernel filter = program(spec_source, own).build().load().kernel("filter");
    filter.set_spec_mode(adaptive);
    filter.set_fold_threshold(10);
    const std::uint64_t links = own.counters().links;
    for (int i = 0; i < 900; ++i) {
        filter.set_spec("radius", i / 9);
        REQUIRE(run_filter(filter) == i / 9);
    }
    CHECK_FALSE(ran_variant(filter));
    filter.set_spec("radius", 1000);
    REQUIRE(launch_until(filter, [&] { return ran_variant(filter); }));
    CHECK(seen("radius") == 1000);
    CHECK(filter.is_folded());
    CHECK(own.counters().links == links + 1);

    filter.set_spec("radius", 1001);
    CHECK(run_filter(filter) == 1001);
    CHECK_FALSE(ran_variant(filter));
    filter.fold();
    const Growth loads("cuLibraryLoadData");
    CHECK(run_filter(filter) == 1001);
    CHECK(ran_variant(filter));
    CHECK(loads() == 0);
}

TEST_CASE_METHOD(Rig, "a failed fold is logged once, and symbol mode goes on", "[threads]") {
    std::vector<std::string> warnings;
    jitkiln::Compiler own;
    const Kernel filter = program(spec_source, own).build().load().kernel("filter");
    own.set_log_callback(JITKILN_SEVERITY_WARNING, [&](jitkiln_severity, std::string_view text) {
        warnings.emplace_back(text);
    });
    filter.set_spec_mode(adaptive);
    filter.set_fold_threshold(1);
    filter.set_spec("radius", 2000);
    const int cause = GENERATE(0, 1, 2);
    if (cause == 0) {
        own.set_toolkit("/no/toolkit");
    } else if (cause == 1) {
        standin_fail("cuLibraryLoadData", 0, 2);
    } else {
        filter.module().culibrary();
    }
    REQUIRE(launch_until(filter, [&] { return !warnings.empty(); }));
    for (int i = 0; i < 3; ++i) {
        CHECK(run_filter(filter.clone()) == 2000);
        CHECK_FALSE(ran_variant(filter));
    }
    REQUIRE(warnings.size() == 1);
    CHECK_THAT(warnings[0], has("kernel 'filter' stays in symbol mode"));
    CHECK_FAILS(filter.fold(), (std::array{"NO_TOOLKIT", "OUT_OF_MEMORY", "CONFLICT"}[cause]));

    own.set_toolkit(nullptr);
    standin_fail(nullptr, 0, 0);
    if (cause != 2) {
        filter.fold();
        CHECK(run_filter(filter) == 2000);
        CHECK(ran_variant(filter));
    }
}

TEST_CASE_METHOD(Rig, "an adaptive launch that is too large for the variant stays in symbol mode") {
    const Kernel filter = load(spec_source).kernel("filter");
    filter.set_spec_mode(adaptive);
    run_filter(filter);
    standin_set("extra_registers", 100);
    filter.fold();
    standin_set("extra_registers", 0);
    for (const unsigned threads : {32, 1024, 32}) {
        filter.launch({1, threads}, nullptr);
        CHECK(ran_variant(filter) == (threads == 32));
    }
    filter.set_spec_mode(folded);
    CHECK_FAILS(filter.launch({1, 1024}, nullptr), "the kernel's registers allow 512");
}
