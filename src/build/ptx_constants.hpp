// Folding bytes of any __constant__ variable, by editing the PTX that nvJitLink wrote.
#pragma once

#include "image/reflection.hpp"

namespace kiln {

/// "1, 0, 255": an initializer, in C++ and in PTX.
std::string byte_list(std::string_view bytes);

/// PTX in which the variable starts with `value` at `offset`, and direct loads from within those
/// bytes are moves of literals. Loads at a computed address still read the variable.
std::string fold_in_ptx(const Image& ptx, const std::string& variable, std::uint32_t offset,
                        std::string_view value);

} // namespace kiln
