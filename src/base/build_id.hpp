#pragma once

#include <string_view>

namespace kiln {

/// Differs between any two builds of jitkiln whose steps could give different results.
std::string_view build_id();

} // namespace kiln
