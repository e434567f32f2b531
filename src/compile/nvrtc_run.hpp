// One run of NVRTC, from values to values. It adds nothing and mends nothing.
#pragma once

#include "base/blob.hpp"
#include "toolkit/toolkit.hpp"

#include <jitkiln/jitkiln.h>

#include <map>

namespace kiln {

struct NvrtcInput {
    std::string name;
    std::string text;
    std::map<std::string, Blob> headers;
    std::vector<std::string> options;
    std::vector<std::string> names;
    jitkiln_format format = JITKILN_FORMAT_CUBIN; // which output to fetch
};

struct NvrtcOutput {
    bool succeeded = false;
    std::string log;
    Blob image;
    std::string ptx;                                  // from which a cubin was made
    std::map<std::string, std::string> lowered_names; // by name expression
};

/// A compile that fails is an output, not an exception.
NvrtcOutput run_nvrtc(const Toolkit& toolkit, const NvrtcInput& input);

/// Whether the option makes NVRTC read or write precompiled headers or time traces.
bool makes_nvrtc_use_files(std::string_view option);

} // namespace kiln
