// Work is cancelled through a std::stop_token, which wakes whoever waits with it.
#pragma once

#include "base/error.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>

namespace kiln {

using Clock = std::chrono::steady_clock;

[[noreturn]] inline void fail_cancelled() {
    fail(JITKILN_ERROR_CANCELLED, "the build was cancelled");
}

inline void check_not_cancelled(const std::stop_token& stop) {
    if (stop.stop_requested()) {
        fail_cancelled();
    }
}

/// The moment that many seconds from now. Infinity gives one that never comes.
inline Clock::time_point deadline_after(double seconds) {
    constexpr double thirty_years = 1e9; // much more would overflow the clock
    return Clock::now() + std::chrono::ceil<Clock::duration>(std::chrono::duration<double>(
                              std::clamp(seconds, 0.0, thirty_years)));
}

/// Returns false, and early, if `stop` is requested.
inline bool sleep_for(Clock::duration time, const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
    return !stop.stop_requested();
}

} // namespace kiln
