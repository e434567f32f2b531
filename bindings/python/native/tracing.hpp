// A framework that traces a function runs it once, and keeps only its own operations. A launch in
// there would be missing from every later call.
#pragma once

#include "call.hpp"

namespace binding {

/// Raises if PyTorch or JAX is tracing on this thread. `label` names the kernel.
void refuse_tracing(const std::string& label);

} // namespace binding
