// Folding as builds and bundles see it.
#pragma once

#include "binary/fold_kit.hpp"
#include "build/fold.hpp"
#include "build/steps.hpp"

namespace kiln {

/// Null if no constant of the target can be folded. `linked` is what `link` gave.
std::shared_ptr<const FoldKit> make_fold_kit(const Target& target, LinkRequest link,
                                             const LinkResult& linked, const StepContext& context);

/// As fold(), within a build.
Target fold_target(const Target& target, const FoldValues& values, Steps& steps);

} // namespace kiln
