#pragma once

#include "worker/precompiled_header.hpp"
#include "worker/protocol.hpp"

namespace kiln {

/// The worker's side of a request, and what it keeps from one to the next.
class Server {
public:
    /// Runs the step on this thread, in the request's directory. Errors go into the reply.
    Reply serve(const Request& request);

private:
    void run_step(const Request& request, Reply& reply);
    NvrtcOutput run_compiler(const Request& request, const NvrtcInput& input, Seam& seam,
                             Reply& reply);
    void precompile(const Request& request, const std::string& directory);
    bool trusts_seam(const Toolkit& toolkit);

    std::optional<bool> seam_works_;
    std::vector<PrecompiledHeader> pchs_;
};

} // namespace kiln
