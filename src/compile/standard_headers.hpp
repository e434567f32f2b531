// The headers that nvcc takes from the host, and that NVRTC lacks.
#pragma once

#include "base/blob.hpp"

#include <map>

namespace kiln {

/// By the name in an #include. Also holds jitkiln's own headers, and those that stand in front of
/// some of the toolkit's.
using Headers = std::map<std::string, Blob>;

const Headers& standard_headers();

/// The headers that stand in front of the toolkit's to give it the host's int64_t.
bool adjusts_toolkit_integers(std::string_view name);

/// The libcu++ of CUDA 12.4 includes its own files by this name, in quotes. NVRTC would give it a
/// header in memory of that name, so ours must go by another.
bool is_taken_by_old_libcudacxx(std::string_view name);

/// Whether the standard header is forwarded to libcu++, where that has it.
bool is_forwarded_header(std::string_view name);

/// Whether a header that NVRTC cannot find is one of the system's or the host compiler's.
bool is_host_system_header(std::string_view name);

/// Whether `std::name`, or `name` on its own, is a part of the host's libraries.
bool is_host_library_name(std::string_view name);

} // namespace kiln
