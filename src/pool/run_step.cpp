#include "pool/run_step.hpp"

#include "pool/step_table.hpp"

namespace kiln {

Error current_error(const StepCall& call) {
    try {
        throw;
    } catch (const Error& error) {
        return error;
    } catch (const std::bad_alloc&) {
        return {JITKILN_ERROR_OUT_OF_MEMORY, call.description + " ran out of memory"};
    } catch (const std::exception& error) {
        return {JITKILN_ERROR_INTERNAL,
                fmt::format("{} failed: {}", call.description, error.what())};
    }
}

Reply run_step(const Request& request, const std::string& directory, FileTrace::Scope scope,
               const Notify& notify) {
    const StepFunctions& step = find_step(request.call.step);
    Reply reply;
    try {
        FileTrace trace(directory, scope);
        if (notify) {
            trace.store = request.store;
            trace.notify = notify;
        }
        try {
            reply.result = step.run(request.toolkit, request.call.request, trace);
        } catch (const Error&) {
            trace.check(); // the cause, if there is one
            throw;
        }
        trace.check();
        reply.reads = trace.record().reads();
    } catch (...) {
        reply.error = current_error(request.call);
    }
    // After these errors the state of the process is in doubt.
    reply.is_spent = step.has_spoilt_process() ||
                     (reply.error && (reply.error->status == JITKILN_ERROR_OUT_OF_MEMORY ||
                                      reply.error->status == JITKILN_ERROR_INTERNAL));
    return reply;
}

} // namespace kiln
