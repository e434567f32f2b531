#pragma once

#include "call.hpp"

namespace binding {

/// What a capsule from __dlpack__ describes: (address, (type code, bits, lanes), shape, strides in
/// elements or None, flags). The capsule stays unconsumed, so it frees the tensor when it goes.
nb::tuple read_dlpack(nb::handle capsule);

} // namespace binding
