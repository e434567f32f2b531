// When a source's types are asked of the compiler. That takes a second run, so it is put off until
// they are needed, unless the text shows that they will be and a core is free to run it beside the
// compile.
#pragma once

#include "binary/type_source.hpp"
#include "build/steps.hpp"

namespace kiln {

struct Compiled {
    std::shared_ptr<const CompileResult> result;
    std::shared_ptr<const TypeSource> types; // null after a refusal
};

/// Compiles by nvcc if the request names one, else by NVRTC. Unless `keeps_types`, that is all.
Compiled compile_source(Steps& steps, const CompileRequest& request, bool keeps_types);

} // namespace kiln
