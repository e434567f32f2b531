// What the host and a worker say to each other. The host sends a Request. The worker answers at
// once with its greeting, which shows that it is alive and of the same build, and later with a
// Reply. Only the greeting has to keep its form from one build to the next.
#pragma once

#include "compile/compile.hpp"
#include "link/link.hpp"
#include "worker/reads.hpp"

namespace kiln {

/// With no step in it, it asks for the toolkit's facts.
struct Request {
    Toolkit toolkit;
    std::string directory;
    std::optional<CompileRequest> compile;
    std::optional<LinkRequest> link;
    KILN_FIELDS(toolkit, directory, compile, link)
};

/// It holds an error, or the result that fits the request.
struct Reply {
    std::optional<Error> error;
    CompileResult compiled;
    LinkResult linked;
    ToolkitFacts facts;
    Reads reads;
    KILN_FIELDS(error, compiled, linked, facts, reads)
};

std::string greeting();

/// Names the step in a message: "compiling 'saxpy.cu'".
std::string describe(const Request& request);

/// A reply that holds the exception being handled.
Reply reply_with_exception(const Request& request);

// The decoders throw JITKILN_ERROR_BAD_IMAGE.
std::string encode_request(const Request& request);
Request decode_request(std::string_view message);
std::string encode_reply(const Reply& reply);
Reply decode_reply(std::string_view message);

} // namespace kiln
