// Any bytes as a message between the host and a worker, and as source text for the worker's scans.
#include "pool/protocol.hpp"
#include "support/fuzz.hpp"

#include <cstdlib>

namespace {

// What decodes must encode to bytes that decode to the same.
template <class Decode, class Encode>
void round_trip(std::string_view bytes, Decode decode, Encode encode) {
    std::string first;
    try {
        first = encode(decode(bytes));
    } catch (const kiln::Error&) {
        return;
    }
    if (encode(decode(first)) != first) {
        std::abort();
    }
}

} // namespace

std::vector<std::string> fuzz_seeds() {
    using namespace kiln;
    const std::string text = "// a\\\n comment\n#if __has_include(<a>) /* __TIME__ */\n"
                             "%: include \"a\"\n#else\n#include NAME\n#endif\n#include <a>\n"
                             "auto s = R\"x(\"__DATE__)x\"; int n = 1'000 + '\\'';\n";
    Request request;
    request.toolkit.include_paths = {"/include"};
    request.compile.emplace().headers = {{"a", Blob("#pragma once\n")}};
    request.link.emplace().inputs.resize(2);
    Reply reply;
    reply.error.emplace(JITKILN_ERROR_COMPILE, "failed").diagnostics.resize(1);
    reply.compiled.reflection.kernels.emplace_back().params.resize(2);
    reply.linked.reflection.symbols.resize(1);
    reply.reads = {{{"a.h", {}}}, {"b.h"}, {"c.h"}, "a reason"};
    return {text, "--pre-include=a", encode_request(request), encode_reply(reply)};
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const std::string_view bytes(reinterpret_cast<const char*>(data), size);
    round_trip(bytes, kiln::decode_request, kiln::encode_request);
    round_trip(bytes, kiln::decode_reply, kiln::encode_reply);
    return 0;
}
