// LTO-IR. Only its header can be read: the code behind it is scrambled, and its size is not told.
#pragma once

#include "base/architecture.hpp"
#include "image/bytes.hpp"

namespace kiln {

inline constexpr std::string_view lto_ir_magic = "\xed\x43\x4e\x7f";

struct LtoIr {
    Architecture architecture; // virtual; the number is 0 if it does not tell
    std::uint32_t cuda_version = 0;
    std::string version; // of the container
};

/// Bitcode with no NVIDIA header is told apart only to be refused in clear words.
bool is_llvm_bitcode(std::string_view bytes);

LtoIr read_lto_ir(const Bytes& bytes);

/// The oldest CUDA known to write that version of the container; 0 if it is older than all of them.
std::uint32_t cuda_version_of_lto_ir(std::uint32_t major, std::uint32_t minor);

} // namespace kiln
