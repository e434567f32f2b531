#pragma once

#include "base/fields.hpp"

#include <jitkiln/jitkiln.h>

#include <string>

namespace kiln {

struct ValueType {
    std::string name; // "" if it is not known
    jitkiln_kind kind = JITKILN_KIND_UNKNOWN;
    jitkiln_scalar scalar = JITKILN_SCALAR_NONE;
    jitkiln_scalar element = JITKILN_SCALAR_NONE; // of a pointer or an array
    bool element_is_const = false;
    KILN_FIELDS(name, kind, scalar, element, element_is_const)
};

} // namespace kiln
