// The declarations of a PTX module. Instructions are left for ptxas to judge.
#pragma once

#include "image/bytes.hpp"
#include "image/linkage.hpp"

namespace kiln {

struct PtxVariable {
    std::string_view name;
    std::string_view type; // of an element, such as ".u32"
    std::uint32_t element_bytes = 0;
    std::uint64_t size = 0;
    std::string_view initializer; // the text after '='; else empty, at the place for one
    std::uint32_t rank = 0;       // how deep the braces of its initializer go
};

/// The body of a function, the initializer of a variable, or what an .alias stands for.
struct PtxDefinition {
    std::string_view name;
    std::string_view text;
    bool is_body = false;
    bool passes_registers = false; // it has a .reg parameter or result
};

/// It points into the text that it was read from.
struct Ptx {
    Bytes text;                // without a byte order mark and closing NULs
    std::uint32_t version = 0; // 10 * major + minor
    Architecture architecture;
    /// With lowered names only, in no order, and with the compiler's own variables.
    Reflection reflection;
    Linkage linkage; // declarations that nothing uses are left out
    std::vector<PtxVariable> variables;
    std::vector<PtxDefinition> definitions;
};

/// Whether the first word outside comments is .version, as it is in no C++, or the text is
/// PTX that was cut off before that.
bool is_ptx(std::string_view text);

Ptx read_ptx(Bytes text);

/// The oldest CUDA that reads PTX of that version, as 1000 * major + 10 * minor.
std::uint32_t cuda_version_of_ptx(std::uint32_t ptx_version);

/// The PTX version that came with that CUDA, as 10 * major + minor.
std::uint32_t ptx_version_of_cuda(std::uint32_t cuda_version);

} // namespace kiln
