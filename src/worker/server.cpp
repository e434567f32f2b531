#include "worker/server.hpp"

#include <unistd.h>

namespace kiln {

Reply Server::serve(const Request& request) {
    try {
        [[maybe_unused]] const bool entered =
            chdir(request.directory.c_str()) == 0 || chdir("/") == 0;
        Reply reply;
        if (request.compile) {
            reply.compiled = compile(request.toolkit, *request.compile);
        } else if (request.link) {
            reply.linked = link(request.toolkit, *request.link);
        } else {
            reply.facts = examine_toolkit(request.toolkit);
        }
        reply.reads.uncacheable = "the files that it reads are not known";
        return reply;
    } catch (...) {
        return reply_with_exception(request);
    }
}

} // namespace kiln
