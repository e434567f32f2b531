// What the host and a worker say to each other. The host sends a Request. The worker answers at
// once with its greeting, which shows that it is alive and of the same build, and later with a
// Reply. Only the greeting has to keep its form from one build to the next.
#pragma once

#include "base/reads.hpp"
#include "compile/compile.hpp"
#include "link/link.hpp"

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
    bool is_spent = false; // the worker must get no more requests
    KILN_FIELDS(error, compiled, linked, facts, reads, is_spent)
};

std::string greeting();

/// Names the step in a message: "compiling 'saxpy.cu'".
std::string describe(const Request& request);

/// The exception being handled.
Error current_error(const Request& request);

// The decoders throw JITKILN_ERROR_BAD_IMAGE.
std::string encode_request(const Request& request);
Request decode_request(std::string_view message);
std::string encode_reply(const Reply& reply);
Reply decode_reply(std::string_view message);

} // namespace kiln
