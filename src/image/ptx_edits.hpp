// Changes to PTX that no compiler can be asked for. These functions are pure.
#pragma once

#include "image/initial_values.hpp"

namespace kiln {

/// PTX, as nvJitLink wrote it, in which the variables start with those bytes, and direct loads from
/// within them are moves of literals. Loads at a computed address still read the variable.
std::string fold_in_ptx(const Image& ptx, const std::vector<ConstantBytes>& constants);

/// The driver may fuse a floating-point product and sum that state no rounding, and -fmad=false
/// does not reach inline assembly, as for __half. This has each of them state the rounding that it
/// has.
std::string forbid_fusing_in_ptx(std::string_view ptx);

} // namespace kiln
