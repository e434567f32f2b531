// For tests that build programs through src/, below the C API.
#pragma once

#include "support/catch.hpp"
#include "support/scratch.hpp"

#include "build/build.hpp"

namespace test {

/// For sm_90. All programs share one compiler, and so its workers and counters.
inline kiln::Program program(const std::string& text) {
    static const auto compiler = std::make_shared<kiln::Compiler>(build_path("jitkiln-worker"));
    kiln::Program made;
    made.compiler = compiler;
    made.directory = "/";
    made.inputs.push_back({"source.cu", kiln::Blob(text), true, {}});
    made.targets.push_back({90});
    return made;
}

template <class Call>
jitkiln_status status_of(const Call& call) {
    try {
        call();
    } catch (const kiln::Error& error) {
        return error.status;
    }
    return JITKILN_OK;
}

template <class T>
std::string bytes_of(const T& value) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
}

} // namespace test
