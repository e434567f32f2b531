// Parameter types, from the lowered name of a probe (headers/jitkiln/probe.h). This is pure.
#pragma once

#include "image/reflection.hpp"

#include <optional>

namespace kiln {

inline constexpr const char* probe_header = "jitkiln/probe.h";

/// The name expression whose lowered name tells about `address`, as in "&scale<float>".
std::string probe_expression(std::string_view address);

/// Nothing if the probe was of a variable, or if this is no probe's name.
std::optional<std::vector<ValueType>> read_signature(std::string_view lowered_probe);

/// The numbers that a probe holds; nothing if this is no probe's name.
std::optional<std::vector<unsigned>> read_codes(std::string_view lowered_probe);

} // namespace kiln
