// What the build of a target is made of. build.cpp puts these in order.
#pragma once

#include "build/macros.hpp"
#include "build/targets.hpp"

namespace kiln {

/// One for each source.
using SharedMacros = std::vector<SharedMacro>;

/// A target on its way from sources to loadable code.
struct TargetCode {
    Target target;
    /// For each source, whether JITKILN_MAX_SHARED_BYTES was a token of anything that was compiled.
    std::vector<bool> names_max_shared;
    bool needs_link = false;     // a source calls what it does not define
    bool declares_specs = false; // a source does; for LTO-IR this is known only after the link
};

/// Compiles every source. The target's images are then theirs, followed by those of the inputs.
TargetCode compile_target(const TargetTask& task, const SharedMacros& macros, jitkiln_format format,
                          bool relocatable);

/// Makes the target's images one loadable image.
void link_target(const TargetTask& task, TargetCode& code, bool lto);

/// For a lone source whose image is loadable as it is.
void finish_without_link(TargetCode& code);

/// For output that another program will link.
void finish_for_later_link(const TargetTask& task, Target& target);

/// The task's complete code, with the program's names checked and its constants applied.
Target adopt_complete(const TargetTask& task);

/// Folds the constants that the program wants folded.
void fold_defaults(const TargetTask& task, Target& target);

/// Warns of what did not come out as the program asks.
void add_warnings(const TargetTask& task, Target& target);

/// Adds advice to an error that ptxas gives for a path with a quote in it.
void explain_quoted_paths(const TargetTask& task, Error& error);

} // namespace kiln
