#pragma once

#include "base/file.hpp"
#include "base/stamp.hpp"

namespace kiln {

/// Lets one process at a time build a key. It is only ever a saving: whoever cannot have it builds
/// without it.
///
/// It is a POSIX record lock, since those die with their process, are not inherited by children,
/// and work on NFS. They do not tell threads apart, and closing any descriptor of the file drops
/// them, so only the leader of a Flight may make one.
class KeyLock {
public:
    using Clock = std::chrono::steady_clock;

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

    /// Never blocks. Call it again only after `busy`.
    State try_acquire();

    /// Shows waiters that the holder is alive. Cheap enough to call very often.
    void beat();

    /// Lets one waiter take over. Otherwise, destroying the lock tells all that it has finished.
    void pass_on();

private:
    std::optional<struct stat> status_if_linked() const;

    std::string path_;
    Clock::duration stall_time_;
    Descriptor file_;
    bool held_ = false;
    bool has_waited_ = false;
    FileTime seen_beat_{};
    Clock::time_point last_beat_ = Clock::now();
};

} // namespace kiln
