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

inline bool is_relocations(const ElfSection& section) {
    return section.header.sh_type == SHT_REL || section.header.sh_type == SHT_RELA;
}

template <class Visit>
void for_each_relocation(const ElfSection& section, Visit visit) {
    const std::size_t step =
        section.header.sh_type == SHT_RELA ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
    for (std::size_t offset = 0; offset < section.bytes.size(); offset += step) {
        visit(section.bytes.part(offset, step, "a relocation").read<Elf64_Rel>(0));
    }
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

inline constexpr std::uint16_t cuda_machine = 190;

/// Construction checks that every table, section, segment and name lies inside the bytes.
class Elf {
public:
    explicit Elf(Bytes file);
    Elf(const Elf&) = delete;
    Elf& operator=(const Elf&) = delete;

    const Bytes& file() const { return file_; }
    const Elf64_Ehdr& header() const { return header_; }
    const std::vector<ElfSection>& sections() const { return sections_; }
    const std::vector<ElfSymbol>& symbols() const { return symbols_; }

    const ElfSection* find_section(std::string_view name) const;
    const ElfSection& section(std::uint64_t index) const;
    const ElfSymbol& symbol(std::uint64_t index) const;

    /// The string at `offset` of the table that holds the symbols' names.
    std::string_view symbol_string(std::uint64_t offset) const;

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
