// Machines that no one card shows: unlike GPUs, a newer card, an older driver, none at all, and
// contexts that come and go.
#include "rig.hpp"
#include "support/scratch.hpp"
#include "support/tools.hpp"

#include <sys/wait.h>
#include <unistd.h>

using namespace test;

namespace {

std::string architecture_launched() {
    return launched().architecture;
}

Table table_seen(const Kernel& plain, StreamRef stream = {}) {
    plain.launch({1, 1, 0, stream}, nullptr, 1.0F);
    return seen<Table>("ns::table");
}

std::string version_text(std::uint32_t version) {
    return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

std::string run_bundle() {
    const Scratch scratch;
    build(plain_source).save_bundle(scratch / "plain.jkb");
    const ScopedVariable toolkit("JITKILN_TOOLKIT", scratch / "none");
    return run_tool({build_path("tests/runtime/run-bundle"), scratch / "plain.jkb"});
}

} // namespace

TEST_CASE_METHOD(Rig, "a launch goes to its stream's device from any thread", "[threads]") {
    const Kernel plain = load(plain_source).kernel("plain");
    const std::array streams = {Stream(0), Stream(1)};
    std::array<standin_launch, 6> launches{};
    in_threads(6, [&](int i) {
        // With no context, with the stream's, and with the other device's.
        std::optional<Current> current;
        if (i >= 2) {
            current.emplace(primary_context(i / 2 - 1));
        }
        table_seen(plain, streams[i % 2]);
        launches[i] = launched();
    });
    for (int i = 0; i < 6; ++i) {
        CHECK(launches[i].device == i % 2);
        CHECK(launches[i].architecture == std::string(i % 2 == 0 ? "sm_90" : "sm_75"));
    }
    CHECK_FAILS(plain.launch(Launch(2, 1, 0, streams[1]).cluster(2), nullptr, 1.0F),
                "UNSUPPORTED: kernel 'plain': clusters need sm_90");
}

TEST_CASE_METHOD(Rig, "a device that the binary has no code for is named") {
    const Binary binary = program(plain_source).add_target("sm_90").build();
    const Kernel plain = binary.load().kernel("plain");
    const std::string message = "BAD_IMAGE: the binary has code for sm_90, but device 1 (Stand-in "
                                "sm_75) is sm_75";
    CHECK_FAILS(table_seen(plain, Stream(1)), message);
    CHECK(table_seen(plain) == Table{1, 2, 3, 4});
    const Current second(primary_context(1));
    CHECK_FAILS(binary.load(), message);
}

TEST_CASE("one family serves every device with one build for each target") {
    if (!in_own_process()) {
        return;
    }
    standin_set_devices("90,75,90,75");
    const Rig rig;
    const jitkiln::Compiler own = jitkiln::Compiler().set_cache_mode(JITKILN_CACHE_OFF);
    const Family family(program(plain_source, own));
    const Growth libraries("libraries");
    std::vector<std::uint64_t> compiles;
    for (int device = 0; device < 4; ++device) {
        family.launch("each<int>", {1, 1, 0, Stream(device)}, nullptr);
        CHECK(launched().device == device);
        CHECK(architecture_launched() == (device % 2 == 0 ? "sm_90" : "sm_75"));
        CHECK(seen<Table>("ns::table")[0] == (device == 0 ? 1 : 100));
        jitkiln::synchronize(device);
        const Table table{100}; // as bytes, since learning its type would be one more compile
        family.write_constant("ns::table", 0, table.data(), sizeof table);
        compiles.push_back(own.counters().compiles);
    }
    const std::uint64_t one = compiles[0];
    CHECK(compiles == std::vector{one, 2 * one, 2 * one, 2 * one});
    CHECK(libraries() == 2);
}

TEST_CASE_METHOD(Rig, "a family's launch needs code for its stream's device alone") {
    const Stream stream(1);
    const Family named(program(plain_source).add_target("sm_75"));
    named.launch("each<int>", {1, 1, 0, stream}, nullptr);
    CHECK(launched().device == 1);

    const Growth libraries("libraries");
    const Family unnamed(program(plain_source));
    unnamed.launch("each<int>", {1, 1, 0, stream}, nullptr);
    CHECK(libraries() == 1);
}

TEST_CASE_METHOD(Rig, "symbols are per context, and a constant can be set in all at once") {
    const Module module = load(plain_source);
    const Kernel plain = module.kernel("plain");
    const jitkiln::Symbol table = module.symbol("ns::table");
    const Stream second(1);
    const Table theirs{5, 6, 7, 8};
    table.write_async(0, &theirs, sizeof theirs, second);
    CHECK(table_seen(plain) == Table{1, 2, 3, 4});
    CHECK(table_seen(plain, second) == theirs);

    const int nine = 9;
    table.write_everywhere(0, &nine, 4);
    table.write_everywhere(12, &nine, 4);
    table.write_everywhere(16, nullptr, 0);
    CHECK(table_seen(plain) == Table{9, 2, 3, 9});
    CHECK(table_seen(plain, second) == Table{9, 6, 7, 9});
    const OwnContext later(1);
    CHECK(table_seen(plain) == Table{9, 2, 3, 9});
    CHECK(table.address().value != table.address(second).value);
}

TEST_CASE_METHOD(Rig, "a constant that is smaller on another target is not overrun there") {
    const Binary binary = build(R"(
        #if __CUDA_ARCH__ == 750
        __constant__ int table[2];
        #else
        __constant__ int table[4];
        #endif
        __global__ void k(int* out) { *out = table[threadIdx.x]; })");
    const Stream second(1);
    const std::string message = "symbol 'table' has 8 bytes, so 16 bytes at offset 0 do not fit";

    const Module written_first = binary.load();
    written_first.symbol("table").write_everywhere(Table{5, 6, 7, 8});
    CHECK_FAILS(written_first.kernel("k").launch({1, 1, 0, second}, nullptr), message);

    const Module used_first = binary.load();
    used_first.kernel("k").launch({1, 1}, nullptr);
    used_first.kernel("k").launch({1, 1, 0, second}, nullptr);
    CHECK_FAILS(used_first.symbol("table").write_everywhere(Table{5, 6, 7, 8}), message);
    CHECK(used_first.symbol("table").read<Table>() == Table{});
}

TEST_CASE_METHOD(Rig, "managed variables are shared by contexts and refuse a second target") {
    const std::string source = "__managed__ int count; __global__ void k() { ++count; }";
    const Stream second(1);
    const Module two_targets = load(source);
    CHECK_FAILS(two_targets.kernel("k").launch({1, 1, 0, second}),
                "CONFLICT: the module has __managed__ variables in its code for sm_90");

    const Module one_target = program(source).add_target("compute_75").build().load();
    one_target.symbol("count").write(5);
    one_target.kernel("k").launch({1, 1, 0, second});
    const Current current(primary_context(1));
    CHECK(one_target.symbol("count").read<int>() == 5);
}

TEST_CASE("all the shared memory is refused where it is less than the code was laid out for") {
    if (!in_own_process()) {
        return;
    }
    standin_set_devices("86");
    const Rig rig;
    const Kernel last = program(R"(
        __global__ void last(char* out) {
            extern __shared__ char room[];
            *out = room[JITKILN_MAX_SHARED_BYTES - 1];
        })")
                            .add_target("sm_80")
                            .build()
                            .load()
                            .kernel("last");
    CHECK_FAILS(last.launch(Launch(1, 1).all_shared(), nullptr),
                "is 166912, but Stand-in sm_86 allows 101376; add the target sm_86");
}

TEST_CASE_METHOD(Rig, "a green context shares its primary context's constants") {
    const Module module = load(spec_source);
    const Kernel filter = module.kernel("filter");
    const Kernel other = filter.clone();
    other.set_spec("radius", 20);
    const Stream usual = free_stream();
    for (int round = 0; round < 2; ++round) {
        void* green = nullptr;
        must(standin_create_green_context(&green, 0));
        {
            const Current current(green);
            const Stream stream = free_stream();
            CHECK(run_filter(other, stream) == 20);
            CHECK(run_filter(filter, usual) == 3);
            CHECK(run_filter(other, stream) == 20);
            CHECK(run_filter(filter, usual) == 3);
            jitkiln::synchronize();
            module.symbol("table").write(Table{round});
        }
        must(cuCtxDestroy_v2(green));
        run_filter(filter, usual);
        CHECK(seen<Table>("table") == Table{round});
    }
}

TEST_CASE_METHOD(Rig, "each device has its own shared memory, attributes and occupancy") {
    const Family family(program(R"(
        template <int N> __global__ void queue(char* out) {
            __shared__ char fixed[1024];
            extern __shared__ char rest[];
            fixed[threadIdx.x] = rest[N - 1];
            __syncthreads();
            *out = fixed[blockIdx.x];
        })"));
    const Kernel queue = family.kernel("queue<JITKILN_MAX_SHARED_BYTES>");
    const Growth opt_ins("cuKernelSetAttribute");
    for (const auto& [device, limit] : {std::pair{0, 232448U}, {1, 65536U}, {0, 232448U}}) {
        queue.launch(Launch(1, 32, 0, Stream(device)).program_shared(), nullptr);
        CHECK(launched().shared_bytes == limit - 1024);
        CHECK(launched().kernel == "queue<" + std::to_string(limit - 1024) + ">");
        CHECK(queue.max_shared_bytes(device) == limit - 1024);
    }
    CHECK(opt_ins() == 2);
    CHECK_FAILS(queue.launch({1, 32, 100000, Stream(1)}, nullptr), "Stand-in sm_75 allows 64512");
    queue.set_attribute(JITKILN_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 1000, 1);
    CHECK(queue.max_shared_bytes(0) == 231424);
    CHECK(queue.max_shared_bytes(1) == 1000);
    CHECK(queue.attribute(JITKILN_ATTRIBUTE_BINARY_VERSION, 0) == 90);
    CHECK(queue.attribute(JITKILN_ATTRIBUTE_BINARY_VERSION, 1) == 75);
    CHECK(queue.best_block_size(0, 0).grid_size == 2 * 132);
    CHECK(queue.best_block_size(0, 1).grid_size == 40);
}

TEST_CASE_METHOD(Rig, "specialization works on each device with that device's code") {
    const Kernel filter = Family(program(spec_source)).kernel("filter");
    const std::array streams = {free_stream(0), free_stream(1)};
    for (const jitkiln_spec_mode mode : {JITKILN_SPEC_MODE_SYMBOL, JITKILN_SPEC_MODE_FOLDED}) {
        filter.set_spec_mode(mode);
        filter.set_spec("radius", 20 + mode);
        for (const int device : {0, 1, 0, 1}) {
            CHECK(run_filter(filter, streams[device]) == 20 + mode);
            CHECK(architecture_launched() == (device == 0 ? "sm_90" : "sm_75"));
            CHECK(filter.is_folded(streams[device]) == (mode == JITKILN_SPEC_MODE_FOLDED));
        }
    }
    const Module unlike = load(R"(JITKILN_SPEC(int, radius, __CUDA_ARCH__);
                                  __global__ void filter(int* out) { *out = radius; })");
    CHECK_FAILS(run_filter(unlike.kernel("filter"), streams[1]),
                "CONFLICT: specialization constant 'radius' differs between sm_90 and sm_75");
}

TEST_CASE("a card newer than NVRTC gets PTX") {
    if (!in_own_process()) {
        return;
    }
    standin_set_devices("990");
    const Rig rig;
    const std::string newest = std::to_string(compiler().toolkit_info().architectures.back());
    const Kernel filter = program(spec_source).build().load().kernel("filter");
    filter.set_spec("radius", 5);
    CHECK(run_filter(filter) == 5);
    CHECK(architecture_launched() == "compute_" + newest);
    CHECK_FAILS(filter.launch({1, 1}, 1.0), "argument 1");
    filter.set_spec("radius", 6);
    filter.set_spec_mode(JITKILN_SPEC_MODE_FOLDED);
    CHECK(run_filter(filter) == 6);
    CHECK(filter.is_folded());
    CHECK(architecture_launched() == "compute_" + newest);
}

TEST_CASE_METHOD(Rig, "an attribute that the driver lacks is unavailable") {
    const Kernel plain = load(plain_source).kernel("plain");
    standin_set("attributes", 10);
    CHECK(plain.attributes().size() == 10);
    const std::string message = "UNSUPPORTED: this driver has no attribute required_cluster_width";
    CHECK_FAILS(plain.attribute(JITKILN_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH), message);
    CHECK_FAILS(plain.set_attribute(JITKILN_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, 2), message);
    standin_set("attributes", 17);
    CHECK(plain.attribute(16) == 0);
    standin_set("attributes", 16);
}

TEST_CASE("code that is too new for the driver is refused with both versions") {
    if (!in_own_process()) {
        return;
    }
    const std::uint32_t toolkit = compiler().toolkit_info().nvrtc_version;
    const std::uint32_t driver = (toolkit / 1000 - 1) * 1000 + 80;
    standin_set("version", static_cast<std::int32_t>(driver));
    const Rig rig;
    CHECK(jitkiln::driver_version() == driver);
    for (const char* target : {"compute_90", "sm_90"}) {
        const Binary binary = program(plain_source).add_target(target).build();
        CHECK_THAT(failure([&] { table_seen(binary.load().kernel("plain")); }),
                   has("UNSUPPORTED") && has(target) && has("CUDA " + version_text(toolkit)) &&
                       has("CUDA " + version_text(driver)));
    }
}

TEST_CASE("with no GPU a named target builds and the rest says why not") {
    if (!in_own_process()) {
        return;
    }
    standin_set_devices("");
    const Binary binary = build(spec_source);
    Family(program(plain_source).add_target("sm_90")).start("each<int>").binary();
    jitkiln::trim();
    CHECK(standin_count("calls") == standin_count("cuDriverGetVersion")); // which starts nothing
    const std::string message = "NO_DEVICE: cannot start the NVIDIA driver: no CUDA-capable device";
    CHECK_FAILS(binary.load(), message);
    CHECK_FAILS(jitkiln::device_count(), message);
    CHECK_FAILS(Stream(), message);
    CHECK_FAILS(program(plain_source).build(), "name a target");

    standin_set_devices("75");
    CHECK(run_filter(binary.load().kernel("filter")) == 3);
}

TEST_CASE("a bundle launches with a driver and no toolkit, and its handles outlive main") {
    const ScopedVariable path("LD_LIBRARY_PATH", build_path("tests/driver/standin"));
    CHECK(run_bundle() == "launched with 0 workers\n");
}

TEST_CASE("a driver that does not load is named") {
    const Scratch folder;
    folder.write("libcuda.so.1", "no library");
    const ScopedVariable path("LD_LIBRARY_PATH", folder.path());
    CHECK_THAT(run_bundle(),
               has("NO_DEVICE: there is no usable NVIDIA driver") && has(folder / "libcuda.so.1"));
}

TEST_CASE_METHOD(Rig, "a destroyed context leaves nothing behind, even if its handle is reused") {
    standin_set("reuse_handles", 1);
    const Module module = load(GENERATE(spec_source, stateful_source));
    const Kernel filter = module.kernel("filter");
    const jitkiln::Symbol table = module.symbol("table");
    table.write_everywhere(Table{5, 6, 7, 8});
    const Growth libraries("libraries");
    for (int round = 0; round < 20; ++round) {
        const OwnContext context(round % 2);
        const std::array streams = {free_stream(), free_stream()};
        for (int i = 0; i < 4; ++i) {
            filter.set_spec("radius", i);
            REQUIRE(run_filter(filter, streams[i % 2]) == i);
            REQUIRE(launched().device == round % 2);
            REQUIRE(seen<Table>("table") == Table{5, 6, 7, 8});
        }
        jitkiln::synchronize();
        table.write(Table{});
    }
    table.write_everywhere(Table{9, 9, 9, 9});
    CHECK(run_filter(filter) == 3);
    CHECK(seen<Table>("table") == Table{9, 9, 9, 9});
    jitkiln::trim();
    CHECK(libraries() == 1); // for the second target
}

TEST_CASE_METHOD(Rig, "after a fault the error says so, and after a reset all works again") {
    const Module module = load(stateful_source);
    const Kernel filter = module.kernel("filter");
    filter.set_spec("radius", 5);
    filter.launch({1, 32, 100000}, nullptr);
    module.symbol("total").write(8);
    standin_fault(primary_context(0), 700);
    const std::string message = "(CUDA_ERROR_ILLEGAL_ADDRESS). A kernel has faulted";
    CHECK_FAILS(run_filter(filter), message);
    CHECK_FAILS(module.symbol("total").read<int>(), message);
    CHECK_FAILS(jitkiln::synchronize(), message);
    CHECK_FAILS(run_filter(load(spec_source).kernel("filter")), message);
    CHECK(run_filter(filter, Stream(1)) == 5);
    {
        const Current current(primary_context(0));
        must(cuDevicePrimaryCtxReset_v2(0));
        CHECK_FAILS(run_filter(filter), "The context was destroyed or its device was reset");
    }
    filter.launch({1, 32, 100000}, nullptr);
    CHECK(seen("radius") == 5);
    CHECK(module.symbol("total").read<int>() == 7);
}

TEST_CASE("a forked child is told why it has no GPU and can still build") {
    if (!in_own_process()) {
        return;
    }
    const Rig rig;
    // PTX needs no build, so the fork finds no thread of jitkiln's under way.
    const std::string ptx =
        ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry k() { ret; }\n";
    const Binary binary = Binary::open(compiler(), ptx.data(), ptx.size());
    Kernel kernel = binary.load().kernel("k");
    kernel.launch({1, 1});
    const Scratch scratch;
    const pid_t child = fork();
    if (child == 0) {
        std::string said = failure([&] { kernel.launch({1, 1}); }) + "\n";
        kernel = {};
        said += failure([&] { jitkiln::trim(); }) + "\n";
        said += failure([&] { build(plain_source); }) + "\n";
        scratch.write("said", said);
        _exit(0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    REQUIRE(status == 0);
    CHECK_THAT(read(scratch / "said"),
               has("NO_DEVICE: CUDA does not work in a child that was forked") &&
                   has("\nno error\nno error\n"));
    kernel.launch({1, 1});
}
