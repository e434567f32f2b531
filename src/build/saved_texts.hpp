// Copies on disk of the texts that exist only in memory, for debuggers and profilers to show.
#pragma once

#include "base/blob.hpp"

#include <map>

namespace kiln {

/// Saves each text in the temporary folder, where only this user can reach it, and gives the paths
/// by name. A path follows from the name and the text, so it suits a cache key. Throws
/// JITKILN_ERROR_IO.
std::map<std::string, std::string> save_texts(const std::map<std::string, Blob>& texts);

} // namespace kiln
