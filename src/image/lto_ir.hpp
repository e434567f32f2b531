// LTO-IR. Only its header can be read: the code behind it is scrambled, and its size is not told.
#pragma once

#include "image/bytes.hpp"
#include "image/units.hpp"

namespace kiln {

inline constexpr std::string_view lto_ir_magic = "\xed\x43\x4e\x7f";

/// Bitcode with no NVIDIA header is told apart only to be refused in clear words.
bool is_llvm_bitcode(std::string_view bytes);

/// The number of its architecture is 0 if it does not tell.
PackedCode read_lto_ir(const Bytes& bytes);

/// The oldest CUDA known to write that version of the container; 0 if it is older than all of them.
std::uint32_t cuda_version_of_lto_ir(std::uint32_t major, std::uint32_t minor);

} // namespace kiln
