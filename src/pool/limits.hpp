#pragma once

#include "base/cancel.hpp"
#include "pool/protocol.hpp"

namespace kiln {

/// What ends a step early.
struct StepLimits {
    double seconds = 600;     // from when a worker takes the step; may be infinite
    std::uint64_t memory = 0; // for the worker and the programs that it starts; 0 is none
    std::stop_token stop{};
};

[[noreturn]] inline void fail_timed_out(const StepCall& call, const StepLimits& limits) {
    fail(JITKILN_ERROR_TIMEOUT,
         "{} took longer than the time limit of {} seconds; raise the limit if the program needs "
         "more",
         call.description, limits.seconds);
}

} // namespace kiln
