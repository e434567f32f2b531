// One pass of a target's build: compile every source, link if need be, and apply the constants.
#pragma once

#include "build/target_build.hpp"

namespace kiln {

/// JITKILN_MAX_SHARED_BYTES for the sources that mention it, and for the others.
struct SharedMacros {
    SharedMacro mentioned;
    SharedMacro others;
};

struct Pass {
    Target target;
    bool traced_max_shared = false; // a source used the traced form of the macro
};

/// The target of each binary among the inputs that suits the goal. Throws JITKILN_ERROR_BAD_IMAGE
/// if one has none.
std::vector<const Target*> input_targets(const TargetTask& task);

Pass run_pass(const TargetTask& task, const SharedMacros& macros);

/// The goal's complete code, with the program's names and constants applied.
Target adopt_complete(const TargetTask& task);

} // namespace kiln
