#pragma once

#include "base/blob.hpp"
#include "toolkit/toolkit.hpp"
#include "trace/file_trace.hpp"

namespace kiln {

/// The functions of a step (see base/step.hpp), over encoded requests and results.
struct StepFunctions {
    std::string_view name;
    bool needs_worker;
    Blob (*run)(const Toolkit& toolkit, const Blob& request, FileTrace& trace);
    Blob (*add_printed)(const Blob& request, const Blob& result, std::string_view printed);
    bool (*has_spoilt_process)();
};

/// Throws JITKILN_ERROR_INTERNAL if the table lacks it.
const StepFunctions& find_step(std::string_view name);

} // namespace kiln
