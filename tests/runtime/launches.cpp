// Modules, symbols and launches on one device: what reaches the driver, and what never does.
#include "rig.hpp"

#include <algorithm>
#include <memory>
#include <numeric>

using namespace test;

namespace {

const std::string shapes_source = R"(
struct Pair { double x; char tag; };
enum class Side : short { left, right };
extern "C" __global__ void mixed(char a, Side side, Pair pair, long long n, double* out) {
    *out = a + int(side) + pair.x + n;
}
__global__ void __launch_bounds__(128) bounded() {}
__global__ void tile(float* out) {
    __shared__ float fixed[1000];
    extern __shared__ float rest[];
    fixed[threadIdx.x] = rest[threadIdx.x];
    __syncthreads();
    *out = fixed[blockIdx.x];
}
)";

struct Pair {
    double x;
    char tag;
};

using Size = std::array<std::uint32_t, 3>;

Size size_of(const std::uint32_t* size) {
    return {size[0], size[1], size[2]};
}

constexpr jitkiln_attribute max_dynamic = JITKILN_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;

} // namespace

TEST_CASE_METHOD(Rig, "a launch reaches the driver with its shape and arguments") {
    const Stream stream;
    const Kernel mixed = load(shapes_source).kernel("mixed");
    const jitkiln::Buffer<double> out(1);
    mixed.launch({{4, 3, 2}, {8, 2}, 512, stream}, 'x', short{1}, Pair{2.5, 't'}, 1LL << 40, out);
    const standin_launch launch = launched();
    CHECK(launch.kernel == std::string("mixed"));
    CHECK(launch.architecture == std::string("sm_90"));
    CHECK(launch.stream == stream.raw());
    CHECK(size_of(launch.grid) == Size{4, 3, 2});
    CHECK(size_of(launch.block) == Size{8, 2, 1});
    CHECK(launch.shared_bytes == 512);
    CHECK(launch.attribute_count == 0);
    CHECK(argument<char>(0) == 'x');
    CHECK(argument<short>(1) == 1);
    CHECK(argument<Pair>(2).tag == 't');
    CHECK(argument<long long>(3) == 1LL << 40);
    CHECK(argument<double*>(4) == out.data());
}

TEST_CASE_METHOD(Rig, "a wrong launch is refused before the driver sees it") {
    const Module module = load(shapes_source);
    const Kernel mixed = module.kernel("mixed");
    const Kernel bounded = module.kernel("bounded");
    const Kernel plain = load(plain_source).kernel("plain");
    const Growth launches("cuLaunchKernelEx");
    CHECK_FAILS(plain.launch({1, 1}, nullptr), "takes 2 arguments, but was given 1");
    CHECK_FAILS(plain.launch({1, 1}, nullptr, 2.0),
                "INVALID_ARGUMENT: kernel 'plain': argument 2 is an 8-byte float, but the "
                "parameter is 'float' (4 bytes)");
    CHECK_FAILS(plain.launch({1, 1}, nullptr, 2), "argument 2");
    CHECK_FAILS(plain.launch({1, 1}, 0LL, 2.0F), "argument 1");
    CHECK_FAILS(mixed.launch({1, 1}, 'x', short{1}, Pair{}, 1.0, nullptr), "argument 4");
    CHECK_FAILS(bounded.launch({0, 1}), "the grid is 0 blocks wide");
    CHECK_FAILS(bounded.launch({1, 0}), "the block is 0 threads wide");
    CHECK_FAILS(bounded.launch({{1, 65536}, 1}), "LIMIT: kernel 'bounded': the grid is 1x65536x1");
    CHECK_FAILS(bounded.launch({1, 129}), "129 threads, but the kernel's launch bounds allow 128");
    CHECK_FAILS(bounded.launch({1, {1, 1, 65}}), "allows at most 1024x1024x64");
    CHECK_FAILS(bounded.launch({1, {65536, 65536}}), "LIMIT"); // the product wraps to 0
    CHECK_FAILS(bounded.launch(Launch::over(UINT64_MAX, 1)), "LIMIT");
    CHECK_FAILS(bounded.launch(Launch(1, 1).program_shared()), "the program does not use");
    CHECK_FAILS(bounded.launch(Launch(3, 1).cluster(2)), "no multiple of the cluster");
    CHECK_FAILS(bounded.launch(Launch(132 * 16 + 1, 128).cooperative()), "holds 2112");
    CHECK(launches() == 0);
}

TEST_CASE_METHOD(Rig, "a launch that passed does not let a wrong one through") {
    const Kernel plain = load(plain_source).kernel("plain");
    const jitkiln::Buffer<int> out(1);
    Launch launch({2, 2, 2}, {2, 2, 2});
    plain.launch(launch, out, 1.0F);
    const Growth launches("cuLaunchKernelEx");
    CHECK_FAILS(plain.launch(launch, jitkiln::Buffer<float>(1), 1.0F),
                "argument 1 is a pointer to float32, but the parameter is 'int*'");
    CHECK_FAILS(plain.launch(launch, std::array{1.0F, 2.0F}, 1.0F), "is an array of 2 float32");
    CHECK_FAILS(plain.launch({{1, 1, 65536}, 1}, out, 1.0F), "the grid is 1x1x65536");
    CHECK_FAILS(plain.launch({1, {32, 33}}, out, 1.0F), "the block is 32x33x1");
    launch.raw().grid[1] = 0;
    CHECK_FAILS(plain.launch(launch, out, 1.0F), "the grid is 0 blocks high");
    launch.raw().grid[2] = 0;
    launch.raw().block[1] = 0;
    CHECK_FAILS(plain.launch(launch, out, 1.0F), "the block is 0 threads high");
    CHECK(launches() == 0);
    launch.raw().block[2] = 0;
    plain.launch(launch, out.address(), jitkiln::AsBytes(0x3fc00000));
    CHECK(argument<float>(1) == 1.5F);
    CHECK(size_of(launched().grid) == Size{2, 1, 1});
}

TEST_CASE_METHOD(Rig, "the grid of a kernel with __block_size__ counts clusters") {
    if (compiler().toolkit_info().nvrtc_version < 13000) {
        skip("__block_size__ needs CUDA 13");
        return;
    }
    const char* const target = GENERATE("sm_90", "compute_90");
    const Kernel kernel = program("__block_size__((128, 1, 1), (2, 1, 1)) __global__ void k() {}")
                              .add_target(target)
                              .build()
                              .load()
                              .kernel("k");
    kernel.launch({3, 128});
    CHECK(launched().grid[0] == 3);
    kernel.launch(Launch::over(1025));
    CHECK(launched().grid[0] == 5);
    CHECK(launched().block[0] == 128);
    CHECK_FAILS(kernel.launch(Launch::over(1025, 1)), "the kernel requires 128x1x1");
}

TEST_CASE_METHOD(Rig, "each kind of launch becomes the driver's attribute") {
    const Kernel kernel = load(shapes_source).kernel("bounded");
    struct Attribute {
        std::int32_t id;
        alignas(8) std::array<std::int32_t, 16> value;
    };
    // More than fit on the stack.
    std::vector<Attribute> unknown(20);
    for (int i = 0; i < 20; ++i) {
        unknown[i] = {100 + i, {i}};
    }
    Launch config({4, 2}, 32);
    config.cooperative().dependent().cluster({2, 2}).priority(-3).attributes(unknown.data(), 20);
    kernel.launch(config);
    const standin_launch launch = launched();
    CHECK(launch.cooperative == 1);
    CHECK(launch.dependent == 1);
    CHECK(launch.priority == -3);
    CHECK(size_of(launch.cluster) == Size{2, 2, 1});
    CHECK(launch.attribute_count == 24);
    std::int32_t last = 0;
    standin_get_attribute(0, 119, &last, sizeof last);
    CHECK(last == 19);

    CHECK(kernel.active_clusters(Launch(8, 128).cluster(4)) == 132 * 16 / 4);
    CHECK_FAILS(kernel.launch(Launch(16, 1).cluster(16)), "non_portable_cluster_size_allowed");
    kernel.set_attribute(JITKILN_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
    kernel.launch(Launch(16, 1).cluster(16));
    CHECK(launched().cluster[0] == 16);
}

TEST_CASE_METHOD(Rig, "a launch over elements covers them with whole blocks and clusters") {
    const Kernel kernel = load(shapes_source).kernel("bounded");
    kernel.launch(Launch::over(1025));
    CHECK(launched().block[0] == 128);
    CHECK(launched().grid[0] == 9);
    kernel.launch(Launch::over(1025, 64).cluster(4));
    CHECK(launched().grid[0] == 20);
    const Growth launches("launches");
    kernel.launch(Launch::over(0));
    Launch square = Launch::over(1024, 8);
    square.raw().block[1] = 8;
    CHECK_FAILS(kernel.launch(square), "lies along x, but its block is 8x8x1");
    CHECK(launches() == 0);
}

TEST_CASE_METHOD(Rig, "no block is picked for a kernel that may depend on it") {
    jitkiln::Program made = program(R"(
        extern __shared__ float rest[];
        __device__ __noinline__ void meet(float* x) { *x = 1; __syncthreads(); }
        __device__ __noinline__ float swap(float x) {
            __shared__ volatile float room[256];
            room[threadIdx.x] = x;
            return room[threadIdx.x ^ 1];
        }
        __global__ void waits(float* x) { *x = __syncthreads_count(x[threadIdx.x] > 0); }
        __global__ void calls_barrier(float* x) { meet(x); }
        __global__ void calls_shared(float* x) { *x = swap(*x); }
        __global__ void dynamic(float* x) { *x = rest[threadIdx.x]; }
        __global__ void __launch_bounds__(768) stated(float* x) { meet(x); }
        __global__ void warps(float* x) { __syncwarp(); printf("%f", __shfl_xor_sync(~0U, *x, 1)); })");
    const std::string option =
        GENERATE("-arch=sm_90", "-arch=compute_90", "-rdc=true", "-dlto", "-G");
    CAPTURE(option);
    // With nothing but the image, as for code from another compiler.
    const std::string image = made.add_option(option).build().target().images().at(0).data;
    const Module module = Binary::open(compiler(), image.data(), image.size()).load();
    const auto block_of = [&](const char* name, const Launch& launch) {
        module.kernel(name).launch(launch, nullptr);
        return launched().block[0];
    };
    const std::string message = ", so its result may depend on the size of a block; give the block";
    const Launch over = Launch::over(4096);
    CHECK_FAILS(block_of("waits", over), "it uses a barrier" + message);
    CHECK_FAILS(block_of("calls_barrier", over), "it uses a barrier" + message);
    CHECK_FAILS(block_of("dynamic", Launch(over).shared_bytes(1024)), "shared memory" + message);
    if (option != "-arch=compute_90") { // the stand-in does not compile PTX, as a driver does
        CHECK_FAILS(block_of("calls_shared", over), "shared memory" + message);
    }
    CHECK(block_of("waits", Launch::over(4096, 256)) == 256);
    CHECK(block_of("stated", over) == 768);
    CHECK(block_of("warps", over) == module.kernel("warps").best_block_size().block_size);
}

TEST_CASE_METHOD(Rig, "a launch opts in to shared memory once, and never past the user's limit",
                 "[threads]") {
    const Module module = load(shapes_source);
    const Kernel tile = module.kernel("tile");
    const Growth opt_ins("cuKernelSetAttribute");
    tile.launch({1, 32, 48 * 1024 - 4000}, nullptr);
    CHECK(opt_ins() == 0);
    in_threads(4, [&](int i) { module.kernel("tile").launch({1, 32, 50000U + i}, nullptr); });
    tile.launch(Launch(1, 32).all_shared(), nullptr);
    CHECK(launched().shared_bytes == 228448);
    CHECK(opt_ins() == 1);
    CHECK_FAILS(tile.launch({1, 32, 228449}, nullptr),
                "LIMIT: kernel 'tile' asks for 228449 bytes of dynamic shared memory; Stand-in "
                "sm_90 allows 228448 (232448 less 4000 static)");
    // Two blocks share 228 KiB, and each has 1 KiB reserved.
    CHECK(tile.max_shared_bytes_for(32, 2) == 228 * 1024 / 2 - 1024 - 4000);

    tile.set_attribute(max_dynamic, 60000);
    CHECK_FAILS(tile.launch({1, 32, 60001}, nullptr), "was set to 60000");
    const OwnContext other;
    CHECK_FAILS(tile.launch({1, 32, 60001}, nullptr), "was set to 60000");
    tile.launch(Launch(1, 32).all_shared(), nullptr);
    CHECK(launched().shared_bytes == 60000);
}

TEST_CASE_METHOD(Rig, "fixed attributes are remembered, and changed ones read back") {
    const Module module = load(shapes_source);
    const Kernel tile = module.kernel("tile");
    CHECK(tile.attributes().size() == 16);
    const Growth reads("cuFuncGetAttribute");
    CHECK(tile.attribute(JITKILN_ATTRIBUTE_SHARED_SIZE_BYTES) == 4000);
    CHECK(tile.attribute(JITKILN_ATTRIBUTE_BINARY_VERSION) == 90);
    CHECK(reads() == 0);
    constexpr jitkiln_attribute carveout = JITKILN_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT;
    tile.set_attribute(carveout, 25);
    CHECK_FAILS(tile.set_attribute(carveout, 101), "CUDA: cannot set attribute preferred_shared");
    CHECK(module.kernel("tile").attribute(carveout) == 25);
    CHECK(module.kernel("bounded").attribute(carveout) == -1);
    CHECK_FAILS(tile.set_attribute(JITKILN_ATTRIBUTE_NUM_REGS, 8), "read-only");
}

TEST_CASE_METHOD(Rig, "the kernels of a module see what is written to its symbols") {
    const Module module = program(plain_source).add_name("each<char>").build().load();
    const jitkiln::Symbol table = module.symbol("&ns::table");
    CHECK(table.read<Table>() == Table{1, 2, 3, 4});
    table.write(Table{5, 6, 7, 8});
    const Stream stream = free_stream();
    const int nine = 9;
    table.write_async(8, &nine, 4, stream);
    module.kernel("plain").launch({1, 1, 0, stream}, nullptr, 1.0F);
    CHECK(seen<Table>("ns::table") == Table{5, 6, 9, 8});
    module.kernel("each<char>").launch({1, 1, 0, stream}, nullptr);
    CHECK(seen<Table>("ns::table") == Table{5, 6, 9, 8});
    stream.synchronize();

    CHECK_FAILS(table.write(13, &nine, 4), "has 16 bytes, so 4 bytes at offset 13 do not fit");
    CHECK_FAILS(table.write(SIZE_MAX, &nine, 4), "do not fit");
    CHECK_FAILS(module.symbol("ns::tabel"), "ns::table");
    Table read{};
    REQUIRE(jitkiln_memory_read(table.address().value, &read, sizeof read, nullptr) == JITKILN_OK);
    CHECK(read == Table{5, 6, 9, 8});
}

TEST_CASE_METHOD(Rig, "a family builds each instance once, and its constants reach them all",
                 "[threads]") {
    const jitkiln::Compiler own = jitkiln::Compiler().set_cache_mode(JITKILN_CACHE_OFF);
    const Family family(program(plain_source, own));
    const Growth libraries("libraries");
    family.launch("each<int>", {1, 1}, nullptr);
    family.write_constant("ns::table", Table{5, 6, 7, 8});
    const int nine = 9;
    family.write_constant("ns::table", 4, &nine, 4);
    const std::uint64_t compiles = own.counters().compiles;
    family.launch("each< int >", {1, 1}, nullptr);
    CHECK(seen<Table>("ns::table") == Table{5, 9, 7, 8});
    CHECK(own.counters().compiles == compiles);
    family.launch("each<decltype(0)>", {1, 1}, nullptr); // which only the compiler can tell
    CHECK(libraries() == 1);

    std::array<Table, 4> tables{};
    in_threads(4, [&](int i) {
        family.launch(i % 2 == 0 ? "each<float>" : "each<short>", {1, 1}, nullptr);
        tables[i] = seen<Table>("ns::table");
    });
    CHECK(std::count(tables.begin(), tables.end(), Table{5, 9, 7, 8}) == 4);
    jitkiln::trim();
    CHECK(libraries() == 3);
    const Stream stream;
    Graph(stream, [&] { family.launch("each<bool>", {1, 1, 0, stream}, nullptr); }).replay(stream);
    CHECK(seen<Table>("ns::table") == Table{5, 9, 7, 8});
    CHECK_FAILS(family.launch("each<void>", {1, 1}, nullptr), "COMPILE");
    CHECK_FAILS(family.write_constant("ns::tabel", nine), "NOT_FOUND");
}

TEST_CASE_METHOD(Rig, "memory is written, copied and read on either device") {
    jitkiln::Buffer<int> first(std::vector{1, 2, 3}, 0);
    jitkiln::Buffer<int> second(3, 1);
    second.copy_from(first);
    CHECK(second.read() == std::vector{1, 2, 3});
    const Stream one(0);
    const Stream other(1);
    CHECK(other.device() == 1);
    const int nine = 9;
    first.write_async(1, &nine, 1, one);
    other.wait(one);
    second.copy_from_async(first, other);
    other.synchronize();
    CHECK(second.read() == std::vector{1, 9, 3});
    CHECK_FAILS(jitkiln::Buffer<char>(1ULL << 40U, 1),
                "OUT_OF_MEMORY: cannot allocate 1099511627776 bytes on Stand-in sm_75");
    CHECK_FAILS(Stream(2), "there is no device 2");
}

TEST_CASE_METHOD(Rig, "releasing calls no driver function, and the next load or trim unloads") {
    const Binary binary = build(spec_source);
    const Growth libraries("libraries");
    Kernel filter = binary.load().kernel("filter");
    run_filter(filter);
    const Growth calls("calls");
    filter = {};
    CHECK(calls() == 0);
    Module next = binary.load();
    CHECK(libraries() == 1);
    next = {};
    CHECK(libraries() == 1);
    jitkiln::trim();
    CHECK(libraries() == 0);
}

TEST_CASE_METHOD(Rig, "a graph keeps its module, and unloading spoils no capture") {
    const Binary binary = build(plain_source);
    const Stream stream = free_stream();
    const Growth libraries("libraries");
    {
        const Graph graph(stream, [&] {
            binary.load().kernel("plain").launch({1, 1, 0, stream}, nullptr, 2.0F);
            binary.load();
            jitkiln::trim();
        });
        jitkiln::trim();
        CHECK(libraries() == 1);
        graph.replay(stream);
        CHECK(launched().replayed == 1);
        CHECK(argument<float>(1) == 2.0F);
    }
    jitkiln::trim();
    CHECK(libraries() == 0);
}

TEST_CASE_METHOD(Rig, "handles are released in any order, and the rest go on working") {
    std::array<int, 5> order{};
    std::iota(order.begin(), order.end(), 0);
    const std::string bundle = build(spec_source).bundle();
    do {
        auto owner = std::make_unique<jitkiln::Compiler>();
        Binary binary = Binary::open(*owner, bundle.data(), bundle.size());
        Module module = binary.load();
        Kernel filter = module.kernel("filter");
        jitkiln::Symbol table = module.symbol("table");
        const std::array<std::function<void()>, 5> releases = {
            [&] { owner.reset(); }, [&] { binary = {}; }, [&] { module = {}; },
            [&] { filter = {}; }, [&] { table = {}; }};
        for (const int which : order) {
            releases[which]();
            jitkiln::trim();
            REQUIRE((!filter || run_filter(filter) == 3));
            REQUIRE((!table || table.read<Table>() == Table{1, 2, 3, 4}));
            REQUIRE((!module || module.kernel("filter").info().name == "filter"));
        }
    } while (std::next_permutation(order.begin(), order.end()));
}

TEST_CASE_METHOD(Rig, "the thread's context is left as it was found") {
    const Binary binary = build(spec_source);
    const auto use_everything = [&] {
        void* const before = current_context();
        const Stream stream(1);
        const Module module = binary.load();
        const Kernel filter = module.kernel("filter");
        run_filter(filter);
        run_filter(filter, stream);
        CHECK_FAILS(filter.launch({1, 4096}, nullptr), "LIMIT");
        filter.best_block_size(0, 1);
        stream.synchronize();
        module.symbol("table").write_everywhere(Table{});
        jitkiln::Buffer<int>(std::vector{1}, 1).read();
        CHECK(current_context() == before);
    };
    use_everything();
    const OwnContext own;
    use_everything();
    CHECK(standin_count("context_depth") == 1);
}
