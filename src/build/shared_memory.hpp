// The arithmetic and the checks behind JITKILN_MAX_SHARED_BYTES. `capability` is that of the
// device whose limits apply.
#pragma once

#include "build/program.hpp"

namespace kiln {

/// The value that the program's reserve and cap give, if it has either.
std::optional<std::uint32_t> stated_shared_bytes(const Program& program, std::uint32_t capability);

/// The most static shared memory that one of the target's kernels has.
std::uint32_t static_shared_bytes(const Target& target);

/// Throws JITKILN_ERROR_LIMIT unless every kernel can have the target's max_shared_bytes.
void check_shared_fit(const Target& target, std::uint32_t capability);

/// Fails or warns if the target offers less than the program needs or is tuned for.
void check_shared_needs(const Program& program, Target& target, std::uint32_t capability);

} // namespace kiln
