// A device array as a pointer, a span or an mdspan.
#pragma once

#include "types/compare.hpp"

namespace kiln {

/// Throws unless the shape and the strides of an ARRAY can be those of one.
void check_dimensions(const jitkiln_value& array);

/// In bytes. The array has a shape, and its elements have `item_size` bytes.
std::int64_t stride_of(const jitkiln_value& array, std::uint32_t dimension,
                       std::uint64_t item_size);

/// "(3, 5)"
std::string describe_sizes(const std::int64_t* sizes, std::uint32_t count);

/// `type` is a pointer, a span or an mdspan. Throws a Mismatch.
void pack_array(const jitkiln_value& array, const Type& type, char* to, SuitedTypes& suited);

} // namespace kiln
