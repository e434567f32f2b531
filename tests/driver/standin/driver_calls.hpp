// The driver's functions that jitkiln calls, as the stand-in exports them.
#pragma once

#include "driver/standin/standin.h"
#include "toolkit/driver_api.hpp"

namespace kiln::cu {
#define STANDIN_DECLARE(name, theirs, ...) extern "C" Result theirs(__VA_ARGS__);
KILN_DRIVER_FUNCTIONS(STANDIN_DECLARE)
#undef STANDIN_DECLARE
} // namespace kiln::cu
