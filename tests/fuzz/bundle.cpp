// Reads any bytes as a bundle, and what it accepts must be accepted again when written back.
#include "support/fuzz.hpp"

#include "binary/bundle.hpp"
#include "binary/bundle_format.hpp"
#include "binary/describe.hpp"
#include "binary/occupancy.hpp"
#include "binary/specs.hpp"
#include "build/fold.hpp"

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

template <class Use>
void attempt(const Use& use) {
    try {
        use();
    } catch (const kiln::Error&) {
        return;
    }
}

// What a user can go on to do with no toolkit.
void use(const kiln::Binary& binary, std::size_t index) {
    const kiln::Target& target = binary.targets()[index];
    for (const kiln::KernelInfo& kernel : target.reflection.kernels) {
        attempt([&] { binary.find_kernel(index, " " + kernel.name); });
        attempt([&] { kiln::occupancy(target.architecture.number, kernel, 0, 0); });
    }
    for (std::size_t spec = 0; spec < target.specs.size(); ++spec) {
        attempt([&] { kiln::fold_obstacle(target, spec); });
    }
    attempt([&] {
        kiln::Target linked = target;
        kiln::describe(linked, kiln::reflect_images(linked.images));
        kiln::apply_settings(linked, linked.spec_settings);
    });
}

} // namespace

// Small and all text, where the bundle in the corpus is mostly machine code.
std::vector<std::string> fuzz_seeds() {
    using namespace kiln;
    Target target;
    target.architecture = Architecture::parse("compute_80");
    target.images = {{"k.ptx", JITKILN_FORMAT_PTX, Blob(R"(.version 8.0
.target sm_80
.address_size 64
.weak .const .align 4 .u32 _ZN1a1nE = 3;
.const .align 4 .u32 _ZN1a16__jitkiln_spec_nIiiLb1EEE = 3;
.visible .const .align 4 .b8 t[8] = {1, 2};
.global .align 4 .u32 c = 7;
.visible .entry _Z1kIfEvPT_(.param .u64 p) { mov.u64 %rd1, c; ld.u32 %r1, [%rd1]; ret; }
)")}};
    target.lowered_names = {{"k<real>", "_Z1kIfEvPT_"}};
    target.signatures = {{"_Z1kIfEvPT_", {{"float*", JITKILN_KIND_POINTER}}}};
    target.diagnostics = {{"k.cu", 1, JITKILN_SEVERITY_WARNING, "idle"}};
    target.spec_settings = {{{"x", "t", 4, JITKILN_TYPE_FLOAT32}}, {{"x", {"0.5"}}}};
    describe(target, reflect_images(target.images));
    apply_settings(target, target.spec_settings);
    return {write_bundle({nullptr, {target}, JITKILN_OUTPUT_LOADABLE, JITKILN_CACHE_OUTCOME_OFF}),
            write_bundle({nullptr, {target}, JITKILN_OUTPUT_PTX, JITKILN_CACHE_OUTCOME_OFF})};
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    kiln::Bundle bundle;
    try {
        bundle = kiln::read_bundle("fuzz", sealed({data, data + size}));
    } catch (const kiln::Error&) {
        return 0;
    }
    const kiln::Binary binary(nullptr, std::move(bundle.targets), bundle.output,
                              JITKILN_CACHE_OUTCOME_OFF);
    for (std::size_t index = 0; index < binary.targets().size(); ++index) {
        use(binary, index);
    }
    kiln::read_bundle("written back", kiln::write_bundle(binary));
    return 0;
}
