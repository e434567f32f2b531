// Which compiler takes each source: NVRTC, or nvcc where NVRTC fails or would give another meaning.
#pragma once

#include "build/reflect.hpp"

namespace kiln {

using CompileResults = std::vector<std::shared_ptr<const CompileResult>>;

/// Compiles the sources of one target, at most `threads` at a time, so that they agree on the
/// layouts of their types. If there are `types`, it adds what tells those of each source.
CompileResults compile_sources(Steps& steps, const std::vector<CompileRequest>& requests,
                               jitkiln_front_end setting, std::size_t threads,
                               TypeSources* types = nullptr);

} // namespace kiln
