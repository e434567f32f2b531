#pragma once

#include "base/error.hpp"

#include <atomic>
#include <chrono>

namespace kiln {

/// A flag that one thread raises to stop the work of another. Whoever blocks looks at it at least
/// once in each `interval`.
class Cancel {
public:
    static constexpr std::chrono::milliseconds interval{10};

    void request() { requested_.store(true, std::memory_order_release); }
    bool requested() const { return requested_.load(std::memory_order_acquire); }
    void check() const {
        if (requested()) {
            fail(JITKILN_ERROR_CANCELLED, "the build was cancelled");
        }
    }

private:
    std::atomic<bool> requested_{false};
};

} // namespace kiln
