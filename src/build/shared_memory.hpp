// The value of JITKILN_MAX_SHARED_BYTES, and the checks of shared memory. `capability` is that of
// the device whose limits apply.
#pragma once

#include "build/target_steps.hpp"

#include <functional>

namespace kiln {

/// The value that the program's reserve and cap, or its inputs, give. Throws JITKILN_ERROR_CONFLICT
/// if they disagree.
std::optional<std::uint32_t> given_shared_bytes(const TargetTask& task);

using BuildCode = std::function<TargetCode(const SharedMacros&)>;

/// Builds the target with the macro at its right value. That takes one call of `build` if the value
/// is given or no source names the macro, and mostly two if static shared memory has to be
/// measured.
Target settle_max_shared(const TargetTask& task, const BuildCode& build);

/// Throws JITKILN_ERROR_LIMIT unless every kernel can have the target's max_shared_bytes.
void check_shared_fit(const Target& target, std::uint32_t capability);

/// Fails or warns if the target offers less than the program needs or is tuned for.
void check_shared_needs(const Program& program, Target& target, std::uint32_t capability);

} // namespace kiln
