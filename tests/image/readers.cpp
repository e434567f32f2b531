// The readers themselves, for what would take too long through a build or does not show in one.
#include "image/image.hpp"
#include "image/initial_values.hpp"
#include "image/ptx.hpp"
#include "image/units.hpp"
#include "link/support.hpp"

#include <random>

namespace test {
namespace {

kiln::Image image_from(const std::string& bytes) {
    return {"input", kiln::detect_format(bytes).value(), kiln::Blob(bytes)};
}

/// The message if the bytes are refused, else "".
std::string refusal(const std::string& bytes) {
    try {
        kiln::list_code(image_from(bytes));
    } catch (const kiln::Error& error) {
        return error.status == JITKILN_ERROR_BAD_IMAGE ? error.message : "another status";
    }
    return "";
}

std::vector<std::pair<std::string, std::string>> binary_samples() {
    const std::string cubin = as_input("cubin", defines_twice);
    const Scratch scratch;
    run_tool({"ar", "rc", scratch / "lib.a", scratch.write("a_long_name_for_a_member.o", cubin)});
    std::vector<std::pair<std::string, std::string>> samples = {
        {"linked cubin", image_of(program(saxpy).build())},
        {"cubin", cubin},
        {"archive", read(scratch / "lib.a")}};
    for (const std::string& kind : nvcc_kinds()) {
        samples.emplace_back(kind, as_input(kind, defines_twice));
    }
    return samples;
}

} // namespace

TEST_CASE("an image that is cut at any length is refused, or has no code left") {
    for (const auto& [kind, bytes] : binary_samples()) {
        INFO(kind);
        CHECK(refusal(bytes).empty());
        std::vector<std::size_t> passed;
        for (std::size_t size = 1; size < bytes.size(); ++size) {
            const std::string part = bytes.substr(0, size);
            const std::string message = refusal(part);
            if (!message.starts_with("'input' is truncated or damaged") &&
                !(kind == "archive" && kiln::list_code(image_from(part)).empty())) {
                passed.push_back(size);
            }
        }
        CHECK(passed.empty());
    }
}

TEST_CASE("PTX that is cut inside a declaration is refused") {
    const std::string ptx = as_input("ptx", saxpy);
    std::vector<std::size_t> passed;
    const auto try_lengths = [&](std::size_t from, std::size_t to) {
        for (std::size_t size = from; size <= to; ++size) {
            if (!refusal(ptx.substr(0, size)).starts_with("'input' is truncated or damaged")) {
                passed.push_back(size);
            }
        }
    };
    try_lengths(ptx.find("NVIDIA") + 6, ptx.find(".target") + 12);
    try_lengths(ptx.find(".visible") + 1, ptx.rfind('}'));
    CHECK(passed == std::vector<std::size_t>{});
}

TEST_CASE("an image with random bytes changed is read or refused") {
    std::mt19937 random(1);
    for (const auto& [kind, bytes] : binary_samples()) {
        INFO(kind);
        int refused = 0;
        for (int round = 0; round < 300; ++round) {
            std::string changed = bytes;
            for (int i = 0; i < 8; ++i) {
                changed[8 + random() % (bytes.size() - 8)] = static_cast<char>(random());
            }
            const std::string message = refusal(changed);
            REQUIRE((message.empty() || message.starts_with("'input")));
            refused += message.empty() ? 0 : 1;
        }
        CHECK(refused > 0);
    }
}

TEST_CASE("C++ is not taken for an image") {
    for (const char* text : {"// .version 8.0\nint x;", "/* .version */ int x;", "#define A", "B",
                             "\xef\xbb\xbfint x;", "// only a comment", " ", "...;"}) {
        INFO(text);
        CHECK_FALSE(kiln::detect_format(text).has_value());
    }
}

TEST_CASE("the code of the toolkit in use needs no later CUDA, and tells its architecture") {
    const std::uint32_t version = compiler().toolkit_info().nvrtc_version;
    for (const char* kind : {"ptx", "ltoir"}) {
        INFO(kind);
        const kiln::Code code = kiln::list_code(image_from(as_input(kind, saxpy, "sm_90a"))).at(0);
        CHECK(code.architecture.name() == "compute_90a");
        CHECK(code.cuda_version <= version);
    }
    const std::string ptx = as_input("ptx", saxpy);
    CHECK(kiln::read_ptx({"ptx", ptx}).version == kiln::ptx_version_of_cuda(version));
}

TEST_CASE("the initial value of a variable reads alike from a cubin and PTX") {
    const char* const source = R"(
        struct Mixed { short a; char b; float c; };
        __constant__ Mixed mixed = {-2, 3, 0.5f};
        __constant__ double real = -1.5;
        __device__ int sparse[4] = {0, -7};
        __device__ int blank;
        __device__ int* address = &blank;)";
    const kiln::Image image = image_from(as_input(GENERATE("cubin", "ptx"), source));
    using namespace std::string_literals;
    CHECK(kiln::InitialValues(image).of("mixed") == "\xfe\xff\3\0\0\0\0\x3f"s);
    CHECK(kiln::InitialValues(image).of("real") == "\0\0\0\0\0\0\xf8\xbf"s);
    CHECK(kiln::InitialValues(image).of("sparse") == "\0\0\0\0\xf9\xff\xff\xff\0\0\0\0\0\0\0\0"s);
    CHECK(kiln::InitialValues(image).of("blank") == "\0\0\0\0"s);
    CHECK_FALSE(kiln::InitialValues(image).of("address").has_value());
    CHECK_FALSE(kiln::InitialValues(image).of("absent").has_value());
}

} // namespace test
