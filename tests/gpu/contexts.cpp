#include "gpu.hpp"

using namespace jitkiln;
using test::has;

namespace {

const char* const contexts_source = R"(
    JITKILN_SPEC(int, step, 0);
    __constant__ int base = 1;
    __global__ void get(int* out) { *out = base + step; })";

CUcontext current() {
    CUcontext context = nullptr;
    CU(cuCtxGetCurrent, &context);
    return context;
}

/// A context that is current while it lives.
struct NewContext {
    NewContext() {
        using Create = CUresult (*)(CUcontext*, unsigned, CUdevice);
        const auto create = test::find_function("libcuda.so.1", "cuCtxCreate_v2");
        test::must_succeed(reinterpret_cast<Create>(create)(&handle, 0, 0), "cuCtxCreate");
    }
    ~NewContext() { CU_FUNCTION(cuCtxDestroy)(handle); }

    CUcontext handle = nullptr;
};

/// A green context on some of device 0's multiprocessors, which is current while it lives.
struct GreenContext {
    GreenContext() {
        CUdevResource all{};
        CUdevResource part{};
        CUdevResourceDesc description = nullptr;
        unsigned groups = 1;
        CUcontext context = nullptr;
        CU(cuDeviceGetDevResource, 0, &all, CU_DEV_RESOURCE_TYPE_SM);
        CU(cuDevSmResourceSplitByCount, &part, &groups, &all, nullptr, 0, 8);
        multiprocessors = part.sm.smCount;
        CU(cuDevResourceGenerateDesc, &description, &part, 1);
        CU(cuGreenCtxCreate, &handle, description, 0, CU_GREEN_CTX_DEFAULT_STREAM);
        CU(cuCtxFromGreenCtx, &context, handle);
        CU(cuCtxPushCurrent, context);
    }
    ~GreenContext() {
        CUcontext context = nullptr;
        CU_FUNCTION(cuCtxPopCurrent)(&context);
        CU_FUNCTION(cuGreenCtxDestroy)(handle);
    }

    CUgreenCtx handle = nullptr;
    unsigned multiprocessors = 0;
};

int result(const Kernel& get, StreamRef stream = {}) {
    const Buffer<int> out(1);
    get.launch({1, 1, 0, stream}, out);
    stream.synchronize();
    return out.read()[0];
}

} // namespace

TEST_CASE("a thread with no context is left with none") {
    NEEDS_GPU();
    REQUIRE(current() == nullptr);
    const Kernel get = test::load(contexts_source).kernel("get");
    CHECK(result(get) == 1);
    CHECK(result(get, CU_STREAM_PER_THREAD) == 1);
    CHECK(current() == nullptr);
}

TEST_CASE("symbols are per context, and a launch goes to its stream's") {
    NEEDS_GPU();
    const Module module = test::load(contexts_source);
    const Kernel get = module.kernel("get");
    const Symbol base = module.symbol("base");
    const Stream primary_stream;
    const Buffer<int> primary_out(1);
    base.write(10);

    const NewContext other;
    CHECK(result(get) == 1);
    base.write(20);
    get.set_spec("step", 3);
    CHECK(result(get) == 23);
    get.launch({1, 1, 0, primary_stream}, primary_out);
    CHECK(primary_out.read()[0] == 13);
    CHECK(current() == other.handle);

    base.write_everywhere(50);
    get.launch({1, 1, 0, primary_stream}, primary_out);
    CHECK(primary_out.read()[0] == 53);
    CHECK(result(get) == 53);
    const NewContext later;
    CHECK(result(get) == 53);
}

TEST_CASE("a green context shares the primary's variables, and each launch sees its own values") {
    NEEDS_GPU();
    const Stream usual;
    const Module module = test::load(contexts_source + std::string(GENERATE("", R"(
        __device__ int state;
        __global__ void use() { ++state; })")));
    const Kernel get = module.kernel("get");
    const Kernel other = get.clone();
    other.set_spec("step", 20);
    for (int base = 100; base <= 200; base += 100) {
        {
            const GreenContext green;
            const Stream stream;
            module.symbol("base").write(base);
            for (int round = 0; round < 2; ++round) {
                CHECK(result(other, stream) == base + 20);
                CHECK(result(get, usual) == base);
                CHECK(result(other) == base + 20);
                CHECK(result(get) == base);
            }
        }
        CHECK(result(other) == base + 20);
    }
}

TEST_CASE("a read with no stream waits for a launch in a green context") {
    NEEDS_GPU();
    const Module module = test::load(R"(
        __device__ int last;
        __global__ void slow(int* out, int value) {
            for (const long long start = clock64(); clock64() - start < 20000000;) {}
            last = *out = value;
        })");
    const Kernel slow = module.kernel("slow");
    const Buffer<int> out(std::vector{0});
    const GreenContext green;
    const Stream blocking;
    int value = 0;
    for (const StreamRef stream : {StreamRef(), StreamRef(blocking), StreamRef()}) {
        slow.launch({1, 1, 0, stream}, out, ++value);
        CHECK(out.read()[0] == value);
        slow.launch({1, 1, 0, stream}, out, ++value);
        const test::PrimaryContext primary;
        CHECK(module.symbol("last").read<int>() == value);
    }
}

TEST_CASE("a green context's own stream works, with that context's multiprocessors") {
    NEEDS_GPU();
    const Kernel get = test::load(contexts_source).kernel("get");
    const BestBlockSize whole = get.best_block_size();
    const unsigned each = get.active_blocks(whole.block_size);
    const Buffer<int> out(std::vector{0});
    const GreenContext green;
    const unsigned most = each * green.multiprocessors;
    CHECK(most < whole.grid_size);
    CHECK(get.best_block_size().grid_size == most);
    CUstream stream = nullptr;
    CU(cuGreenCtxStreamCreate, &stream, green.handle, CU_STREAM_NON_BLOCKING, 0);
    {
        const test::PrimaryContext primary;
        CHECK(result(get, stream) == 1);
        get.launch(Launch(most, whole.block_size, 0, stream).cooperative(), out);
        StreamRef(stream).synchronize();
        CHECK(out.read()[0] == 1);
        CHECK_THROWS_WITH(
            get.launch(Launch(most + 1, whole.block_size, 0, stream).cooperative(), out),
            has("its green context") && has("holds " + std::to_string(most)));
    }
    CU(cuStreamDestroy, stream);
}

TEST_CASE("a buffer and a stream know whether their context is still there") {
    NEEDS_GPU();
    if (!test::in_own_process()) {
        return;
    }
    const Kernel get = test::load(contexts_source).kernel("get");
    for (const bool is_primary : {true, false}) {
        std::optional<NewContext> own;
        if (!is_primary) {
            own.emplace();
        }
        std::optional<Buffer<int>> old_buffer(std::vector{5});
        std::optional<Stream> old_stream(std::in_place);
        int seen = 0;
        test::in_threads(1, [&](int) { // which has no current context
            old_stream->synchronize();
            seen = old_buffer->read()[0];
        });
        CHECK(seen == 5);
        if (is_primary) {
            CU(cuDevicePrimaryCtxReset, 0);
        } else {
            own.emplace();
        }
        CHECK_THROWS_WITH(old_stream->synchronize(), has("the stream ended"));
        const Buffer<int> buffer(std::vector{6});
        const Stream stream;
        CHECK_THROWS_WITH(old_buffer->read(), has("the memory ended"));
        CHECK_THROWS_WITH(get.launch({1, 1}, *old_buffer), has("argument 1 ended"));
        CHECK_THROWS_WITH(get.launch({1, 1, 0, *old_stream}, buffer), has("the stream ended"));
        old_buffer.reset();
        old_stream.reset();
        CHECK(buffer.read()[0] == 6);
        CHECK(result(get, stream) == 1);
    }
}

TEST_CASE("setting the thread's device makes its primary context current") {
    NEEDS_GPU();
    CUcontext primary = nullptr;
    {
        const test::PrimaryContext context;
        primary = current();
    }
    CUcontext set = nullptr;
    test::in_threads(1, [&](int) {
        set_device(0);
        set = current();
    });
    CHECK(set == primary);
}

TEST_CASE("many short-lived streams each see their own values") {
    NEEDS_GPU();
    const Kernel get = test::load(contexts_source).kernel("get");
    constexpr int count = 200;
    const Buffer<int> out(count);
    std::vector<int> expected;
    for (int i = 0; i < count; ++i) {
        const Stream stream = test::non_blocking_stream();
        get.set_spec("step", i);
        get.launch({1, 1, 0, stream}, out.data() + i);
        expected.push_back(1 + i);
    }
    synchronize();
    CHECK(out.read() == expected);
}

TEST_CASE("a module's first launch can be captured on a blocking stream of any context") {
    NEEDS_GPU();
    const test::PrimaryContext context;
    std::optional<NewContext> own;
    std::optional<GreenContext> green;
    if (const int kind = GENERATE(0, 1, 2); kind == 1) {
        own.emplace();
    } else if (kind == 2) {
        green.emplace();
    }
    const Kernel get = test::load(contexts_source).kernel("get");
    const Buffer<int> out(std::vector{0});
    const Stream stream;
    CUgraph graph = nullptr;
    CUgraphExec instance = nullptr;
    CU(cuStreamBeginCapture, stream.raw(), CU_STREAM_CAPTURE_MODE_GLOBAL);
    CHECK_NOTHROW(get.launch({1, 1, 0, stream}, out));
    CU(cuStreamEndCapture, stream.raw(), &graph);
    CU(cuGraphInstantiate, &instance, graph, 0);
    CU(cuGraphLaunch, instance, stream.raw());
    stream.synchronize();
    CHECK(out.read()[0] == 1);
    CU(cuGraphExecDestroy, instance);
    CU(cuGraphDestroy, graph);
}

TEST_CASE("a destroyed context leaves no stale handle") {
    NEEDS_GPU();
    const Module module = test::load(contexts_source + std::string("__device__ int state;"));
    const Kernel get = module.kernel("get");
    for (int round = 0; round < 3; ++round) {
        const NewContext context;
        module.symbol("base").write_everywhere(round);
        get.set_spec("step", 10 * round);
        CHECK(result(get, Stream()) == 11 * round);
        trim();
    }
}

TEST_CASE("a module works again after the device is reset") {
    NEEDS_GPU();
    if (!test::in_own_process()) {
        return;
    }
    const Module module = test::load(contexts_source);
    const Kernel get = module.kernel("get");
    const Kernel plain = test::load("__global__ void get(int* out) { *out = 4; }").kernel("get");
    get.set_spec("step", 100);
    module.symbol("base").write(5);
    CHECK(result(get) == 105);
    CHECK(result(plain) == 4);
    CU(cuDevicePrimaryCtxReset, 0);
    CHECK(result(get) == 101);
    CHECK(result(plain, Stream()) == 4);
}

TEST_CASE("memory and streams from the CUDA runtime work") {
    NEEDS_GPU();
    if (!test::in_own_process()) {
        return;
    }
    const ToolkitInfo toolkit = test::compiler().toolkit_info();
    const std::string runtime = toolkit.nvrtc_path.substr(0, toolkit.nvrtc_path.rfind('/')) +
                                "/libcudart.so." + std::to_string(toolkit.nvrtc_version / 1000);
    const auto call = [&](const char* name, auto... arguments) {
        const auto function = test::find_function(runtime, name);
        test::must_succeed(
            reinterpret_cast<int (*)(decltype(arguments)...)>(function)(arguments...), name);
    };
    const Kernel get = test::load(contexts_source).kernel("get");
    for (int round = 0; round < 2; ++round) {
        int* out = nullptr;
        CUstream stream = nullptr;
        int value = 0;
        call("cudaMalloc", &out, sizeof value);
        call("cudaStreamCreate", &stream);
        get.launch({1, 1, 0, stream}, Specs().set("step", round), out);
        call("cudaMemcpy", &value, out, sizeof value, 2 /* device to host */);
        CHECK(value == 1 + round);
        call("cudaDeviceReset");
    }
}
