// Occupancy with no GPU, by the rules of the toolkit's cuda_occupancy.h.
#pragma once

#include "image/reflection.hpp"

namespace kiln {

/// With the default carve-out, and the opt-in to all shared memory. A `block_size` of 0 takes the
/// largest one that keeps the most threads active. Throws JITKILN_ERROR_UNSUPPORTED for PTX, and
/// for an architecture that is not known.
jitkiln_occupancy occupancy(std::uint32_t capability, const KernelInfo& kernel,
                            std::uint32_t block_size, std::uint32_t dynamic_shared_bytes);

} // namespace kiln
