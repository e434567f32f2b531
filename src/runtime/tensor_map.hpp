// Describing an array to the GPU's tensor memory accelerator.
#pragma once

#include <jitkiln/jitkiln.h>

namespace kiln {

/// Checks the rules itself, since the driver says only "invalid value".
void encode_tensor_map(const jitkiln_value& array, const jitkiln_tensor_map_config& config,
                       void* map);

} // namespace kiln
