// The headers that nvcc takes from the host, and that NVRTC lacks.
#pragma once

#include "base/blob.hpp"

#include <map>

namespace kiln {

/// Where NVRTC finds them, after the user's include paths and before the toolkit's.
inline constexpr std::string_view standard_folder = "/proc/jitkiln/include/";

/// By the name in an #include. Also holds jitkiln's own headers.
using Headers = std::map<std::string, Blob, std::less<>>;

const Headers& standard_headers();

/// Spells out the paths in `#include <jitkiln/...>`, so that no include path is searched for them.
std::string with_own_paths(std::string text);

/// Whether the standard header is forwarded to libcu++, where that has it.
bool is_forwarded_header(std::string_view name);

/// Whether this is one of the system's countless other headers, which NVRTC gets as empty files.
bool is_host_system_header(std::string_view name);

/// The text of a header of CUDA's, changed where NVRTC would read it otherwise than nvcc, or not at
/// all. It goes by the path, so by however the header is included. `host_integers` is whether
/// int64_t is a long.
Blob adapt_cuda_header(std::string_view path, const Blob& text, bool host_integers);

} // namespace kiln
