#include "pool/protocol.hpp"

#include "base/build_id.hpp"
#include "base/serial.hpp"

namespace kiln {

std::string greeting() {
    return fmt::format("jitkiln-worker {}", build_id());
}

std::string describe(const Request& request) {
    if (request.compile) {
        return fmt::format("compiling '{}'", request.compile->name);
    }
    return request.link ? "linking " + quoted_names(request.link->inputs) : "examining the toolkit";
}

Error current_error(const Request& request) {
    try {
        throw;
    } catch (const Error& error) {
        return error;
    } catch (const std::bad_alloc&) {
        return {JITKILN_ERROR_OUT_OF_MEMORY, describe(request) + " ran out of memory"};
    } catch (const std::exception& error) {
        return {JITKILN_ERROR_INTERNAL,
                fmt::format("{} failed: {}", describe(request), error.what())};
    }
}

std::string encode_request(const Request& request) {
    return encode(request);
}

Request decode_request(std::string_view message) {
    return decode<Request>(message);
}

std::string encode_reply(const Reply& reply) {
    return encode(reply);
}

Reply decode_reply(std::string_view message) {
    return decode<Reply>(message);
}

} // namespace kiln
