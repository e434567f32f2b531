// Thrust and CUB, whose headers mix what kernels use with what the host launches.
#pragma once

#include "compile/plan.hpp"

namespace kiln {

/// A remedy: turns the includes of their host-only headers to others.
bool mend_cccl_includes(Plan& plan, const Messages& errors);

} // namespace kiln
