// 64-bit little-endian ELF, as both cubins and host objects are.
#pragma once

#include "image/bytes.hpp"

#include <elf.h>

namespace kiln {

struct ElfSection {
    std::string_view name;
    Elf64_Shdr header{};
    Bytes bytes; // empty if the section takes no room in the file
};

/// The size of each entry; 0 if the section holds no relocations.
inline std::size_t relocation_size(const ElfSection& section) {
    return section.header.sh_type == SHT_RELA  ? sizeof(Elf64_Rela)
           : section.header.sh_type == SHT_REL ? sizeof(Elf64_Rel)
                                               : 0;
}

struct ElfSymbol {
    std::string_view name;
    std::uint64_t value = 0;
    std::uint64_t size = 0;
    const ElfSection* section = nullptr; // null if it is undefined, absolute or common
    bool is_defined = false;
    std::uint8_t type = 0;
    std::uint8_t binding = 0;
    std::uint8_t other = 0;
};

/// That the address of `symbol` goes to `offset` of `target`.
struct ElfRelocation {
    const ElfSection& target;
    std::uint64_t offset;
    const ElfSymbol& symbol;
};

inline constexpr std::uint16_t cuda_machine = 190;

/// Construction checks that every table, section, segment and name lies inside the bytes.
class Elf {
public:
    explicit Elf(Bytes file);
    Elf(const Elf&) = delete;
    Elf& operator=(const Elf&) = delete;

    const Elf64_Ehdr& header() const { return header_; }
    const std::vector<ElfSection>& sections() const { return sections_; }
    const std::vector<ElfSymbol>& symbols() const { return symbols_; }

    const ElfSection* find_section(std::string_view name) const;
    const ElfSection& section(std::uint64_t index) const;
    const ElfSymbol& symbol(std::uint64_t index) const;

    /// The string at `offset` of the table that holds the symbols' names.
    std::string_view symbol_string(std::uint64_t offset) const;

    template <class Visit>
    void for_each_relocation(Visit visit) const {
        for (const ElfSection& table : sections_) {
            const std::size_t step = relocation_size(table);
            for (std::size_t at = 0; step != 0 && at < table.bytes.size(); at += step) {
                const auto entry = table.bytes.part(at, step, "a relocation").read<Elf64_Rel>(0);
                visit(ElfRelocation{section(table.header.sh_info), entry.r_offset,
                                    symbol(ELF64_R_SYM(entry.r_info))});
            }
        }
    }

private:
    void read_sections();
    void check_segments() const;
    void read_symbols();
    std::string_view string_at(const Bytes& table, std::uint64_t offset) const;

    Bytes file_;
    Elf64_Ehdr header_;
    std::vector<ElfSection> sections_;
    std::vector<ElfSymbol> symbols_;
    Bytes symbol_strings_;
    // Names may overlap, so without a bound a small file could cost quadratic time and memory.
    mutable std::uint64_t name_budget_;
};

} // namespace kiln
