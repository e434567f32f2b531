#pragma once

#include "base/error.hpp"
#include "base/file.hpp"

#include <sys/types.h>

namespace kiln {

/// No worker can be had, for a reason that has nothing to do with the step.
struct SpawnFailure : Error {
    explicit SpawnFailure(std::string reason) : Error(JITKILN_ERROR_IO, std::move(reason)) {}
};

/// The worker that was built or installed with this library. Throws SpawnFailure.
std::string find_worker(const std::string& library_path);

/// A child process in a group of its own, with a socket as its standard input and a pipe as its
/// standard output and error. The host may reap it behind our back, or ignore SIGCHLD.
class Process {
public:
    /// Throws SpawnFailure.
    explicit Process(const std::string& path);
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;
    /// Kills and reaps it, which blocks unless has_ended().
    ~Process();

    pid_t id() const { return id_; }
    int socket() const { return socket_.get(); }
    int output() const { return output_.get(); }

    /// Reaps it if it has. Never blocks.
    bool has_ended();
    /// As from waitpid. Nothing while it runs, or if the host took the status.
    std::optional<int> end_status() const { return status_; }
    void kill();

    /// Its resident memory, without the code that it shares with others. 0 if /proc does not tell.
    std::uint64_t memory() const;

private:
    Descriptor socket_;
    Descriptor output_;
    pid_t id_ = 0;
    bool ended_ = false;
    std::optional<int> status_;
};

} // namespace kiln
