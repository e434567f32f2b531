// The translation units inside an image, each with its code for one or more architectures.
#pragma once

#include "image/image.hpp"

namespace kiln {

/// Code as it lies in its container. It points into the image.
struct PackedCode {
    jitkiln_format format = JITKILN_FORMAT_CUBIN; // a cubin, PTX or LTO-IR
    Architecture architecture;
    std::uint32_t cuda_version = 0;
    std::string_view bytes;
    std::uint64_t unpacked_size = 0;
    bool is_fatbin_entry = false; // then `bytes` starts with the entry's header
    std::string version;          // of PTX or LTO-IR, such as "9.0"
};

struct Unit {
    std::string name; // "libblas.a(gemv.o)" for a member of an archive
    std::vector<PackedCode> code;
    /// From a host object that was compiled without -rdc, or from one that is linked already.
    bool is_whole_program = false;
};

/// Reading the PTX files in an archive takes far longer than all else.
enum class PtxMembers : std::uint8_t { listed, left_out };

/// Checks the containers, but not the code in them. Objects with no device code give no unit.
std::vector<Unit> list_units(const Image& image, PtxMembers ptx = PtxMembers::listed);

/// Decompresses and checks the code.
Code unpack(const Unit& unit, const PackedCode& code);

/// The newest code of that format which can become code for `target`, or null.
const PackedCode* best_code(const Unit& unit, jitkiln_format format, Architecture target);

} // namespace kiln
