// What to do about a compile that failed. This is pure.
#pragma once

#include "compile/compile.hpp"
#include "compile/messages.hpp"

namespace kiln {

/// A sentence or two for each kind of fault that is among the errors and has a known way out.
std::vector<std::string> advise(const Messages& errors, const Toolkit& toolkit,
                                const CompileRequest& request);

} // namespace kiln
