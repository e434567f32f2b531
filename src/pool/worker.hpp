#pragma once

#include "pool/limits.hpp"
#include "pool/process.hpp"

namespace kiln {

/// The host's end of a worker process. One thread at a time uses it.
class Worker {
public:
    /// Throws JITKILN_ERROR_IO.
    explicit Worker(std::string path);

    /// Runs a step, and adds what the worker printed meanwhile to its log. Nothing means that the
    /// worker had died while it was idle. Throws CANCELLED, TIMEOUT, OUT_OF_MEMORY, CRASHED or IO,
    /// after which the worker is of no more use.
    std::optional<Reply> run(const Request& request, const StepLimits& limits,
                             const Notify& notify);

    Process& process() { return process_; }

private:
    class Exchange;

    std::string path_;
    Process process_;
    Descriptor cancelled_; // an eventfd, which wakes the thread that waits for the worker
    bool has_greeted_ = false;
};

} // namespace kiln
