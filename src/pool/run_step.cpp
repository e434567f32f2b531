#include "pool/run_step.hpp"

namespace kiln {

Reply run_step(const Request& request, const std::string& directory, FileTrace::Scope scope) {
    Reply reply;
    try {
        FileTrace trace(directory, scope);
        try {
            if (request.compile) {
                reply.compiled = compile(request.toolkit, *request.compile, trace);
            } else if (request.link) {
                reply.linked = link(request.toolkit, *request.link, trace);
            } else {
                reply.facts = examine_toolkit(request.toolkit);
            }
        } catch (const Error&) {
            trace.check(); // the cause, if there is one
            throw;
        }
        trace.check();
        reply.reads = trace.record().reads();
    } catch (...) {
        reply.error = current_error(request);
    }
    reply.is_spent = !can_link_again();
    return reply;
}

} // namespace kiln
