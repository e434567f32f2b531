// Variants of a binary in which specialization constants are literals.
#pragma once

#include "binary/binary.hpp"
#include "binary/fold_inputs.hpp"
#include "build/steps.hpp"

#include <set>

namespace kiln {

/// Why that constant of the target cannot be folded, or "" if it can.
std::string fold_obstacle(const Target& target, std::size_t spec);

/// The values to fold, by index into Target::specs.
using FoldValues = std::map<std::size_t, std::string>;

/// Links the target again, through the cache. The variant has one target, with the same kernels,
/// specs in the same order and the same JITKILN_MAX_SHARED_BYTES. Its symbols keep their lowered
/// names, though one that no code reads any more may be gone.
BinaryPtr fold(const Binary& binary, std::size_t target, const FoldValues& values,
               const std::stop_token& stop);

/// As fold(), within a build.
Target fold_target(const Target& target, const FoldValues& values, Steps& steps);

/// The constants of linked code that no cubin or PTX among the link's inputs declares.
std::set<std::string> specs_in_lto_ir(const LinkRequest& link, const Reflection& linked);

/// Null if no constant of the target can be folded. `linked` is what `link` gave.
std::shared_ptr<const FoldInputs> make_fold_inputs(const Target& target, LinkRequest link,
                                                   const LinkResult& linked,
                                                   const std::set<std::string>& in_lto_ir,
                                                   const StepContext& context);

} // namespace kiln
