#include "worker/protocol.hpp"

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
    return request.link ? "linking" : "examining the toolkit";
}

Reply reply_with_exception(const Request& request) {
    Reply reply;
    try {
        throw;
    } catch (const Error& error) {
        reply.error = error;
    } catch (const std::bad_alloc&) {
        reply.error.emplace(JITKILN_ERROR_OUT_OF_MEMORY, describe(request) + " ran out of memory");
    } catch (const std::exception& error) {
        reply.error.emplace(JITKILN_ERROR_INTERNAL,
                            fmt::format("{} failed: {}", describe(request), error.what()));
    }
    return reply;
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
