// The run of a front end that tells a source's types: PTX with debug information.
#pragma once

#include "compile/front_end.hpp"

namespace kiln {

/// The request for the types in the code that `request` compiles to.
CompileRequest request_for_types(CompileRequest request);

/// Whether the text shows a kernel that takes more than numbers and pointers to numbers.
bool seems_to_need_types(const CompileRequest& request);

/// What SourceTypes are read from, given a run that succeeded. It makes more runs only for
/// instances of templates that pointers lead to, and that nothing has instantiated.
std::string collect_types(FrontEnd& front_end, RunGoal goal, const RunOutput& output,
                          Questions questions);

} // namespace kiln
