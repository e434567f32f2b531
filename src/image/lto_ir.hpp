// LTO-IR. Only its header can be read: the code behind it is scrambled, and its size is not told.
#pragma once

#include "base/architecture.hpp"
#include "image/bytes.hpp"

namespace kiln {

inline constexpr std::string_view lto_ir_magic = "\xed\x43\x4e\x7f";

struct LtoIr {
    Architecture architecture; // virtual; the number is 0 for bare bitcode
    std::uint32_t cuda_version = 0;
};

/// NVVM IR from another compiler comes as LLVM bitcode, with no NVIDIA header.
bool is_llvm_bitcode(std::string_view bytes);

LtoIr read_lto_ir(const Bytes& bytes);

/// The oldest CUDA known to write that version of the container; 0 if it is older than all of them.
std::uint32_t cuda_version_of_lto_ir(std::uint32_t major, std::uint32_t minor);

} // namespace kiln
