// The types of kernels and variables, from PTX that was compiled with -G. This is pure.
#pragma once

#include "types/source_types.hpp"

namespace kiln {

/// Throws JITKILN_ERROR_BAD_IMAGE.
SourceTypes read_debug_types(std::string_view ptx);

} // namespace kiln
