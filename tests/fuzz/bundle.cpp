// Reads any bytes as a bundle, and what it accepts must be accepted again when written back.
#include "program/bundle.hpp"
#include "program/bundle_format.hpp"

#include <cstring>

namespace {

// No fuzzer can find the checksum, so the header is made to fit the body.
std::string sealed(std::string bytes) {
    using namespace kiln;
    const std::size_t start = jkb::magic.size() + sizeof(jkb::Header);
    if (bytes.size() >= start) {
        const Digest digest = hash(std::string_view(bytes).substr(start));
        const jkb::Header header{jkb::version, bytes.size() - start, digest.low, digest.high};
        bytes.replace(0, jkb::magic.size(), jkb::magic);
        std::memcpy(&bytes[jkb::magic.size()], &header, sizeof header);
    }
    return bytes;
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    kiln::Bundle bundle;
    try {
        bundle = kiln::read_bundle("fuzz", sealed({data, data + size}));
    } catch (const kiln::Error&) {
        return 0;
    }
    const kiln::Binary binary(nullptr, std::move(bundle.targets), bundle.output,
                              JITKILN_CACHE_OUTCOME_OFF);
    kiln::read_bundle("written back", kiln::write_bundle(binary));
    return 0;
}
