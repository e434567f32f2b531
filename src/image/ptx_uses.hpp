// What the instructions of PTX do with variables and barriers.
#pragma once

#include "image/ptx.hpp"

namespace kiln {

/// Fills in `uses`, `has_writable_state` and the kernels' `barriers` of the PTX's reflection.
///
/// NVRTC puts every const and constexpr variable into global memory, and PTX does not mark them. So
/// there is no writable state only if each listed __device__ variable could be such a constant: it
/// is static or inline, no code does anything but load from it, and it has an initializer if code
/// does that.
void read_instructions(const Ptx& ptx, Reflection& reflection);

} // namespace kiln
