#include "support/api.hpp"

using namespace test;

namespace {

// tests/binary/version1.jkb is this program's bundle, made by jitkiln 0.9 with CUDA 12.4.
Program bundled_program() {
    return program()
        .add_source("blur.cu", R"(
            enum class Edge : short { clamp };
            JITKILN_SPEC(int, radius, 3);
            __constant__ float weights[4] = {1, 2, 3, 4};
            __device__ char seen[JITKILN_MAX_SHARED_BYTES / 1024];
            using real = float;
            template <class T> __global__ void blur(T* p, Edge) {
                int idle;
                *p = weights[radius] + seen[0];
            })")
        .add_target("compute_80")
        .add_name("blur<real>")
        .declare_spec("first", "weights", 0, JITKILN_TYPE_FLOAT32)
        .set_spec("radius", 2)
        .set_shared_cap(65536);
}

void check_contents(const Binary& binary) {
    REQUIRE(binary.target_count() == 2);
    CHECK(binary.target(0).architecture() == "sm_90");
    CHECK(binary.target(1).architecture() == "compute_80");
    CHECK(default_of<int>(binary, "radius") == 2);
    CHECK(default_of<float>(binary, "first") == 1);
    for (const jitkiln::Target& target : binary.targets()) {
        CHECK(target.kernel("blur<real>").params.at(1).scalar == JITKILN_SCALAR_INT16);
        CHECK(names_of(target.symbols()) == Names{"seen", "weights"});
        CHECK(target.max_shared_bytes() == 65536);
        CHECK(target.diagnostics().at(0).line == 8);
        CHECK_THAT(target.log(), has("idle"));
    }
}

jitkiln::Error failure_to_open(const std::string& bytes) {
    return failure([&] { Binary::open(compiler(), bytes.data(), bytes.size()); });
}

} // namespace

TEST_CASE("a bundle opens with no toolkit, and has all that the binary had") {
    const Scratch scratch;
    const Binary built = bundled_program().build();
    check_contents(built);
    built.save_bundle(scratch / "blur.jkb");
    const Compiler bare = Compiler().set_toolkit(scratch.path());
    const Binary opened = Binary::open_file(bare, scratch / "blur.jkb");
    check_contents(opened);
    CHECK(opened.cache_outcome() == JITKILN_CACHE_OUTCOME_OFF);
    CHECK(opened.bundle() == built.bundle());
    check_contents(Program(bare).add_input_file(scratch / "blur.jkb").build());
}

TEST_CASE("a bundle of version 1 still opens, and its constants still fold") {
    const std::string path = source_path("tests/binary/version1.jkb");
    check_contents(Binary::open_file(compiler(), path));
    const Binary folded =
        program().add_input_file(path).set_spec("radius", 1).fold_spec("radius").build();
    CHECK(folded.target_count() == 1);
    CHECK(spec_of(folded, "radius").folded);
}

TEST_CASE("a damaged bundle is refused, and says how") {
    const std::string good = read(source_path("tests/binary/version1.jkb"));
    for (const std::size_t size : {std::size_t{2}, std::size_t{20}, good.size() - 1}) {
        check_error(failure_to_open(good.substr(0, size)), JITKILN_ERROR_BAD_IMAGE, {"damaged"});
    }
    check_error(failure_to_open(good + "x"), JITKILN_ERROR_BAD_IMAGE, {"too long"});
    std::string flipped = good;
    flipped[good.size() / 2] ^= 1;
    check_error(failure_to_open(flipped), JITKILN_ERROR_BAD_IMAGE, {"checksum"});
    check_error(failure_to_open(std::string(good).erase(4, 1)), JITKILN_ERROR_BAD_IMAGE,
                {"text mode"});
    std::string later = good;
    later[8] = 2;
    check_error(failure_to_open(later), JITKILN_ERROR_UNSUPPORTED, {"version 2", "version 1"});
}
