// Pointing line information at the saved copies of texts, while messages keep the texts' names.
#pragma once

#include "compile/nvrtc_run.hpp"

namespace kiln {

using SavedPaths = std::map<std::string, std::string>; // by the name of a source or header

void point_at_saved(NvrtcInput& input, const SavedPaths& saved);
void restore_names(std::string& log, const SavedPaths& saved);

} // namespace kiln
