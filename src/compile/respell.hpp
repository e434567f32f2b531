// Code that nvcc accepts, and that NVRTC accepts only when it is spelt another way.
#pragma once

#include "compile/sources.hpp"

namespace kiln {

/// Says whether it has changed anything.
bool respell(const Messages& errors, Sources& sources);

} // namespace kiln
