// Which compiler and linker a result came from. The key tells toolkits apart at the cost of one
// system call; the manifest names each library exactly.
#pragma once

#include "base/reads.hpp"
#include "toolkit/toolkit.hpp"

namespace kiln {

/// The start of every key: this build of jitkiln, the toolkit's paths, and the size and mtime of
/// NVRTC. It is the same on nodes that have the same installation.
Digest toolkit_key(const Toolkit& toolkit);

/// The variables that NVRTC and nvJitLink read and that may change their output, with their values.
std::string compiler_environment();

/// Fingerprints NVRTC, its builtins and nvJitLink. It lists a folder, so it is for misses only.
std::vector<FileRead> toolkit_libraries(const Toolkit& toolkit);

/// Adds each of a step's tools to `libraries`, or to `absent` if there is no such file.
void add_tools(const std::vector<std::string>& paths, std::vector<FileRead>& libraries,
               std::vector<std::string>& absent);

/// Whether `libraries` are what this process loaded, or will load, to run steps by itself. A
/// library stays loaded when its file is replaced.
bool are_loaded_in_process(const std::vector<FileRead>& libraries);

} // namespace kiln
