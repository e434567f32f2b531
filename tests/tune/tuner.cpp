// What is tuned, and that no candidate does harm.
#include "acted.hpp"

#include <numeric>

using namespace test;

TEST_CASE_METHOD(TunerRig, "the first call tunes and has the effect of one launch") {
    const Tuner add = tuner(Script{"(V - 3) * (V - 3) + 1"}.source(), over_v({1, 2, 3, 4}));
    const Buffer<float> y(floats(64, 5));
    const Growth launches("launches");
    CHECK(!add.try_launch(Launch::on(), y, 64));
    add(y, 64);
    CHECK(y.read() == floats(64, 6));
    CHECK(launches() == 1);
    CHECK(launched_milliseconds() == 1);
    CHECK(launched().grid[0] == 2);

    const Report report = add.report();
    CHECK(report.info().origin == JITKILN_REPORT_TUNED);
    CHECK(report.info().problem == "n <= 64");
    CHECK(report.info().space_size == 4);
    CHECK(best_v(report) == "3");
    CHECK(std::abs(row_of(report, "1").seconds - 0.005) < 1e-9);
    CHECK(row_of(report, "1").registers > 0);
    CHECK(add.try_launch(Launch::on(), y, 64));
    CHECK(y.read() == floats(64, 7));
}

TEST_CASE_METHOD(TunerRig, "a tie goes to the earlier configuration") {
    const Buffer<float> y(8);
    CHECK(best_v(tuner(Script{"V == 9 ? 2 : V == 5 ? 1.001 : 1"}.source(), over_v({9, 5, 7, 6}))
                     .tune(y, 8)) == "5");
}

TEST_CASE_METHOD(TunerRig, "a candidate that is wrong or fails costs only itself") {
    const Script script{"V == 1 ? 9 : V == 7 ? 5 : 1", "V == 2 ? 1.5 : V == 7 ? 1.00001 : 1",
                        "V == 3", "V == 4 ? 30 : 0"};
    const Tuner add = tuner(script.source(R"(static_assert(V != 5, "five is odd");
        __global__ __launch_bounds__(64) void add(float* y, int n) { *y = standin_script[n]; })"),
                            over_v({1, 2, 3, 4, 5, 6, 8, 7})
                                .block("V == 6 ? 128 : V == 8 ? 2048 : 32")
                                .candidate_seconds(2));
    const Buffer<float> y(floats(16, 1));
    add(y, 16);
    CHECK(y.read() == floats(16, 1 + 1.00001F));
    const Report report = add.report();
    CHECK(best_v(report) == "7");
    const auto check = [&](const char* v, jitkiln_candidate_status status, const char* part) {
        CHECK(row_of(report, v).status == status);
        CHECK_THAT(row_of(report, v).message, has(part));
    };
    check("2", JITKILN_CANDIDATE_DIFFERS,
          "element 0 of argument 1 is the float 2.5, and not the float 2");
    check("3", JITKILN_CANDIDATE_FAULTED, "illegal memory access");
    check("4", JITKILN_CANDIDATE_TOO_SLOW, "stopped after 2 seconds");
    check("5", JITKILN_CANDIDATE_NOT_BUILT, "five is odd");
    check("6", JITKILN_CANDIDATE_CANNOT_LAUNCH, "launch bounds allow 64");
    check("8", JITKILN_CANDIDATE_CANNOT_LAUNCH, "its block is larger");
}

TEST_CASE_METHOD(TunerRig, "the next configuration stands in for a default that fails") {
    const Buffer<float> y(8);
    const Report report =
        tuner(Script{"9 - V", "1", "V == 2"}.source("static_assert(V != 1);"), over_v({1, 2, 3, 4}))
            .tune(y, 8);
    CHECK(best_v(report) == "4");
    CHECK(row_of(report, "1").status == JITKILN_CANDIDATE_NOT_BUILT);
    CHECK(row_of(report, "2").status == JITKILN_CANDIDATE_FAULTED);
    CHECK_FAILS(tuner(Script{"V"}.source("wrong"), over_v({1, 2}))(y, 8), "COMPILE");
}

TEST_CASE_METHOD(TunerRig,
                 "arguments on which every candidate faults are an error that is not remembered") {
    const Tuner add = tuner(Script{"V"}.source(), over_v({1, 2}));
    const Buffer<float> small(8);
    const Buffer<float> large(1 << 20);
    CHECK_FAILS(add(small, 1 << 20),
                "no candidate that was tried works; with V=1: an illegal memory access");
    CHECK(best_v(add.tune(large, 1 << 20)) == "1");
}

TEST_CASE_METHOD(TunerRig,
                 "a candidate that skips elements loses even if the output was right before") {
    const Buffer<float> y(floats(10, 1));
    const Report report =
        tuner(Script{"9 - V", "1", "0", "0", "V", "1"}.source(), over_v({1, 2, 4})).tune(y, 10);
    CHECK(best_v(report) == "2");
    CHECK_THAT(row_of(report, "4").message, has("element 8 of argument 1"));
}

TEST_CASE_METHOD(TunerRig, "so it does with an output of integers, or with a reference") {
    const Script script{"9 - V", "1", "0", "0", "V", "1"};
    const Buffer<float> y(floats(10, 1));
    const Buffer<float> expected(floats(10, 1));
    CHECK(best_v(tuner(script.source(), over_v({1, 2, 4}))
                     .tune(jitkiln::TuneRequest().expect(y, expected), Launch::on(), y, 10)) ==
          "2");
    for (const std::string element : {"int", "Mixed"}) {
        const Tuner fill =
            tuner(script
                      .source("struct Mixed { short a; __half b; };"
                              "__global__ void add(" +
                              element + "* y, int n) { *(float*)y = standin_script[n]; }")
                      .insert(0, "#include <cuda_fp16.h>\n"),
                  over_v({1, 2, 4}));
        CHECK(best_v(fill.tune(y.address(), 10)) == "2");
    }
}

TEST_CASE_METHOD(
    TunerRig,
    "a winner is checked again for a larger argument that nothing names, and for another flag") {
    const Tuner add = tuner(Script{"9 - V"}.source("__global__ void add(float* y, bool flag, int "
                                                   "width, int n) { *y = standin_script[n]; }"),
                            over_v({1, 8}));
    const Buffer<float> y(8);
    const auto is_checked = [&](bool flag, int width) {
        const Growth workers("cuIpcGetMemHandle");
        add(y, flag, width, 8);
        return workers() != 0;
    };
    CHECK(is_checked(true, 3));
    CHECK(!is_checked(true, 1));
    CHECK(is_checked(true, 5));
    CHECK(is_checked(false, 5));
    CHECK(is_checked(true, 9));
    CHECK(!is_checked(true, 1001)); // no tile is that large either
    CHECK(add.try_launch(Launch::on(), y, true, 512, 8));
}

TEST_CASE_METHOD(TunerRig, "a winner is checked again when a size outgrows a tile of its bucket") {
    const Tuner add = tuner(Script{"V"}.source(), over_v({1024, 768}));
    const Buffer<float> y(4096);
    const auto is_checked = [&](int n) {
        const Growth workers("cuIpcGetMemHandle");
        add(y, n);
        return workers() != 0;
    };
    CHECK(is_checked(601));
    CHECK(!is_checked(767));
    CHECK(is_checked(769));
    CHECK(!is_checked(1021));
    CHECK(is_checked(2051));
    CHECK(!is_checked(4091)); // no tile is that large
}

TEST_CASE_METHOD(TunerRig, "a winner is checked again for sizes that are less aligned") {
    const std::string source = Script{"9 - V", "1", "0", "0", "V"}.source();
    const Tuner add = tuner(source, over_v({1, 2, 3, 4}));
    for (const auto& [n, milliseconds] :
         {std::pair{60, 5}, {54, 6}, {62, 7}, {61, 8}, {60, 5}, {64, 5}}) {
        INFO(n);
        const Buffer<float> y(floats(n, 0));
        add(y, n);
        CHECK(y.read() == floats(n, 1));
        CHECK(launched_milliseconds() == static_cast<float>(milliseconds));
    }
    // And one that lost for an odd size gets its chance for a round one.
    const Buffer<float> y(floats(256, 0));
    CHECK(best_v(add.tune(y, 255)) == "3");
    CHECK(best_v(add.tune(y, 256)) == "4");
}

TEST_CASE_METHOD(TunerRig, "constraints on arguments hold for each launch") {
    const Tuner add = tuner(Script{"9 - V"}.source(), over_v({1, 2, 3}).where("n < 60 || V < 3"));
    const Buffer<float> y(64);
    for (const int n : {51, 61, 51}) {
        add(y, n);
        CHECK(launched_milliseconds() == (n < 60 ? 6 : 7));
    }
    CHECK_FAILS(tuner(Script{"V"}.source(), over_v({1}).where("n > 99"))(y, 8),
                "no configuration satisfies 'n > 99'");
    CHECK_FAILS(tuner(Script{"V"}.source(), over_v({1}).where("m > 0"))(y, 8),
                "name 'm', which is neither");
    CHECK_FAILS(tuner(Script{"V"}.source(), over_v({1}).where("y > 0"))(y, 8), "of type 'float*'");
    CHECK_FAILS(add.launch(Launch(1, 32), y, 8), "works out 'elements' by itself");
}

TEST_CASE_METHOD(TunerRig, "a reference judges every candidate and the default too") {
    const Tuner add = tuner(Script{"V", "V"}.source(), over_v({1, 2, 3}));
    const Buffer<float> y(floats(8, 1));
    const Buffer<float> expected(floats(8, 3));
    CHECK(best_v(add.tune(y, 8)) == "1");
    const jitkiln::TuneRequest judged = jitkiln::TuneRequest().expect(y, expected);
    const Report report = add.tune(judged, Launch::on(), y, 8);
    CHECK(best_v(report) == "2");
    const Growth workers("cuIpcGetMemHandle");
    add.tune(judged, Launch::on(), y, 8);
    CHECK(workers() == 0);
    CHECK(row_of(report, "1").status == JITKILN_CANDIDATE_DIFFERS);

    // The default stays out for later problems, which bring no reference.
    CHECK(best_v(add.tune(y, 7)) == "2");
    CHECK(best_v(add.tune(y, 4)) == "2");
    const Stream stream = free_stream();
    const Graph graph(stream, [&] { add.launch(Launch::on(stream), y.data() + 1, 1); });
    CHECK(best_v(add.report()) == "2");
}

TEST_CASE_METHOD(TunerRig, "tolerances can be given and checks switched off") {
    const std::string source =
        Script{"9 - V", "V == 1 ? 1 : V == 2 ? 1.000001 : V == 3 ? 1.01 : 2"}.source();
    const Buffer<float> y(floats(8, 0));
    const auto winner = [&](const TuneOptions& options) {
        return best_v(tuner(source, options).tune(y, 8));
    };
    CHECK(winner(over_v({1, 2, 3, 4}).tolerance(0, 0)) == "1");
    CHECK(winner(over_v({1, 2, 3, 4})) == "2");
    CHECK(winner(over_v({1, 2, 3, 4}).tolerance(0.02, 0)) == "3");
    CHECK(winner(over_v({1, 2, 3, 4}).check(false)) == "4");
}

TEST_CASE_METHOD(TunerRig, "variables end as after one launch whichever module wins") {
    const bool in_place = GENERATE(false, true);
    const Tuner add = tuner(Script{"9 - V"}.source(R"(
        __constant__ float standin_gain = 1;
        __device__ float standin_total;
        __global__ void add(float* y, int n) { standin_total += standin_script[n] * standin_gain; })"),
                            over_v({1, 2, 3}).where("n > 8 || V < 3").in_place(in_place));
    const Buffer<float> y(floats(16, 0));
    const jitkiln::Symbol total = add.module().symbol("standin_total");
    add.module().symbol("standin_gain").write(2.0F);
    total.write(100.0F);
    add(y, 16);
    CHECK(launched_milliseconds() == 6);
    CHECK(total.read<float>() == 102);
    add.module().symbol("standin_gain").write(10.0F);
    add(y, 8);
    CHECK(launched_milliseconds() == 7);
    CHECK(total.read<float>() == 112);
    CHECK(y.read().front() == 12);
    CHECK_FAILS(add.choose(Launch::on(), y, 8), "has variables");
}

TEST_CASE_METHOD(TunerRig, "a static variable of a template is one for all of its winners") {
    const Buffer<float> y(16);
    const Tuner one = tuner(Script{"9 - V"}.source(R"(
        template <int N> __device__ int next() { static int count; return ++count; }
        __global__ void add(float* y, int n) { *y = standin_script[n] + next<V>(); })"),
                            over_v({1, 2}));
    one(y, 16);
    const Growth copies("cuMemcpyDtoDAsync_v2");
    one(y, 16);
    CHECK(launched_milliseconds() == 7);
    CHECK(copies() == 2);

    const Tuner two = tuner(Script{"9 - V"}.source(R"(
        template <int N> __device__ int next() { static int count; return ++count; }
        __global__ void add(float* y, int n) { *y = standin_script[n] + next<V>() + next<1>(); })"),
                            over_v({1, 2}));
    CHECK_THAT(row_of(two.tune(y, 16), "2").message, has("::count' has no single counterpart"));
}

TEST_CASE_METHOD(TunerRig, "a variable that only other kernels use is left alone") {
    const Tuner add(program(Script{"9 - V"}.source(R"(
        __device__ int theirs;
        __global__ void other() { ++theirs; }
        __global__ void add(float* y, int n) { *y = standin_script[n]; })"),
                            new_compiler()),
                    "add", over_v({1, 2}));
    const Buffer<float> y(8);
    add(y, 8);
    const Growth copies("cuMemcpyDtoDAsync_v2");
    add(y, 8);
    CHECK(launched_milliseconds() == 7);
    CHECK(copies() == 0);
}

TEST_CASE_METHOD(TunerRig, "a variable that another kernel writes too is never copied") {
    const Tuner add(program(Script{"9 - V"}.source(R"(
        __device__ int count;
        __global__ void other() { atomicAdd(&count, 1); }
        __global__ void add(float* y, int n) { *y = standin_script[n] + atomicAdd(&count, 1); })"),
                            new_compiler()),
                    "add", over_v({1, 2}));
    const Report report = add.tune(Buffer<float>(8), 8);
    CHECK(best_v(report) == "1");
    CHECK_THAT(row_of(report, "2").message, has("'count', which kernel 'other' writes too"));
}

TEST_CASE_METHOD(TunerRig, "a pointer to a variable that is copied around each launch is refused") {
    const Tuner add = tuner(Script{"9 - V"}.source(R"(
        __device__ float store[8];
        __device__ float* cursor;
        __global__ void add(float* y, int n) { *cursor = store[n]++ + standin_script[n]; })"),
                            over_v({1, 2}));
    add.module().symbol("cursor").write(add.module().symbol("store").address());
    const Buffer<float> y(8);
    CHECK_FAILS(add(y, 8), "variable 'cursor' points to variable 'store'");
}

TEST_CASE_METHOD(TunerRig, "a constant is copied to the winner only when it has changed") {
    const Tuner add = tuner(Script{"9 - V"}.source(R"(
        __constant__ float standin_gain = 1;
        __device__ float only_read[2] = {1, 2};
        __global__ void add(float* y, int n) { *y = standin_script[n] * standin_gain + only_read[n]; })"),
                            over_v({1, 2}));
    const Buffer<float> y(8);
    add(y, 8);
    const Growth copies("cuMemcpyDtoDAsync_v2");
    add.module().symbol("standin_gain").write(3.0F);
    add(y, 8);
    add(y, 8);
    CHECK(seen<float>("standin_gain") == 3);
    CHECK(launched_milliseconds() == 7);
    CHECK(copies() == 1);
}

TEST_CASE_METHOD(
    TunerRig,
    "template arguments and options and constants are tuned, and a shape takes no compile") {
    const jitkiln::Compiler owner = new_compiler();
    const Tuner add(program(Script{"9 - V"}.source(R"(
            JITKILN_SPEC(int, radius, 1);
            JITKILN_SPEC(int, gain, 10);
            template <class T, int N> __global__ void add(float* y, int n) { *y = standin_script[n] * T(N + radius + gain); })"),
                            owner),
                    "add<Type, Count>",
                    TuneOptions()
                        .parameter("-DV", {1, 2})
                        .parameter("Type", {"unsigned int"})
                        .parameter("Count", {4})
                        .parameter("radius", {5})
                        .parameter("Threads", {32, 64, 128})
                        .block("Threads")
                        .grid("Count + radius")
                        .progress(false));
    const Buffer<float> y(8);
    Kernel home = add.kernel();
    home.set_spec("gain", 20);
    add(y, 8);
    CHECK(launched().kernel == std::string("add<unsigned int, 4>"));
    CHECK(launched().grid[0] == 9);
    CHECK(launched_milliseconds() == 7);
    CHECK(seen("gain") == 20);
    CHECK(add.kernel().spec<int>("radius") == 5);
    CHECK(add.report().candidates().size() == 6);
    const jitkiln::Choice chosen = add.choose(Launch::on(), y, 8);
    chosen.kernel.launch(chosen.launch, y, 8);
    CHECK(seen("gain") == 20);

    const Tuner plain(program(Script{"9 - V"}.source(), owner),
                      over_v({1, 2}).parameter("Threads", {32, 64, 128}).block("Threads"));
    plain.kernel();
    const std::uint64_t before = owner.counters().compiles;
    CHECK(plain.tune(y, 8).candidates().size() == 6);
    CHECK(owner.counters().compiles - before <= 1);
}

TEST_CASE_METHOD(TunerRig, "members and extents of arguments shape a launch") {
    struct Field {
        float* data;
        long long rows;
    };
    const Buffer<float> y(floats(8, 0));
    const Tuner add = tuner(Script{"9 - V"}.source(R"(
        struct Field { float* data; long long rows; };
        __global__ void add(Field field) { *field.data = standin_script[field.rows]; })"),
                            TuneOptions()
                                .parameter("V", {1, 2})
                                .grid("field.rows / V, multiprocessors")
                                .block("32")
                                .progress(false));
    add(Field{y.data(), 40});
    CHECK(launched().grid[0] == 20);
    CHECK(launched().grid[1] == 132);
    CHECK(y.read().front() == 1);
    CHECK(add.report().info().problem == "field.rows <= 64");
}

TEST_CASE_METHOD(TunerRig,
                 "arguments that cannot be copied are refused and can be tuned in place") {
    const std::string source = Script{"9 - V"}.source(
        "__global__ void add(unsigned long long y, int n) { *(float*)y = standin_script[n]; }");
    const Buffer<float> y(floats(8, 0));
    const unsigned long long address = y.address().value;
    CHECK_FAILS(tuner(source, over_v({1, 2}))(address, 8),
                "argument 1 holds a device address in an integer");
    tuner(source, over_v({1, 2}).in_place())(address, 8);
    CHECK(launched_milliseconds() == 7);
    CHECK(y.read() == floats(8, 1));

    const jitkiln::PinnedBuffer<float> host(8);
    CHECK_FAILS(tuner(Script{"V"}.source(), over_v({1, 2}))(host.data(), 8),
                "points to host memory");
}

TEST_CASE_METHOD(TunerRig, "a texture is tuned only in place, and a surface never") {
    const auto source = [](const std::string& type) {
        return Script{"9 - V"}.source("struct Images { cudaTextureObject_t all[1]; };"
                                      "__global__ void add(float* y, " +
                                      type + " image, int n) { *y = standin_script[n]; }");
    };
    const Buffer<float> y(8);
    const unsigned long long handle = 2;
    const Buffer<unsigned long long> handles(std::vector{handle});
    const std::string texture = source("cudaTextureObject_t");
    CHECK_FAILS(tuner(texture, over_v({1, 2}))(y, handle, 8),
                "argument 2 holds a texture; to time");
    CHECK(best_v(tuner(texture, over_v({1, 2}).in_place()).tune(y, handle, 8)) == "2");
    CHECK_FAILS(tuner(source("Images"), over_v({1}))(y, jitkiln::AsBytes(handle), 8),
                "holds a texture");
    CHECK_FAILS(tuner(source("const cudaTextureObject_t*"), over_v({1}))(y, handles, 8),
                "holds a texture");
    CHECK_FAILS(tuner(source("cudaSurfaceObject_t"), over_v({1}).in_place())(y, handle, 8),
                "holds a surface");
    CHECK(best_v(tuner(source("unsigned long long"), over_v({1})).tune(y, handle, 8)) == "1");
}

TEST_CASE_METHOD(TunerRig, "a cancelled tuning in place leaves the data as it was") {
    const Tuner add =
        tuner(Script{"V", "1", "0", "0.03"}.source(), over_v({1, 2, 3, 4, 5, 6}).in_place());
    const Buffer<float> y(floats(8, 0));
    const auto stop = jitkiln::TuneRequest().callback(
        [](std::uint64_t done, std::uint64_t) { return done >= 2; });
    CHECK_FAILS(add.tune(stop, Launch::on(), y, 8), "CANCELLED");
    CHECK(y.read() == floats(8, 0));
    CHECK(row_of(add.tune(y, 8), "1").was_stored);
}

TEST_CASE_METHOD(TunerRig, "a launch over no elements tunes nothing, and keeps no other from it") {
    const Tuner add = tuner(Script{"9 - V"}.source(), over_v({1, 2}).problem("1"));
    const Buffer<float> y(1 << 16);
    add(y, 0);
    CHECK(add.report().info().origin == JITKILN_REPORT_DEFAULT);
    CHECK(best_v(add.tune(y, 1 << 16)) == "2");
}

TEST_CASE_METHOD(TunerRig, "a space of a million points is searched within its budget") {
    std::vector<int> hundred(100);
    std::iota(hundred.begin(), hundred.end(), 1);
    const Buffer<float> y(8);
    const Report report = tuner(Script{"V"}.source(), TuneOptions()
                                                          .parameter("V", {1})
                                                          .parameter("X", hundred)
                                                          .parameter("Y", hundred)
                                                          .parameter("Z", hundred)
                                                          .grid("X, Y, Z")
                                                          .block("32")
                                                          .evaluations(12)
                                                          .progress(false))
                              .tune(y, 8);
    CHECK(report.info().space_size == 1000000);
    CHECK(report.candidates().size() == 12);
}

TEST_CASE_METHOD(Rig, "the timer gives the kernel's time and leaves the data as it was") {
    const Kernel add = load(Script{"2.5"}.source()).kernel("add");
    const Buffer<float> y(floats(8, 3));
    const jitkiln::Timing timing = add.time(jitkiln::TimeOptions().runs(20), Launch(1, 32), y, 8);
    CHECK(std::abs(timing.seconds - 0.0025) < 1e-9);
    CHECK(timing.runs == 20);
    CHECK(y.read() == floats(8, 3));
}
