// Lines that tell the user what to do about a compiler's errors.
#pragma once

#include "compile/messages.hpp"
#include "compile/seen_texts.hpp"

namespace kiln {

/// Whether NVRTC says that it takes no host code.
bool is_host_code_error(const Message& error);

/// About options and ptxas.
std::vector<std::string> advise_on_tools(const Messages& errors, const CompileRequest& request);

/// About the errors of NVRTC's front end.
std::vector<std::string> advise_on_source(const Messages& errors, const Toolkit& toolkit,
                                          const CompileRequest& request, const SeenTexts& texts);

} // namespace kiln
