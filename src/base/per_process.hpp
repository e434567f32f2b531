#pragma once

#include <unistd.h>

#include <atomic>
#include <memory>

namespace kiln {

/// A value that each process makes for itself on first use. A forked child leaks its parent's,
/// whose mutexes may be held by threads that the child does not have.
template <class T>
class PerProcess {
public:
    /// Threads that race may each construct a T, of which one is kept.
    T& get() {
        const pid_t self = getpid();
        Owned* current = owned_.load(std::memory_order_acquire);
        if (current == nullptr || current->process != self) {
            auto fresh = std::make_unique<Owned>(self, current);
            if (owned_.compare_exchange_strong(current, fresh.get())) {
                current = fresh.release();
            }
        }
        return current->value;
    }

    /// Not a destructor, so that a global of this type runs nothing at exit.
    void destroy() {
        if (const Owned* current = owned_.load(); current && current->process == getpid()) {
            delete owned_.exchange(nullptr);
        }
    }

private:
    struct Owned {
        Owned(pid_t self, const Owned* parents) : process(self), inherited(parents) {}

        pid_t process;
        const Owned* inherited; // only so that leak checkers can reach it
        T value;
    };

    std::atomic<Owned*> owned_{nullptr};
};

} // namespace kiln
