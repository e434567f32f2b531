#include "image/unwind.hpp"

namespace kiln {
namespace {

/// The size of the frame in a function's DWARF unwind entry: the offset of DW_CFA_def_cfa R1.
std::uint32_t unwound_frame_size(std::string_view entry) {
    constexpr std::string_view define_frame = "\x0c\x81\x80\x80\x28";
    const std::size_t at = entry.find(define_frame);
    std::uint32_t size = 0;
    for (std::size_t i = 0; at < entry.size() && i < 4; ++i) {
        const std::size_t place = at + define_frame.size() + i;
        const unsigned byte = place < entry.size() ? static_cast<unsigned char>(entry[place]) : 0;
        size |= (byte & 0x7fU) << (7 * i);
        if (byte < 0x80) {
            break;
        }
    }
    return size;
}

} // namespace

std::vector<UnwoundFrame> unwound_frames(const Elf& elf) {
    constexpr std::uint64_t address_at = 20; // after a mark, the length and a pointer
    constexpr std::uint64_t prologue_bytes = 256;
    std::vector<UnwoundFrame> frames;
    for (const ElfSection& section : elf.sections()) {
        if (!is_relocations(section) || !section.name.ends_with(".debug_frame")) {
            continue;
        }
        const Bytes& table = elf.section(section.header.sh_info).bytes;
        for_each_relocation(section, [&](const Elf64_Rel& relocation) {
            const std::uint64_t start = relocation.r_offset - address_at;
            if (start < table.size() && relocation.r_offset <= table.size() &&
                table.read<std::uint32_t>(start) == UINT32_MAX) {
                const std::string_view prologue = table.view().substr(
                    start + 12, std::min(table.read<std::uint64_t>(start + 4), prologue_bytes));
                frames.push_back({elf.symbol(ELF64_R_SYM(relocation.r_info)).section,
                                  unwound_frame_size(prologue)});
            }
        });
    }
    return frames;
}

} // namespace kiln
