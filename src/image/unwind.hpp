// The sizes of stack frames, as a cubin's DWARF unwind table gives them.
#pragma once

#include "image/elf.hpp"

namespace kiln {

struct UnwoundFrame {
    const ElfSection* code; // that holds the function
    std::uint32_t bytes;
};

std::vector<UnwoundFrame> unwound_frames(const Elf& elf);

} // namespace kiln
