// Folding as builds and bundles see it.
#pragma once

#include "program/fold.hpp"
#include "program/steps.hpp"

namespace kiln {

struct FoldKit {
    LinkRequest link; // that gave the target, with nothing folded
    /// The variables of JITKILN_SPEC that a definition in LTO-IR replaces, by the constant's name.
    std::map<std::string, std::string> replaceable;
    /// Whether the link can stop at PTX, where the loads of any other constant can be rewritten.
    bool reaches_ptx = false;
    double time_limit = 600;
    std::uint64_t memory_limit = 0;
};

/// Null if no constant of the target can be folded. `linked` is what `link` gave.
std::shared_ptr<const FoldKit> make_fold_kit(const Target& target, LinkRequest link,
                                             const LinkResult& linked, const StepContext& context);

/// As fold(), within a build.
Target fold_target(const Target& target, const FoldValues& values, Steps& steps);

} // namespace kiln
