#pragma once

#include "worker/protocol.hpp"

namespace kiln {

/// The worker's side of a request.
class Server {
public:
    /// Runs the step on this thread, in the request's directory. Errors go into the reply.
    Reply serve(const Request& request);
};

} // namespace kiln
