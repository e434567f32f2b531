// A pool over the real worker and toolkit, with a folder to work in and its log at hand.
#pragma once

#include "compile/steps.hpp"
#include "link/step.hpp"
#include "pool/pool.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

#include <future>

namespace test {

inline const std::string saxpy = R"(extern "C" __global__ void saxpy(float a, float* x, float* y) {
    y[threadIdx.x] += a * x[threadIdx.x];
})";

kiln::CompileRequest source(const std::string& text, const std::vector<std::string>& options = {});

template <class Result>
struct Ran {
    Result result;
    kiln::Reads reads;
};

class Rig {
public:
    explicit Rig(const std::string& worker = worker_path(),
                 kiln::Clock::duration idle_time = std::chrono::seconds(10));

    static std::string worker_path() { return build_path("jitkiln-worker"); }

    template <class Step>
    Ran<typename Step::Result> run(const typename Step::Request& request) {
        kiln::Reply reply =
            pool->run({toolkit, directory, kiln::StepCall::of<Step>(request)}, settings);
        return {kiln::decode<typename Step::Result>(reply.result.view()), std::move(reply.reads)};
    }

    /// To PTX, which a test can read.
    Ran<kiln::CompileResult> compile(const std::string& text,
                                     const std::vector<std::string>& options = {});
    std::string ptx(const std::string& text, const std::vector<std::string>& options = {});

    /// Lines that look for a named pipe, at which NVRTC waits until release() is called.
    std::string pause_at(const std::string& name) const;
    std::string hanging_source() const { return pause_at("pipe.h") + saxpy; }
    /// Returns once a compile has reached the pipe, and lets it go on.
    void release(const std::string& name = "pipe.h") const;
    /// Compiles on another thread, with the settings as they are now. JITKILN_OK if it succeeds.
    std::future<kiln::Error> start(const std::string& text);

    /// The messages so far that hold `part`.
    std::vector<std::string> logged(const std::string& part);
    /// The process numbers of the workers started so far.
    std::vector<int> workers();
    /// Waits until that many have been started, and returns the last.
    int await_worker(std::size_t count);

    Scratch folder;
    kiln::Toolkit toolkit = kiln::find_toolkit(std::nullopt);
    std::string directory = folder.path();
    kiln::StepSettings settings;
    std::optional<kiln::Pool> pool;

private:
    std::shared_ptr<kiln::Log> log_ = std::make_shared<kiln::Log>();
    std::vector<std::string> messages_;
};

/// What `body` throws, or an error whose status is JITKILN_OK.
kiln::Error error_of(const std::function<void()>& body);

/// Whether it comes true before a time that only a hang would reach.
bool eventually(const std::function<bool()>& condition);

/// The state letter in /proc, such as 'Z' for a zombie; 0 if there is no such process.
char process_state(int id);

/// Runs `body` in a forked child, and returns its exit status: 0 for true.
int in_child(const std::function<bool()>& body);

} // namespace test
