// The start of a source, up to its heavy includes, as the recipe for a precompiled header.
#pragma once

#include "base/hash.hpp"
#include "compile/nvrtc_run.hpp"

#include <optional>

namespace kiln {

/// A header that a run of NVRTC took, from disk or from memory.
struct UsedHeader {
    std::string path;
    std::size_t bytes = 0;
    bool in_memory = false;
};

struct Prefix {
    std::string name;
    std::string text;
    std::map<std::string, Blob> headers;
    std::vector<std::string> options;
    bool exact = false;
    KILN_FIELDS(name, text, headers, options, exact)

    bool operator==(const Prefix&) const = default;
};

/// Fewer bytes of headers than this compile about as fast as a precompiled header loads.
inline constexpr std::size_t heavy_header_bytes = std::size_t{256} << 10U;

std::size_t total_bytes(const std::vector<UsedHeader>& headers);

/// The shortest start of `input` that brings in nine tenths of the bytes of `used`, or else all its
/// leading includes. So a small header that is being edited below CUB stays out of it. Nothing if
/// the headers are light, or code comes before them.
std::optional<Prefix> choose_prefix(const NvrtcInput& input, bool exact,
                                    const std::vector<UsedHeader>& used);

} // namespace kiln
