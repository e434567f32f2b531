// Reading the variables that the macros of build/macros.hpp leave in an image.
#pragma once

#include "binary/binary.hpp"

namespace kiln {

/// Whether the variable stands for one source's JITKILN_SPEC.
bool is_spec_marker(const SymbolInfo& symbol);

/// The name of the constant that such a marker declares.
std::string marked_spec_name(const SymbolInfo& marker);

/// The variable that a fold defines, so that even a plain cubin tells which constants are folded.
std::string folded_marker_name(std::string_view spec_name);

/// The constants that the images declare, by name. Their variables and all markers are taken out
/// of the images' `reflections`. Throws JITKILN_ERROR_LINK if two declarations conflict.
std::vector<SpecConstant> take_marked_specs(const std::vector<Image>& images,
                                            std::vector<Reflection>& reflections);

} // namespace kiln
