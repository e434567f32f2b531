#include "gpu.hpp"

#include "support/tools.hpp"

#if KILN_CATCH_VERSION == 3
#include <catch2/interfaces/catch_interfaces_capture.hpp>
#endif

namespace test {

bool have_gpu(unsigned capability) {
    if (!jitkiln::has_device()) {
        const char* required = std::getenv("JITKILN_REQUIRE_GPU");
        if (required != nullptr && std::string(required) == "1") {
            FAIL("there is no GPU, and JITKILN_REQUIRE_GPU is 1");
        }
        skip("there is no GPU");
        return false;
    }
    if (std::stoul(jitkiln::device_info().architecture.substr(3)) < capability) {
        skip("it needs sm_" + std::to_string(capability));
        return false;
    }
    return true;
}

const jitkiln::Compiler& compiler() {
    static const jitkiln::Compiler shared;
    return shared;
}

jitkiln::Program program(const std::string& source) {
    jitkiln::Program made(compiler());
    made.add_source("test.cu", source);
    return made;
}

jitkiln::Module load(const std::string& source) {
    return program(source).build().load();
}

PrimaryContext::PrimaryContext() {
    CUcontext context = nullptr;
    CU(cuDevicePrimaryCtxRetain, &context, 0);
    CU(cuCtxPushCurrent, context);
}

PrimaryContext::~PrimaryContext() {
    CUcontext context = nullptr;
    CU_FUNCTION(cuCtxPopCurrent)(&context);
}

Graph::Graph(const std::function<void(CUstream)>& work) {
    const PrimaryContext context;
    const jitkiln::Stream stream = non_blocking_stream();
    CUgraph graph = nullptr;
    CU(cuStreamBeginCapture, stream.raw(), CU_STREAM_CAPTURE_MODE_GLOBAL);
    try {
        work(stream.raw());
    } catch (...) {
        CU(cuStreamEndCapture, stream.raw(), &graph);
        CU(cuGraphDestroy, graph);
        throw;
    }
    CU(cuStreamEndCapture, stream.raw(), &graph);
    CU(cuGraphInstantiate, &instance_, graph, 0);
    CU(cuGraphDestroy, graph);
}

Graph::~Graph() {
    CU_FUNCTION(cuGraphExecDestroy)(instance_);
}

void Graph::launch(jitkiln::StreamRef stream) const {
    const PrimaryContext context;
    CU(cuGraphLaunch, instance_, stream.raw());
}

jitkiln::Stream non_blocking_stream() {
    return jitkiln::Stream(jitkiln::current_device, JITKILN_STREAM_NON_BLOCKING);
}

bool is_own_process() {
    return std::getenv("JITKILN_TEST_ALONE") != nullptr;
}

std::optional<std::string> output_of_own_process(std::vector<std::string> command) {
    const ScopedVariable alone("JITKILN_TEST_ALONE", "1");
    command.push_back(build_path("tests/gpu/test-gpu"));
    command.push_back(Catch::getResultCapture().getCurrentTestName());
    const std::optional<Outcome> outcome = try_tool(std::move(command));
    if (!outcome) {
        return std::nullopt;
    }
    return outcome->output + "status " + std::to_string(outcome->status) + "\n";
}

bool in_own_process() {
    if (!is_own_process()) {
        CHECK_THAT(output_of_own_process().value_or(""),
                   has(" 1 passed, 0 failed, 0 skipped\nstatus 0\n"));
    }
    return is_own_process();
}

} // namespace test
