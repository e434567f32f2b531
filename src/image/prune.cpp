#include "image/prune.hpp"

#include "base/tokens.hpp"
#include "image/elf.hpp"

#include <algorithm>
#include <unordered_map>

namespace kiln {
namespace {

using Mentions = std::unordered_map<std::string_view, std::size_t>;

// Comments and strings count too, which can only keep more.
Mentions count_mangled_names(std::string_view ptx) {
    Mentions mentions;
    for (std::size_t at = ptx.find("_Z"); at != std::string_view::npos; at = ptx.find("_Z", at)) {
        const std::string_view name = first_word(ptx.substr(at));
        ++mentions[name];
        at += name.size();
    }
    return mentions;
}

// By symbol index.
std::vector<bool> find_unused(const Elf& elf, Mentions mentions) {
    std::vector<bool> unused;
    for (const ElfSymbol& symbol : elf.symbols()) {
        unused.push_back(symbol.type == STT_OBJECT && symbol.binding == STB_LOCAL &&
                         symbol.other == 0 && symbol.section != nullptr &&
                         symbol.section->name.starts_with(".nv.global") &&
                         mentions[symbol.name] == 1);
    }
    elf.for_each_relocation([&](const ElfRelocation& each) {
        // Code takes the address of a global variable from this table, which has a slot for each.
        if (each.target.name == ".nv.constant4") {
            return;
        }
        unused[&each.symbol - elf.symbols().data()] = false;
        // The driver writes an address into such a variable, so it has to be there.
        for (std::size_t i = 0; each.target.name == ".nv.global.init" && i < unused.size(); ++i) {
            const ElfSymbol& symbol = elf.symbols()[i];
            if (symbol.section == &each.target && each.offset - symbol.value < symbol.size) {
                unused[i] = false;
            }
        }
    });
    return unused;
}

} // namespace

std::set<std::string> unused_variables(std::string_view ptx,
                                       const std::vector<SymbolInfo>& symbols) {
    std::set<std::string> unused;
    Mentions mentions = symbols.empty() ? Mentions() : count_mangled_names(ptx);
    for (const SymbolInfo& symbol : symbols) {
        const auto mention = mentions.find(symbol.lowered_name);
        if (symbol.space == JITKILN_SPACE_GLOBAL && mention != mentions.end() &&
            mention->second == 1) {
            const std::size_t line = ptx.rfind('\n', mention->first.data() - ptx.data()) + 1;
            if (!ptx.substr(line).starts_with(".visible")) {
                unused.insert(symbol.lowered_name);
            }
        }
    }
    return unused;
}

Blob drop_unused_variables(const Image& cubin, std::string_view ptx,
                           const std::vector<SymbolInfo>& listed) {
    const Elf elf(Bytes(cubin.name, cubin.bytes.view()));
    const ElfSection* const table = elf.find_section(".symtab");
    // From sm_100 on a cubin has a second copy of its tables.
    const bool has_copies = std::ranges::any_of(
        elf.sections(), [](auto& each) { return each.name.starts_with(".nv.merc"); });
    if (table == nullptr || has_copies || elf.header().e_type != ET_EXEC) {
        return cubin.bytes;
    }
    Mentions mentions = count_mangled_names(ptx);
    for (const SymbolInfo& symbol : listed) {
        mentions.erase(symbol.lowered_name);
    }
    const std::vector<bool> unused = find_unused(elf, std::move(mentions));

    std::string bytes(cubin.bytes.view());
    for (std::size_t i = 0; i < unused.size(); ++i) {
        if (unused[i]) {
            std::memset(&bytes[table->header.sh_offset + i * sizeof(Elf64_Sym)], 0,
                        sizeof(Elf64_Sym));
        }
    }
    for (std::size_t i = 0; i < elf.sections().size(); ++i) {
        const ElfSection& section = elf.sections()[i];
        const std::size_t step = relocation_size(section);
        if (step == 0) {
            continue;
        }
        Elf64_Shdr header = section.header;
        header.sh_size = 0;
        for (std::size_t at = 0; at < section.bytes.size(); at += step) {
            if (!unused.at(ELF64_R_SYM(section.bytes.read<Elf64_Rel>(at).r_info))) {
                section.bytes.view().copy(&bytes[header.sh_offset + header.sh_size], step, at);
                header.sh_size += step;
            }
        }
        std::memcpy(&bytes[elf.header().e_shoff + i * sizeof header], &header, sizeof header);
    }
    return Blob(std::move(bytes));
}

} // namespace kiln
