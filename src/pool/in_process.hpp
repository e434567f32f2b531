#pragma once

#include "pool/limits.hpp"

namespace kiln {

/// Runs a step on a new thread of this process. It throws on cancel or timeout, and the step then
/// runs to its end unobserved.
Reply run_in_process(const Request& request, const StepLimits& limits);

} // namespace kiln
