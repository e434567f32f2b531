// For tests that see only the public API, mostly through its thin C++ form.
#pragma once

#include "support/catch.hpp"
#include "support/scratch.hpp"

#include <jitkiln/jitkiln.hpp>

#include <cstring>

namespace test {

using jitkiln::Binary;
using jitkiln::Compiler;
using jitkiln::Program;
using Names = std::vector<std::string>;

inline constexpr const char* saxpy = R"(
__global__ void saxpy(int n, float a, const float* x, float* y) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
})";

/// Shared by the cases that neither count steps nor change settings, so that they share workers.
const Compiler& compiler();

/// With an empty cache in `scratch`.
Compiler fresh_compiler(const Scratch& scratch);

/// For sm_90, with one source if `text` is not empty.
Program program(const std::string& text = "", const Compiler& owner = compiler());

/// The error of a call that must fail.
template <class Call>
jitkiln::Error failure(const Call& call) {
    try {
        call();
    } catch (const jitkiln::Error& error) {
        return error;
    }
    return {JITKILN_OK, "the call succeeded"};
}

void check_error(const jitkiln::Error& error, jitkiln_status status, const Names& parts);

/// The build fails with that status, and its message has each of the parts.
void check_fails(const Program& program, jitkiln_status status, const Names& parts);

template <class Item>
Names names_of(const std::vector<Item>& items) {
    Names names;
    names.reserve(items.size());
    for (const Item& item : items) {
        names.push_back(item.name);
    }
    return names;
}

/// The bytes of the first image of the first target.
std::string image_of(const Binary& binary);

jitkiln::SpecInfo spec_of(const Binary& binary, const std::string& name);

template <class T>
T default_of(const Binary& binary, const std::string& name) {
    const jitkiln::SpecInfo spec = spec_of(binary, name);
    REQUIRE(spec.default_value.size() == sizeof(T));
    T value{};
    std::memcpy(&value, spec.default_value.data(), sizeof value);
    return value;
}

} // namespace test
