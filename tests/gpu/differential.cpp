// The sources of differential/, compiled by nvcc and by jitkiln, must give the same bits.
#include "gpu.hpp"
#include "link/kinds.hpp"

#include <limits>

namespace {

constexpr int lanes = 32;
constexpr int row_width = 1024;

std::vector<float> differential_inputs() {
    using Limits = std::numeric_limits<float>;
    std::vector<float> inputs{0.0F,
                              -0.0F,
                              Limits::infinity(),
                              -Limits::infinity(),
                              Limits::quiet_NaN(),
                              Limits::max(),
                              Limits::denorm_min(),
                              2.5F};
    while (inputs.size() < lanes) {
        inputs.push_back(0.37F * static_cast<float>(inputs.size()) - 6.0F);
    }
    return inputs;
}

// The sign and the payload of a NaN depend on the order of the operands, which is the compiler's.
std::uint64_t with_one_nan(std::uint64_t bits, std::uint64_t type) {
    const bool is_nan = (type == 406 && (bits & 0x7fffffffU) > 0x7f800000U) ||
                        (type == 807 && (bits << 1U) > 0xffe0000000000000U);
    return is_nan ? ~std::uint64_t{0} : bits;
}

std::vector<std::uint64_t> rows_of(const jitkiln::Binary& binary) {
    const jitkiln::Buffer<std::uint64_t> rows(
        std::vector<std::uint64_t>(std::size_t{lanes} * row_width));
    const jitkiln::Buffer<float> inputs(differential_inputs());
    binary.load().kernel("run").launch({1, lanes}, rows, row_width, inputs);
    return rows.read();
}

void compare_rows(const std::uint64_t* ours, const std::uint64_t* theirs) {
    REQUIRE(theirs[0] > 0);
    REQUIRE(theirs[0] < row_width);
    REQUIRE(ours[0] == theirs[0]);
    for (std::size_t i = 1; i < theirs[0]; i += 2) {
        INFO("result " << i / 2 << ", of type " << theirs[i + 1]);
        REQUIRE(ours[i + 1] == theirs[i + 1]);
        REQUIRE(with_one_nan(ours[i], ours[i + 1]) == with_one_nan(theirs[i], theirs[i + 1]));
    }
}

} // namespace

TEST_CASE("a source gives the same results from nvcc and from jitkiln", "[differential]") {
    NEEDS_GPU(80);
    if (!test::have_nvcc()) {
        return;
    }
    const std::string name = GENERATE(as<std::string>(), "limits", "math", "bit", "complex",
                                      "atomic", "half", "groups", "curand", "wmma", "host_code");
    INFO(name);
    const std::string folder = test::source_path("tests/gpu/differential");
    const std::string source = test::read(folder + "/" + name + ".cu");
    // Which products are fused is not a part of what code means.
    const std::vector<std::string> options{"-arch=" + jitkiln::device_info().architecture,
                                           "-I" + folder, "-std=c++20", "--expt-relaxed-constexpr",
                                           "-fmad=false"};
    jitkiln::Program program = test::program(source);
    for (const std::string& option : options) {
        program.add_option(option);
    }
    const std::vector<std::uint64_t> ours = rows_of(program.build());

    std::vector<std::string> words = options;
    words.emplace_back("-cubin");
    const std::string cubin = test::nvcc(source, words);
    const std::vector<std::uint64_t> theirs =
        rows_of(jitkiln::Binary::open(test::compiler(), cubin.data(), cubin.size()));
    for (std::size_t lane = 0; lane < lanes; ++lane) {
        INFO("lane " << lane);
        compare_rows(&ours[lane * row_width], &theirs[lane * row_width]);
    }
}
