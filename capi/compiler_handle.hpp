// The handle of a compiler. Include it before any header of src/.
#pragma once

#include "guard.hpp"

#include "engine/compiler.hpp"

struct jitkiln_compiler : kiln::capi::Counted {
    std::shared_ptr<kiln::Compiler> value = std::make_shared<kiln::Compiler>();
};
