#pragma once

#include "pool/pool.hpp"
#include "pool/protocol.hpp"

namespace kiln {

/// Runs a step on a new thread of this process. It throws on cancel or timeout, and the step then
/// runs to its end unobserved.
Reply run_in_process(const StepSettings& settings, const Request& request);

} // namespace kiln
