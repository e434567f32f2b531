// Telling the variables of PTX that are state from those that are only constants.
#pragma once

#include "image/ptx.hpp"

namespace kiln {

/// Whether one of the __device__ or __managed__ variables among `symbols` is there to be written,
/// by kernels or by the host. NVRTC puts every const and constexpr variable into global memory, and
/// PTX does not mark them. So this is false only if each one could be such a constant: it is static
/// or inline, no code does anything but load from it, and it has an initializer if code does that.
bool has_writable_variable(const Ptx& ptx, const std::vector<SymbolInfo>& symbols);

} // namespace kiln
