// Reads the input as a cache entry, and as a variant behind a checksum that is right.
#include "base/serial.hpp"
#include "cache/entry.hpp"
#include "compile/compile.hpp"
#include "link/link.hpp"
#include "support/fuzz.hpp"

#include <cstdlib>

namespace {

template <class Body>
void ignoring_refusal(const Body& body) {
    try {
        body();
    } catch (const kiln::Error& error) {
        if (error.status != JITKILN_ERROR_BAD_IMAGE) {
            std::abort();
        }
    }
}

void read_entry(std::string_view bytes) {
    const kiln::Blob storage{std::string(bytes)};
    for (const std::string_view encoded : kiln::parse_entry({}, storage.view())) {
        const kiln::Variant variant = *kiln::read_variant(storage, encoded);
        if (!encoded.starts_with(kiln::encode(variant))) {
            std::abort();
        }
        kiln::reads_of(variant.manifest);
        ignoring_refusal([&] { kiln::decode<kiln::CompileResult>(variant.result); });
        ignoring_refusal([&] { kiln::decode<kiln::LinkResult>(variant.result); });
    }
}

} // namespace

std::vector<std::string> fuzz_seeds() {
    using namespace kiln;
    CompileResult compiled;
    compiled.image = Blob("image");
    compiled.diagnostics = {{"a.cu", 3, JITKILN_SEVERITY_WARNING, "unused"}};
    compiled.lowered_names = {{"k<int>", "_Z1kIiEvv"}};
    compiled.signatures["_Z1kIiEvv"].resize(2);
    compiled.reflection.kernels.emplace_back().params.resize(2);
    compiled.reflection.symbols.resize(1);
    LinkResult linked;
    linked.reflection = compiled.reflection;
    const Reads reads{{{"a.h", {}}, {"/b/c.h", {}}}, {"d.h"}, {"e/f.h", "e/g/h.h"}, ""};
    const Manifest manifest = make_manifest(reads, {{"/libnvrtc.so", {}}}, "");
    const std::string first = encode(Variant{manifest, encode(compiled), "host", 1});
    const std::string second = encode(Variant{manifest, encode(linked), "host", 2});
    return {first, second, encode(first, second), make_entry({}, {first, second})};
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const std::string_view input(reinterpret_cast<const char*>(data), size);
    ignoring_refusal([&] { read_entry(input); });

    // A fuzzer cannot guess a checksum, so the input also gets one.
    std::string entry = kiln::make_entry({}, {input});
    if (kiln::parse_entry({}, entry) != std::vector{input}) {
        std::abort();
    }
    ignoring_refusal([&] { read_entry(entry); });

    // Here it takes the place of the list of variants, sizes and all.
    constexpr std::size_t checksum_at = 8;
    constexpr std::size_t checked_from = checksum_at + sizeof(kiln::Digest);
    entry = kiln::make_entry({}, {}).append(input);
    entry.replace(checksum_at, sizeof(kiln::Digest),
                  kiln::encode(kiln::hash(std::string_view(entry).substr(checked_from))));
    ignoring_refusal([&] { read_entry(entry); });
    return 0;
}
