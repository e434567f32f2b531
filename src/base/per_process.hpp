// How jitkiln survives a fork. The child has none of its parent's threads, so it must not touch
// their mutexes or wait for their work. It leaks all such state, and makes its own.
#pragma once

#include <unistd.h>

#include <atomic>
#include <memory>

namespace kiln {

/// Remembers which process made it.
class CreatingProcess {
public:
    bool is_this_one() const { return id_ == getpid(); }

private:
    pid_t id_ = getpid();
};

/// A value that each process makes for itself on first use. References to a parent's stay valid.
template <class T>
class PerProcess {
public:
    PerProcess() = default;
    PerProcess(const PerProcess&) = delete;
    PerProcess& operator=(const PerProcess&) = delete;
    ~PerProcess() {
        if (const Owned* current = owned_.load(); current && current->process.is_this_one()) {
            delete current;
        }
    }

    /// Threads that race may each construct a T, of which one is kept.
    T& get() { return get(owned_); }

    /// The one T of the whole process. It is never destroyed, so nothing runs at exit.
    static T& global() {
        static constinit std::atomic<Owned*> owned{nullptr};
        return get(owned);
    }

private:
    struct Owned {
        explicit Owned(const Owned* parents) : inherited(parents) {}

        CreatingProcess process;
        const Owned* inherited; // only so that leak checkers can reach it
        T value;
    };

    static T& get(std::atomic<Owned*>& owned) {
        Owned* current = owned.load(std::memory_order_acquire);
        if (current == nullptr || !current->process.is_this_one()) {
            auto fresh = std::make_unique<Owned>(current);
            if (owned.compare_exchange_strong(current, fresh.get())) {
                current = fresh.release();
            }
        }
        return current->value;
    }

    std::atomic<Owned*> owned_{nullptr};
};

} // namespace kiln
