#pragma once

#include "base/error.hpp"
#include "base/file.hpp"

#include <sys/types.h>

namespace kiln {

/// Takes over `fd`, and moves it if need be. If the host has closed a standard stream, what it
/// prints must not land in one of our descriptors.
Descriptor above_standard_streams(int fd);

/// Throws JITKILN_ERROR_IO with the reason why no worker can be had, and the ways out.
[[noreturn]] void fail_without_worker(const std::string& reason);

/// The worker that was built or installed with this library. Throws JITKILN_ERROR_IO.
std::string find_worker(const std::string& library_path);

/// A child process in a group of its own, with a socket as its standard input and a pipe as its
/// standard output and error. The host may reap it behind our back, or ignore SIGCHLD.
/// The programs that it starts are in its group, and are killed when it ends or is killed.
class Process {
public:
    /// Throws JITKILN_ERROR_IO.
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
    /// The same, summed over its group.
    std::uint64_t memory_of_group() const;

private:
    Descriptor socket_;
    Descriptor output_;
    pid_t id_ = 0;
    bool ended_ = false;
    std::optional<int> status_;
};

} // namespace kiln
