#include "build/front_end.hpp"

#include "base/executor.hpp"

namespace kiln {

CompileResults compile_sources(Steps& steps, const std::vector<CompileRequest>& requests,
                               jitkiln_front_end /*setting*/, std::size_t threads) {
    CompileResults results(requests.size());
    parallel_for(requests.size(), threads,
                 [&](std::size_t i) { results[i] = steps.run<CompileStep>(requests[i]); });
    return results;
}

} // namespace kiln
