// Any bytes as a message between the host and a worker, and as source text for the worker's scans.
#include "worker/protocol.hpp"
#include "worker/source_scan.hpp"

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

void scan(std::string_view text) {
    kiln::NvrtcInput input;
    input.text = text;
    input.options = {input.text};
    input.headers["a"] = kiln::Blob(input.text);
    kiln::find_impurity(input);
    kiln::find_disk_include(input);
    const auto prefix = kiln::choose_prefix(input, false, {{"a", kiln::heavy_header_bytes}});
    if (prefix && !(text.starts_with(prefix->text) && prefix->text.ends_with('\n'))) {
        std::abort();
    }
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const std::string_view bytes(reinterpret_cast<const char*>(data), size);
    round_trip(bytes, kiln::decode_request, kiln::encode_request);
    round_trip(bytes, kiln::decode_reply, kiln::encode_reply);
    scan(bytes);
    return 0;
}
