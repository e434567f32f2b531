#include "image/elf.hpp"

#include <algorithm>

namespace kiln {
namespace {

// Before linking, cubins give memory with no initial value these types in place of SHT_NOBITS.
constexpr std::uint32_t cuda_global = 0x70000007;
constexpr std::uint32_t cuda_local = 0x70000009;
constexpr std::uint32_t cuda_shared = 0x7000000a;
constexpr std::uint32_t cuda_reserved_shared = 0x70000015;

bool takes_room(const Elf64_Ehdr& file, std::uint32_t type) {
    const bool is_blank_cuda_memory =
        file.e_machine == cuda_machine && (type == cuda_global || type == cuda_local ||
                                           type == cuda_shared || type == cuda_reserved_shared);
    return type != SHT_NULL && type != SHT_NOBITS && !is_blank_cuda_memory;
}

} // namespace

Elf::Elf(Bytes file)
    : file_(file), header_(file.read<Elf64_Ehdr>(0, "the ELF header")),
      name_budget_(std::uint64_t{16} * file.size()) {
    if (!file_.view().starts_with(ELFMAG)) {
        file_.damaged("it does not start with an ELF header");
    }
    if (header_.e_ident[EI_CLASS] != ELFCLASS64 || header_.e_ident[EI_DATA] != ELFDATA2LSB) {
        file_.damaged("it is not 64-bit little-endian ELF");
    }
    read_sections();
    check_segments();
    read_symbols();
}

void Elf::read_sections() {
    if (header_.e_shoff < sizeof header_ || header_.e_shentsize != sizeof(Elf64_Shdr)) {
        file_.damaged("it has no valid section table");
    }
    // Numbers that do not fit the header are in the first section's entry.
    const auto first = file_.read<Elf64_Shdr>(header_.e_shoff, "the section table");
    const std::uint64_t count = header_.e_shnum != 0 ? header_.e_shnum : first.sh_size;
    const std::uint64_t names =
        header_.e_shstrndx != SHN_XINDEX ? header_.e_shstrndx : first.sh_link;
    if (count > UINT32_MAX) {
        file_.damaged("it has no valid section table");
    }
    const Bytes table = file_.part(header_.e_shoff, count * sizeof first, "the section table");
    sections_.resize(count);
    for (std::size_t index = 0; index < count; ++index) {
        const auto header = table.read<Elf64_Shdr>(index * sizeof first);
        sections_[index].header = header;
        sections_[index].bytes = takes_room(header_, header.sh_type)
                                     ? file_.part(header.sh_offset, header.sh_size, "a section")
                                     : file_.part(0, 0, "a section");
    }
    const Bytes strings = section(names).bytes;
    for (ElfSection& each : sections_) {
        each.name = string_at(strings, each.header.sh_name);
    }
}

void Elf::check_segments() const {
    if (header_.e_phnum == 0) {
        return;
    }
    if (header_.e_phentsize != sizeof(Elf64_Phdr)) {
        file_.damaged("it has no valid segment table");
    }
    const Bytes table =
        file_.part(header_.e_phoff, header_.e_phnum * sizeof(Elf64_Phdr), "the segment table");
    for (std::size_t offset = 0; offset < table.size(); offset += sizeof(Elf64_Phdr)) {
        const auto segment = table.read<Elf64_Phdr>(offset);
        if (segment.p_filesz != 0) {
            file_.part(segment.p_offset, segment.p_filesz, "a segment");
        }
    }
}

void Elf::read_symbols() {
    const ElfSection* table = nullptr;
    Bytes wide_indexes = file_.part(0, 0, "a section");
    for (const ElfSection& each : sections_) {
        if (each.header.sh_type == SHT_SYMTAB && table == nullptr) {
            table = &each;
        } else if (each.header.sh_type == SHT_SYMTAB_SHNDX && wide_indexes.size() == 0) {
            wide_indexes = each.bytes;
        }
    }
    if (table == nullptr) {
        return;
    }
    if (table->header.sh_entsize != sizeof(Elf64_Sym) ||
        table->bytes.size() % sizeof(Elf64_Sym) != 0) {
        file_.damaged("its symbol table has entries of a wrong size");
    }
    symbol_strings_ = section(table->header.sh_link).bytes;
    symbols_.resize(table->bytes.size() / sizeof(Elf64_Sym));
    for (std::size_t index = 0; index < symbols_.size(); ++index) {
        const auto raw = table->bytes.read<Elf64_Sym>(index * sizeof(Elf64_Sym));
        ElfSymbol& each = symbols_[index];
        each.name = symbol_string(raw.st_name);
        each.value = raw.st_value;
        each.size = raw.st_size;
        each.is_defined = raw.st_shndx != SHN_UNDEF;
        each.type = ELF64_ST_TYPE(raw.st_info);
        each.binding = ELF64_ST_BIND(raw.st_info);
        each.other = raw.st_other;
        if (raw.st_shndx == SHN_XINDEX) {
            each.section = &section(wide_indexes.read<std::uint32_t>(index * 4, "a section index"));
        } else if (each.is_defined && raw.st_shndx < SHN_LORESERVE) {
            each.section = &section(raw.st_shndx);
        }
    }
}

std::string_view Elf::string_at(const Bytes& table, std::uint64_t offset) const {
    const std::size_t end = table.view().find('\0', offset);
    if (end == std::string_view::npos) {
        file_.damaged("a name lies outside its string table");
    }
    if (end - offset > name_budget_) {
        file_.damaged("its names are far longer than the file");
    }
    name_budget_ -= end - offset;
    return table.view().substr(offset, end - offset);
}

std::string_view Elf::symbol_string(std::uint64_t offset) const {
    return string_at(symbol_strings_, offset);
}

const ElfSection* Elf::find_section(std::string_view name) const {
    const auto found = std::ranges::find(sections_, name, &ElfSection::name);
    return found != sections_.end() ? &*found : nullptr;
}

const ElfSection& Elf::section(std::uint64_t index) const {
    if (index >= sections_.size()) {
        file_.damaged(fmt::format("it refers to section {} of {}", index, sections_.size()));
    }
    return sections_[index];
}

const ElfSymbol& Elf::symbol(std::uint64_t index) const {
    if (index >= symbols_.size()) {
        file_.damaged(fmt::format("it refers to symbol {} of {}", index, symbols_.size()));
    }
    return symbols_[index];
}

} // namespace kiln
