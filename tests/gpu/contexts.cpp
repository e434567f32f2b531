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
