#pragma once

#include "base/cancel.hpp"
#include "base/file.hpp"
#include "base/stamp.hpp"

#include <thread>

namespace kiln {

/// Lets one process at a time build a key. It is only ever a saving: whoever cannot have it builds
/// without it.
///
/// It is a POSIX record lock, since those die with their process, are not inherited by children,
/// and work on NFS. They do not tell threads apart, and closing any descriptor of the file drops
/// them, so only one thread of a process may have a KeyLock for a path.
class KeyLock {
public:
    enum class State {
        held,        // by this object
        busy,        // another process is building
        finished,    // that process is done, though it may have stored nothing
        stalled,     // that process has shown no sign of life for `stall_time`
        unavailable, // the folder is read-only, or its file system has no locks
    };

    KeyLock(std::string path, Clock::duration stall_time);
    KeyLock(const KeyLock&) = delete;
    KeyLock& operator=(const KeyLock&) = delete;
    ~KeyLock();

    /// Never blocks. While the lock is held, a thread shows waiters that this process is alive.
    State try_acquire();

    /// After `busy`, tries until the answer is another or `deadline` passes. Throws
    /// JITKILN_ERROR_CANCELLED.
    State wait(Clock::time_point deadline, const std::stop_token& stop);

    /// Lets one waiter take over. Otherwise, destroying the lock tells all that it has finished.
    void pass_on();

private:
    std::optional<struct stat> status_if_linked() const;
    void start_heartbeat();

    std::string path_;
    Clock::duration stall_time_;
    Descriptor file_;
    bool held_ = false;
    bool has_waited_ = false;
    FileTime seen_beat_{};
    Clock::time_point last_beat_ = Clock::now();
    std::jthread heartbeat_; // last, so that it ends before the file is closed
};

} // namespace kiln
