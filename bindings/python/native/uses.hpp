// What the owner of an array must hear of a launch: autograd of a write, PyTorch's allocator of a
// stream, and a Buffer of the stream that writes it.
#pragma once

#include "values.hpp"

namespace binding {

/// Orders the tensors that are new to PyTorch's current stream after the default stream, and
/// refuses a Buffer within a struct whose context is gone.
void before_launch(const FoundArray* arrays, const StreamOrder& order);

/// `stream_owner` is the object that the stream was given as, or null.
void after_launch(const FoundArray* arrays, const StreamOrder& order, nb::handle stream_owner);

} // namespace binding
