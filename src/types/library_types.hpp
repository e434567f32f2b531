// The types of C++, CUDA and their libraries that jitkiln knows for more than their members.
#pragma once

#include "types/type.hpp"

namespace kiln {

inline bool is_view(const Type& type) {
    return type.form == JITKILN_FORM_SPAN || type.form == JITKILN_FORM_MDSPAN;
}

/// Adds the type if its name tells all of it: void, a number, one of CUDA's vectors, or a pointer
/// to those or an array of them. The name is as ValueType has it. Gives null for any other.
const Type* add_by_name(TypePool& pool, std::string_view name);

/// Gives a struct the form of a number, vector, array, span or mdspan, if it is one, and a tuple
/// the members "0", "1" and so on. `own_name` has no namespace, and may spell template arguments by
/// their typedefs.
void recognize(TypePool& pool, Type& type, std::string_view own_name);

} // namespace kiln
