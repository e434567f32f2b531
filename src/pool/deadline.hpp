#pragma once

#include "pool/pool.hpp"
#include "pool/protocol.hpp"

#include <chrono>

namespace kiln {

using Clock = std::chrono::steady_clock;

inline void check_not_cancelled(const StepSettings& settings) {
    if (settings.should_stop && settings.should_stop()) {
        fail(JITKILN_ERROR_CANCELLED, "the build was cancelled");
    }
}

/// The time that a step has, from now.
class Deadline {
public:
    Deadline(const StepSettings& settings, const Request& request)
        : seconds_(settings.time_limit), request_(request) {}

    void check() const {
        if (std::chrono::duration<double>(Clock::now() - start_).count() > seconds_) {
            fail(JITKILN_ERROR_TIMEOUT,
                 "{} took longer than the time limit of {} seconds; raise the limit if the program "
                 "needs more",
                 describe(request_), seconds_);
        }
    }

private:
    double seconds_;
    const Request& request_;
    Clock::time_point start_ = Clock::now();
};

} // namespace kiln
