#pragma once

#include "call.hpp"

namespace binding {

/// Adds Launcher, PreparedLaunch, Allocation and find_stream.
void expose_launches(nb::module_& module);

} // namespace binding
