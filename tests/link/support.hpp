// These tests see only the public API. With no GPU, a symbol or a kernel of an input shows that the
// input is in the linked code; tests/gpu/linking.cpp runs it.
#pragma once

#include "kinds.hpp"
#include "support/api.hpp"

namespace test {

inline constexpr const char* calls_twice = R"(
namespace lib { __device__ float twice(float); }
__global__ void run(float* p) { *p = lib::twice(*p); })";

inline constexpr const char* defines_twice = R"(
namespace lib {
__constant__ float factor = 2;
__device__ float twice(float x) { return factor * x; }
})";

/// For sm_90, from the names and bytes of inputs.
inline Program linking(const std::vector<std::pair<std::string, std::string>>& inputs,
                       const std::string& target = "sm_90") {
    Program made(compiler());
    for (const auto& [name, bytes] : inputs) {
        add_bytes(made, name, bytes);
    }
    return made.add_target(target);
}

/// The target of a build, once it is known to be loadable as it is.
inline jitkiln::Target linked(const Program& made) {
    const Binary binary = made.build();
    const std::string image = image_of(binary);
    CHECK(Binary::open(compiler(), image.data(), image.size()).target_count() == 1);
    return binary.target();
}

inline bool has_architecture(std::uint32_t number) {
    const std::vector<std::uint32_t> known = compiler().toolkit_info().architectures;
    return std::find(known.begin(), known.end(), number) != known.end();
}

} // namespace test
