#pragma once

#include "link/link.hpp"

#include <map>

namespace kiln {

/// What it takes to link a target again with constants folded.
struct FoldInputs {
    LinkRequest link; // that gave the target, with nothing folded
    /// The variables of JITKILN_SPEC that a definition in LTO-IR replaces, by the constant's name.
    std::map<std::string, std::string> replaceable;
    /// Whether the link can stop at PTX, where the loads of any other constant can be rewritten.
    bool reaches_ptx = false;
    double time_limit = 600;
    std::uint64_t memory_limit = 0;
};

} // namespace kiln
