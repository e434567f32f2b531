#include "rig.hpp"

#include "support/scratch.hpp"
#include "support/tools.hpp"

#include <filesystem>

#if KILN_CATCH_VERSION == 3
#include <catch2/interfaces/catch_interfaces_capture.hpp>
#endif

namespace test {

const std::string plain_source = R"(
namespace ns { __constant__ int table[4] = {1, 2, 3, 4}; }
__global__ void plain(int* out, float scale) { *out = ns::table[threadIdx.x % 4] * scale; }
template <class T> __global__ void each(T* out) { *out = ns::table[threadIdx.x % 4]; }
)";

const std::string spec_source = R"(
JITKILN_SPEC(int, radius, 3);
JITKILN_SPEC(int, gain, 10);
__constant__ int table[4] = {1, 2, 3, 4};
__global__ void filter(int* out) { *out = table[threadIdx.x % 4] * gain + radius; }
)";

const std::string stateful_source = spec_source + R"(
__device__ int total = 7;
__global__ void add() { total += radius; }
)";

std::map<std::string, std::int64_t> balance() {
    jitkiln_trim(nullptr);
    std::map<std::string, std::int64_t> counts;
    for (const char* name : {"complaints", "streams", "events", "allocations", "libraries",
                             "graphs", "user_objects", "context_depth", "capture_mode"}) {
        counts[name] = standin_count(name);
    }
    return counts;
}

Rig::Rig() : before_(balance()) {
    static_cast<void>(jitkiln::device_count()); // starts the driver
}

Rig::~Rig() {
    standin_fail(nullptr, 0, 0);
    standin_set("reuse_handles", 0);
    if (std::uncaught_exceptions() > 0) {
        return;
    }
    for (const auto& [name, count] : balance()) {
        INFO(name << "; the last complaint was: " << standin_get_complaint());
        CHECK(count == before_[name]);
    }
}

const jitkiln::Compiler& compiler() {
    static const jitkiln::Compiler shared;
    return shared;
}

jitkiln::Program program(const std::string& source, const jitkiln::Compiler& owner) {
    jitkiln::Program made(owner);
    made.add_source("test.cu", source);
    return made;
}

Binary build(const std::string& source) {
    return program(source).add_target("sm_90").add_target("sm_75").build();
}

Module load(const std::string& source) {
    return build(source).load();
}

std::string failure(const std::function<void()>& call) {
    try {
        call();
    } catch (const jitkiln::Error& error) {
        const std::string_view prefix = "JITKILN_ERROR_";
        return std::string(error.status_name()).substr(prefix.size()) + ": " + error.what();
    }
    return "no error";
}

void must(int result) {
    if (result != 0) {
        throw std::runtime_error("the stand-in gave " + std::to_string(result) +
                                 "; its last complaint was: " + standin_get_complaint());
    }
}

standin_launch launched(std::uint64_t number) {
    standin_launch launch{};
    must(standin_get_launch(number, &launch) == 1 ? 0 : -1);
    return launch;
}

std::string launched_image(std::uint64_t number) {
    std::string image(standin_get_image(number, nullptr, 0), '\0');
    standin_get_image(number, image.data(), image.size());
    return image;
}

int run_filter(const Kernel& filter, StreamRef stream) {
    filter.launch({1, 32, 0, stream}, nullptr);
    return seen("radius");
}

Stream free_stream(int device) {
    return Stream(device, JITKILN_STREAM_NON_BLOCKING);
}

void* current_context() {
    void* context = nullptr;
    must(cuCtxGetCurrent(&context));
    return context;
}

void* primary_context(int device) {
    void* context = nullptr;
    must(cuDevicePrimaryCtxRetain(&context, device));
    return context;
}

namespace {

// jitkiln calls these functions too, so a failure that was planned for it can fall on ours.
template <class Call>
void must_at_last(Call call) {
    const Growth failures("failures");
    const int result = call();
    must(failures() > 0 ? call() : result);
}

} // namespace

Graph::Graph(StreamRef stream, const std::function<void()>& work) {
    void* graph = nullptr;
    must(cuStreamBeginCapture_v2(stream.raw(), 0));
    try {
        work();
    } catch (...) {
        if (cuStreamEndCapture(stream.raw(), &graph) == 0) {
            cuGraphDestroy(graph);
        }
        throw;
    }
    must(cuStreamEndCapture(stream.raw(), &graph));
    must_at_last([&] { return cuGraphInstantiateWithFlags(&instance_, graph, 0); });
    cuGraphDestroy(graph);
}

void Graph::replay(StreamRef stream) const {
    must_at_last([&] { return cuGraphLaunch(instance_, stream.raw()); });
}

bool in_own_process() {
    constexpr const char* marker = "JITKILN_TEST_ALONE";
    if (std::getenv(marker) != nullptr) {
        return true;
    }
    const ScopedVariable alone(marker, "1");
    CHECK_THAT(run_tool({std::filesystem::read_symlink("/proc/self/exe"),
                         Catch::getResultCapture().getCurrentTestName()}),
               has(" 1 passed, 0 failed, 0 skipped"));
    return false;
}

} // namespace test
