#pragma once

#include "pool/protocol.hpp"
#include "trace/file_trace.hpp"

namespace kiln {

/// Runs the step on this thread, which is in `directory`, or in none that counts if that is "".
/// Errors go into the reply. Only with `notify` does it get the request's store.
Reply run_step(const Request& request, const std::string& directory, FileTrace::Scope scope,
               const Notify& notify = {});

/// The exception that is being handled, as the error of a step.
Error current_error(const StepCall& call);

} // namespace kiln
