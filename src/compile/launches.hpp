// The template kernels that host code launches.
#pragma once

#include "compile/sources.hpp"

namespace kiln {

/// For each `kernel<arguments><<<` in a part of the file, a name that means the same instance at
/// the end of the source, such as "ns::scale<float>". There is none for a launch whose arguments
/// depend on a template parameter, or on a local name that is no plain constant or alias.
std::vector<std::string> launched_instances(const Sources& sources, const SourceFile& file,
                                            std::string_view part);

} // namespace kiln
