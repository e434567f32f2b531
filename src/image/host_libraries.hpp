// Libraries that users try to call from kernels, and that only the host can call.
#pragma once

#include <string>
#include <string_view>

namespace kiln {

/// Why a kernel cannot call a function such as cublasSgemm, or link a library such as "cublas" or
/// "cufft_static". It is "" for a name of no such library.
std::string host_library_hint(std::string_view name);

} // namespace kiln
