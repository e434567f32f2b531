#pragma once

#include "pool/deadline.hpp"
#include "pool/process.hpp"

namespace kiln {

/// The host's end of a worker process. One thread at a time uses it.
class Worker {
public:
    /// Throws SpawnFailure.
    Worker(std::string path, const Toolkit& toolkit);

    /// Runs a step, and adds what the worker printed meanwhile to its log. Nothing means that the
    /// worker had died while it was idle. Throws CANCELLED, TIMEOUT, OUT_OF_MEMORY, CRASHED or
    /// SpawnFailure, after which the worker is of no more use.
    std::optional<Reply> run(const StepSettings& settings, const Request& request);

    /// Two versions of NVRTC do not share a process well, so a worker keeps to one toolkit.
    bool serves(const Toolkit& toolkit) const;
    Process& process() { return process_; }

    /// Notes that it is idle from now on.
    void rest();
    Clock::duration idle_time() const { return Clock::now() - idle_since_; }
    std::uint64_t idle_memory() const { return idle_memory_; }

private:
    class Exchange;

    std::string path_;
    std::string nvrtc_;
    std::string nvjitlink_;
    Process process_;
    bool has_greeted_ = false;
    Clock::time_point idle_since_;
    std::uint64_t idle_memory_ = 0;
};

} // namespace kiln
