// What the host and a worker say to each other. The host sends a Request. The worker answers at
// once with its greeting, which shows that it is alive and of the same build, and later with a
// Reply. Only the greeting has to keep its form from one build to the next.
#pragma once

#include "compile/compile.hpp"
#include "link/link.hpp"
#include "worker/prefix.hpp"
#include "worker/reads.hpp"

namespace kiln {

/// With no step in it, it asks for the toolkit's facts.
struct Request {
    Toolkit toolkit;
    std::string directory;
    std::optional<CompileRequest> compile;
    std::optional<LinkRequest> link;
    std::vector<Prefix> precompile; // to be kept by the worker, in place of any that it has
    std::int32_t niceness = 0;      // of precompiling
    KILN_FIELDS(toolkit, directory, compile, link, precompile, niceness)
};

/// It holds an error, or the result that fits the request.
struct Reply {
    std::optional<Error> error;
    CompileResult compiled;
    LinkResult linked;
    ToolkitFacts facts;
    Reads reads;
    std::vector<Prefix> prefixes; // precompiling these makes a compile like this one faster
    bool used_prefix = false;
    bool holds_prefix = false; // after the step
    bool is_spent = false;     // the worker must get no more requests
    KILN_FIELDS(error, compiled, linked, facts, reads, prefixes, used_prefix, holds_prefix,
                is_spent)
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
