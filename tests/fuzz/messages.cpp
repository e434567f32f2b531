// Any bytes as a message between the host and a worker, or as what such a message carries.
#include "compile/steps.hpp"
#include "link/step.hpp"
#include "pool/protocol.hpp"
#include "support/fuzz.hpp"

#include <cstdlib>

namespace {

// What decodes must encode to bytes that decode to the same.
template <class Message>
void round_trip(std::string_view bytes) {
    std::string first;
    try {
        first = kiln::encode(kiln::decode<Message>(bytes));
    } catch (const kiln::Error&) {
        return;
    }
    if (kiln::encode(kiln::decode<Message>(first)) != first) {
        std::abort();
    }
}

} // namespace

std::vector<std::string> fuzz_seeds() {
    using namespace kiln;
    CompileRequest compile;
    compile.headers = {{"a", Blob("#pragma once\n")}};
    LinkRequest link;
    link.inputs.resize(2);
    CompileResult compiled;
    compiled.reflection.kernels.emplace_back().params.resize(2);
    LinkResult linked;
    linked.reflection.symbols.resize(1);
    Request request{{}, "/", StepCall::of<NvrtcStep>(compile)};
    request.toolkit.include_paths = {"/include"};
    Reply reply;
    reply.error.emplace(JITKILN_ERROR_COMPILE, "failed").diagnostics.resize(1);
    reply.reads = {{{"a.h", {}}}, {"b.h"}, {"c.h"}, "a reason", {"gcc"}};
    return {encode(request), encode(reply),    encode(compile),
            encode(link),    encode(compiled), encode(linked)};
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const std::string_view bytes(reinterpret_cast<const char*>(data), size);
    round_trip<kiln::Request>(bytes);
    round_trip<kiln::Reply>(bytes);
    round_trip<kiln::CompileRequest>(bytes);
    round_trip<kiln::CompileResult>(bytes);
    round_trip<kiln::LinkRequest>(bytes);
    round_trip<kiln::LinkResult>(bytes);
    return 0;
}
