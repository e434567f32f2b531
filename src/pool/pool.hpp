#pragma once

#include "base/cancel.hpp"
#include "base/log.hpp"
#include "base/reads.hpp"
#include "compile/compile.hpp"
#include "link/link.hpp"

#include <chrono>
#include <functional>
#include <memory>

namespace kiln {

/// How to run one step.
struct StepSettings {
    Toolkit toolkit;
    std::string directory;   // the working directory of the step
    double time_limit = 600; // in seconds, from when a worker takes the step; may be infinite
    std::uint64_t memory_limit = 0; // 0 is none
    std::uint32_t worker_count = 0; // 0 goes by the cores and memory that this process may use
    bool in_process = false;
    /// Asked at least once in each Cancel::interval. True ends the step as cancelled.
    std::function<bool()> should_stop;
};

template <class Result>
struct Step {
    Result result;
    Reads reads;
};

/// Only tests change these.
struct PoolTuning {
    /// After this long without a step a worker ends.
    std::chrono::milliseconds idle = std::chrono::seconds(10);
};

/// Runs steps in worker processes, which it starts on demand. Thread-safe. Each call blocks until
/// its step ends, and throws the step's error, or CRASHED, TIMEOUT, OUT_OF_MEMORY or CANCELLED.
class Pool {
public:
    /// An empty `worker_path` means the worker that was installed with this library.
    explicit Pool(std::shared_ptr<Log> log, std::string worker_path = {}, PoolTuning tuning = {});
    Pool(const Pool&) = delete;
    Pool& operator=(const Pool&) = delete;
    /// Ends the workers. In a forked child it leaves them to the parent.
    ~Pool();

    Step<CompileResult> compile(const StepSettings& settings, const CompileRequest& request);
    Step<LinkResult> link(const StepSettings& settings, const LinkRequest& request);
    ToolkitFacts examine_toolkit(const StepSettings& settings);

    std::uint64_t workers_started() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace kiln
