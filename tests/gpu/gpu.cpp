#include "gpu.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <future>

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

void in_threads(int count, const std::function<void(int)>& work) {
    std::vector<std::future<void>> threads(count);
    for (int i = 0; i < count; ++i) {
        threads[i] = std::async(std::launch::async, work, i);
    }
    for (std::future<void>& thread : threads) {
        thread.get();
    }
}

bool is_own_process() {
    return std::getenv("JITKILN_TEST_ALONE") != nullptr;
}

std::optional<std::string> output_of_own_process(std::vector<std::string> command) {
    const ScopedVariable alone("JITKILN_TEST_ALONE", "1");
    const Scratch scratch;
    const std::string output = scratch / "output";
    command.push_back(build_path("tests/gpu/test-gpu"));
    command.push_back(Catch::getResultCapture().getCurrentTestName());
    std::vector<char*> words(command.size() + 1);
    std::transform(command.begin(), command.end(), words.begin(),
                   [](std::string& word) { return word.data(); });
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, 1, output.c_str(), O_WRONLY | O_CREAT, 0600);
    pid_t child = 0;
    const int error = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) {
        return std::nullopt;
    }
    int status = -1;
    waitpid(child, &status, 0);
    return read(output) + "status " + std::to_string(status) + "\n";
}

bool in_own_process() {
    if (!is_own_process()) {
        CHECK_THAT(output_of_own_process().value_or(""),
                   has(" 1 passed, 0 failed, 0 skipped\nstatus 0\n"));
    }
    return is_own_process();
}

} // namespace test
