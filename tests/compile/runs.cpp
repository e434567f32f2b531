// How many runs of NVRTC a source takes, and what it reads.
#include "support.hpp"

#include "compile/front_end.hpp"
#include "toolkit/nvrtc.hpp"

#include <filesystem>
#include <utility>

namespace {

int runs = 0;
kiln::nvrtc::Result (*real_compile)(kiln::nvrtc::Program, int, const char* const*) = nullptr;

int runs_of(const kiln::CompileRequest& request, kiln::Reads* reads = nullptr) {
    auto& table = const_cast<kiln::nvrtc::Library&>(kiln::nvrtc::load(test::toolkit()));
    real_compile = std::exchange(table.compile_program, [](auto... arguments) {
        ++runs;
        return real_compile(arguments...);
    });
    runs = 0;
    kiln::FileTrace trace(std::filesystem::current_path());
    const kiln::CompileResult result = kiln::compile_with_nvrtc(test::toolkit(), request, trace);
    table.compile_program = real_compile;
    CHECK((!result.refusal && result.doubt.weight == kiln::Doubt::none));
    if (reads != nullptr) {
        *reads = trace.record().reads();
    }
    return runs;
}

} // namespace

TEST_CASE("a plain kernel takes one run of NVRTC, and depends on no file") {
    kiln::Reads reads;
    CHECK(runs_of(
              test::request("extern \"C\" __global__ void k(float* o, uint n) { o[n] = INFINITY; }",
                            {"-Iinclude"}),
              &reads) == 1);
    CHECK(reads.files.size() + reads.absent.size() == 0);
}

TEST_CASE("helpers, constants, standard headers and computed includes take no more runs") {
    const test::WorkingFolder folder;
    folder.write("a.h", "namespace lib { extern \"C\" __global__ void in_header(float*) {} }\n");
    CHECK(runs_of(test::request(R"(
        #include <cmath>
        #include <cstdint>
        #define HEADER "a.h"
        #include HEADER
        constexpr int tile = 16;
        struct Traits { static constexpr int lanes = 4; };
        __constant__ float taps[tile];
        __device__ int count;
        #if 0
        __global__ void absent(int) {}
        #endif
        float twice(float x) { return 2 * x; }
        __global__ void k(int*) {}
        __global__ void k(float* o) { *o = twice(std::pow(taps[count], Traits::lanes)); })")) == 1);
}
