// Applying what the host says about specialization constants.
#pragma once

#include "binary/binary.hpp"

namespace kiln {

/// Adds `more`, which wins where both have a name.
void merge_settings(SpecSettings& settings, const SpecSettings& more);

/// Adds the declared constants to the target's specs, and sets the defaults. Throws
/// JITKILN_ERROR_NOT_FOUND or JITKILN_ERROR_INVALID_ARGUMENT, naming the constant.
void apply_settings(Target& target, const SpecSettings& settings);

/// Throws JITKILN_ERROR_INVALID_ARGUMENT if two constants share a name or a byte.
void check_distinct(const std::vector<SpecConstant>& specs);

/// The bytes of a value that is written as jitkiln_program_set_spec_text says.
std::string parse_spec_text(const SpecConstant& spec, std::string_view text);

} // namespace kiln
