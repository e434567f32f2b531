// What to do about a compile that failed.
#pragma once

#include "compile/compile.hpp"
#include "compile/messages.hpp"
#include "compile/sources.hpp"

namespace kiln {

/// A sentence or two for each kind of fault that is among the errors and has a known way out.
std::vector<std::string> advise(const Messages& errors, const Toolkit& toolkit,
                                const CompileRequest& request);

/// If the errors are about std: which of the included headers the toolkit's libcu++ lacks.
std::optional<std::string> advise_on_headers(const Messages& errors, const Toolkit& toolkit,
                                             const Sources& sources);

} // namespace kiln
