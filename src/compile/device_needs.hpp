#pragma once

#include "compile/sources.hpp"

namespace kiln {

/// Whether device code needs a variable that has no annotation, and may have a copy. A constant has
/// one value on both sides. Of any other variable it may ask only for the size or the type.
/// `device` holds the annotations that mark device code.
bool is_needed_on_device(const Declaration& variable, const Sources& sources, const Words& device);

} // namespace kiln
