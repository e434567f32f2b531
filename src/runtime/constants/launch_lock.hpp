#pragma once

#include <atomic>
#include <cstdint>

namespace kiln {

/// A mutex for the path of a launch, whose unlock is a plain store. std::mutex unlocks with an
/// atomic exchange, and two of those cost 1% of a launch.
class LaunchLock {
public:
    bool try_lock() {
        std::uint32_t expected = free;
        return state_.compare_exchange_strong(expected, held, std::memory_order_acquire);
    }

    void lock() {
        if (!try_lock()) [[unlikely]] {
            wait();
        }
    }

    /// Reads nothing after the store, since the next holder may destroy the lock.
    void unlock() {
        const bool has_waiters = state_.load(std::memory_order_relaxed) == awaited;
        state_.store(free, std::memory_order_release);
        if (has_waiters) [[unlikely]] {
            wake(&state_);
        }
    }

private:
    enum : std::uint32_t { free, held, awaited };

    void wait();
    static void wake(const void* state);

    std::atomic<std::uint32_t> state_{free};
};

} // namespace kiln
