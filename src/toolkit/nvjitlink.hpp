// nvJitLink, declared here so that jitkiln builds with no CUDA headers. tests/link checks these
// declarations against nvJitLink.h.
#pragma once

#include "toolkit/toolkit.hpp"

#include <cstdint>

namespace kiln {

struct NvJitLink {
    using Result = int;
    using Handle = struct NvJitLinkTag*;

    static constexpr Result success = 0;
    static constexpr int cubin_input = 1;
    static constexpr int ptx_input = 2;
    static constexpr int lto_ir_input = 3;
    static constexpr int fatbin_input = 4;

    std::uint32_t version = 0; // 1000 * major + 10 * minor

    Result (*create)(Handle*, std::uint32_t, const char* const*) = nullptr;
    Result (*destroy)(Handle*) = nullptr;
    Result (*add_data)(Handle, int, const void*, std::size_t, const char*) = nullptr;
    Result (*complete)(Handle) = nullptr;

    /// The two calls that fetch one output.
    struct Output {
        Result (*size)(Handle, std::size_t*) = nullptr;
        Result (*copy)(Handle, char*) = nullptr;
    };
    Output cubin;
    Output ptx;
    Output error_log;
    Output info_log;
};

/// Loads the toolkit's nvJitLink. Throws JITKILN_ERROR_NO_TOOLKIT, also if the toolkit has none.
NvJitLink load_nvjitlink(const Toolkit& toolkit);

/// As 1000 * major + 10 * minor; 0 if the toolkit has no nvJitLink.
std::uint32_t nvjitlink_version(const Toolkit& toolkit);

} // namespace kiln
