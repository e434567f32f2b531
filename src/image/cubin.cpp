#include "image/cubin.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <set>
#include <unordered_map>

namespace kiln {
namespace {

constexpr std::uint32_t info_section = 0x70000000;
constexpr std::uint32_t prototype_section = 0x70000002;
constexpr std::uint8_t unlinked_variable = 13; // a symbol type

// Bits of st_other. Only an unlinked cubin tells a variable's space there.
constexpr std::uint8_t managed_bit = 0x04;
constexpr std::uint8_t kernel_bit = 0x10;
constexpr std::uint8_t space_bits = 0xe0;
constexpr std::uint8_t shared_space = 0x40;
constexpr std::uint8_t constant_space = 0x80;

// From sm_90 on, the shared section of a linked kernel starts with the system's part.
constexpr std::uint32_t reserved_shared_bytes = 1024;

enum Attribute : std::uint8_t {
    max_threads = 0x05,
    required_threads = 0x10,
    frame_size = 0x11,
    stack_size = 0x12,
    small_param = 0x17,
    register_count = 0x2f,
    cluster_size = 0x3d,
    large_param = 0x45,
    barrier_count = 0x4c,
    blocks_are_clusters = 0x5b,
};

/// An entry of a .nv.info or .nv.compat section: u8 format, u8 attribute, u16 value or length.
struct Record {
    std::uint8_t attribute = 0;
    std::uint16_t value = 0;
    Bytes payload;

    std::uint32_t word(std::size_t index) const {
        return payload.read<std::uint32_t>(index * 4, "an attribute");
    }
};

template <class Visit>
void for_each_record(const Bytes& bytes, Visit visit) {
    constexpr std::uint8_t has_payload = 4;
    for (std::size_t offset = 0; offset < bytes.size();) {
        const auto head = bytes.read<std::uint32_t>(offset, "an attribute");
        const auto value = static_cast<std::uint16_t>(head >> 16U);
        const std::size_t size = (head & 0xffU) == has_payload ? value : 0;
        visit(Record{static_cast<std::uint8_t>(head >> 8U), value,
                     bytes.part(offset + 4, size, "an attribute")});
        offset += 4 + size;
    }
}

bool is_kernel(const ElfSymbol& symbol) {
    return symbol.type == STT_FUNC && (symbol.other & kernel_bit) != 0;
}

bool is_variable(const ElfSymbol& symbol) {
    return symbol.type == STT_OBJECT || symbol.type == unlinked_variable;
}

bool holds_variables(const ElfSection& section) {
    return section.name == ".nv.constant3" || section.name == ".nv.global" ||
           section.name == ".nv.global.init";
}

/// Nothing for anything but a defined variable that the host can reach.
std::optional<jitkiln_space> space_of(const ElfSymbol& symbol) {
    if (!is_variable(symbol) || symbol.section == nullptr || !holds_variables(*symbol.section)) {
        return std::nullopt;
    }
    if (symbol.section->name == ".nv.constant3") {
        return JITKILN_SPACE_CONSTANT;
    }
    return (symbol.other & managed_bit) != 0 ? JITKILN_SPACE_MANAGED : JITKILN_SPACE_GLOBAL;
}

void add_param(KernelInfo& kernel, const Record& record, std::size_t most_params) {
    const std::size_t ordinal = record.word(1) & 0xffffU;
    if (ordinal >= most_params) {
        record.payload.damaged("a kernel's parameters are misnumbered");
    }
    kernel.params.resize(std::max(kernel.params.size(), ordinal + 1));
    kernel.params[ordinal].offset = record.word(1) >> 16U;
    kernel.params[ordinal].size =
        record.attribute == small_param ? record.word(2) >> 18U : record.word(2) & 0xffffU;
}

void read_kernel_attributes(KernelInfo& kernel, const Bytes& bytes) {
    std::size_t count = 0;
    for_each_record(bytes, [&](const Record& record) {
        switch (record.attribute) {
        case small_param:
        case large_param:
            add_param(kernel, record, bytes.size() / 16);
            ++count;
            break;
        case required_threads:
            kernel.required_block = {record.word(0), record.word(1), record.word(2)};
            [[fallthrough]];
        case max_threads:
            kernel.max_threads = record.word(0) * record.word(1) * record.word(2);
            break;
        case cluster_size:
            kernel.cluster = {record.word(0), record.word(1), record.word(2)};
            break;
        case blocks_are_clusters:
            kernel.grid_counts_clusters = true;
            break;
        case barrier_count:
            kernel.barriers = record.value;
            break;
        default:
            break;
        }
    });
    if (count != kernel.params.size()) {
        bytes.damaged("a kernel's parameters are misnumbered");
    }
}

/// The kernels that are being read, by symbol and by the section of their code.
struct KernelIndex {
    std::unordered_map<const void*, KernelInfo*> kernels;

    KernelInfo* find(const void* key) const {
        const auto found = kernels.find(key);
        return found != kernels.end() ? found->second : nullptr;
    }
};

void read_resources(const Elf& elf, const Bytes& bytes, const KernelIndex& index, bool is_linked) {
    std::vector<KernelInfo*> unbounded;
    std::uint32_t largest_frame = 0; // of a function that is no kernel
    for_each_record(bytes, [&](const Record& record) {
        if (record.attribute != register_count && record.attribute != frame_size &&
            record.attribute != stack_size) {
            return;
        }
        KernelInfo* kernel = index.find(&elf.symbol(record.word(0)));
        const std::uint32_t value = record.word(1);
        if (kernel == nullptr) {
            largest_frame = std::max(largest_frame, record.attribute == frame_size ? value : 0);
            return;
        }
        if (record.attribute == register_count) {
            kernel->registers = value;
            return;
        }
        if (record.attribute == frame_size) {
            kernel->stack_bytes = value;
        }
        // With recursion the linker sets the stack's size to all ones.
        if (value != UINT32_MAX) {
            kernel->local_bytes = std::max(kernel->local_bytes, value);
        } else if (is_linked) {
            unbounded.push_back(kernel);
        }
    });
    for (KernelInfo* kernel : unbounded) {
        kernel->local_bytes = kernel->local_bytes != 0 ? kernel->local_bytes : largest_frame;
    }
}

/// The size of the frame in a function's DWARF unwind entry: the offset of DW_CFA_def_cfa R1.
std::uint32_t unwound_frame_size(std::string_view entry) {
    constexpr std::string_view define_frame = "\x0c\x81\x80\x80\x28";
    const std::size_t at = entry.find(define_frame);
    const std::string_view digits =
        at < entry.size() ? entry.substr(at + define_frame.size(), 4) : "";
    std::uint32_t size = 0;
    for (std::size_t i = 0; i < digits.size(); ++i) {
        const unsigned byte = static_cast<unsigned char>(digits[i]);
        size |= (byte & 0x7fU) << (7 * i);
        if (byte < 0x80) {
            break;
        }
    }
    return size;
}

/// Without -rdc, ptxas leaves the frames of recursive functions out of every attribute. Only the
/// unwind table has them, and it places them in the section of the kernel that calls them.
void read_recursive_frames(const Elf& elf, const KernelIndex& index) {
    constexpr std::uint64_t address_at = 20; // after a mark, the length and a pointer
    constexpr std::uint64_t prologue_bytes = 256;
    elf.for_each_relocation([&](const ElfRelocation& each) {
        const Bytes& table = each.target.bytes;
        const std::uint64_t start = each.offset - address_at;
        if (!each.target.name.ends_with(".debug_frame") || start >= table.size() ||
            each.offset > table.size() || table.read<std::uint32_t>(start) != UINT32_MAX) {
            return;
        }
        KernelInfo* kernel = index.find(each.symbol.section);
        if (kernel != nullptr && kernel->local_bytes == 0) {
            const auto length = std::min(table.read<std::uint64_t>(start + 4), prologue_bytes);
            kernel->local_bytes = unwound_frame_size(table.view().substr(start + 12, length));
        }
    });
}

/// Reads the like of "#vilb12": the result, then each parameter. These are void, 4 bytes, 8 bytes
/// and a struct of 12. A struct of 0 is a variadic function's rest.
std::optional<Prototype> parse_prototype(std::string_view text) {
    text = text.substr(0, text.find('|'));
    if (!text.starts_with('#') || text.size() < 2) {
        return std::nullopt;
    }
    std::vector<Passed> values;
    const char* end = text.data() + text.size();
    for (const char* at = text.data() + 1; at != end;) {
        const char letter = *at++;
        std::uint32_t size = letter == 'i' ? 4 : letter == 'l' ? 8 : 0;
        if (letter == 'b') {
            at = std::from_chars(at, end, size).ptr;
        }
        if (size == 0 && letter != 'v') {
            return std::nullopt;
        }
        values.push_back({size, letter == 'b'});
    }
    return Prototype{values.front(), {values.begin() + 1, values.end()}};
}

LinkSymbol::Kind kind_of(const ElfSymbol& symbol) {
    if (symbol.type == STT_FUNC) {
        return is_kernel(symbol) ? LinkSymbol::Kind::kernel : LinkSymbol::Kind::function;
    }
    if ((symbol.other & space_bits) == constant_space ||
        space_of(symbol) == JITKILN_SPACE_CONSTANT) {
        return LinkSymbol::Kind::constant;
    }
    return (symbol.other & space_bits) == shared_space ? LinkSymbol::Kind::shared
                                                       : LinkSymbol::Kind::global;
}

/// Relocations tell what each function and initializer refers to.
void read_uses(const Elf& elf, Linkage& linkage) {
    std::unordered_map<const ElfSection*, std::string_view> functions;
    for (const ElfSymbol& symbol : elf.symbols()) {
        if (symbol.type == STT_FUNC && symbol.section != nullptr && symbol.value == 0) {
            functions.emplace(symbol.section, is_kernel(symbol) ? "" : symbol.name);
        }
    }
    std::set<std::pair<const ElfSection*, const ElfSymbol*>> seen;
    elf.for_each_relocation([&](const ElfRelocation& each) {
        const auto function = functions.find(&each.target);
        const bool is_code = function != functions.end();
        if ((is_code || holds_variables(each.target)) &&
            (each.symbol.type == STT_FUNC || !each.symbol.is_defined) &&
            seen.emplace(&each.target, &each.symbol).second) {
            linkage.uses[std::string(is_code ? function->second : "")].emplace_back(
                each.symbol.name);
        }
    });
}

/// Relocatable code names the variables that each function uses, also once it is linked. Other code
/// takes their addresses from one table, and nothing shows who reads a __constant__.
std::vector<Use> read_variable_uses(const Elf& elf) {
    std::vector<Use> uses;
    // The function or the variables in each section, by their offset.
    std::unordered_map<const ElfSection*, std::map<std::uint64_t, const ElfSymbol*>> users;
    for (const ElfSymbol& symbol : elf.symbols()) {
        if (symbol.type == STT_FUNC ? symbol.value == 0 : space_of(symbol) && symbol.size > 0) {
            users[symbol.section].emplace(symbol.value, &symbol);
        }
        if (space_of(symbol) == JITKILN_SPACE_CONSTANT) {
            uses.push_back({"", std::string(symbol.name), false});
        }
    }
    std::set<std::pair<const ElfSymbol*, const ElfSymbol*>> seen;
    elf.for_each_relocation([&](const ElfRelocation& each) {
        const std::map<std::uint64_t, const ElfSymbol*>& candidates = users[&each.target];
        if (candidates.empty() && !each.target.name.starts_with(".nv.constant")) {
            return; // debug data
        }
        const auto next = candidates.upper_bound(each.offset);
        const ElfSymbol* user = next != candidates.begin() ? std::prev(next)->second : nullptr;
        const ElfSymbol& used = each.symbol;
        if ((used.type == STT_FUNC || is_variable(used)) && seen.emplace(user, &used).second) {
            uses.push_back({std::string(user ? user->name : ""), std::string(used.name), true});
        }
    });
    return uses;
}

} // namespace

Cubin::Cubin(Bytes file) : elf_(file) {
    const Elf64_Ehdr& header = elf_.header();
    if (header.e_machine != cuda_machine || (header.e_type != ET_EXEC && header.e_type != ET_REL)) {
        file.damaged("its ELF header is not a cubin's");
    }
    if (elf_.symbols().empty()) {
        file.damaged("it has no symbol table");
    }
    // Tables that share their bytes would cost quadratic time.
    std::uint64_t table_bytes = 0;
    for (const ElfSection& section : elf_.sections()) {
        const bool is_info = section.header.sh_type == info_section;
        elf_.section(section.header.sh_link);
        if (is_info || relocation_size(section) != 0) {
            elf_.section(section.header.sh_info);
            table_bytes += section.bytes.size();
        }
        if (table_bytes > file.size()) {
            file.damaged("its sections overlap");
        }
        if (is_info) {
            for_each_record(section.bytes, [](const Record&) {});
        }
    }
    elf_.for_each_relocation([&](const ElfRelocation& each) {
        if (each.offset > each.target.header.sh_size) {
            file.damaged("a relocation lies outside its section");
        }
    });
    for (const ElfSymbol& symbol : elf_.symbols()) {
        if (space_of(symbol)) {
            const std::uint64_t room = symbol.section->header.sh_size;
            if (symbol.value > room || symbol.size > room - symbol.value) {
                file.damaged("a variable lies outside its section");
            }
        }
    }
    if (architecture().number < 10) {
        file.damaged("it names no architecture");
    }
}

Architecture Cubin::architecture() const {
    const std::uint32_t flags = elf_.header().e_flags;
    // ABI 7 is CUDA 12's up to sm_90. ABI 8 is CUDA 12's from sm_100 on, and CUDA 13's.
    if (elf_.header().e_ident[EI_ABIVERSION] < 8) {
        return {flags & 0xffU, (flags & 0x800U) != 0 ? 'a' : '\0', false};
    }
    bool is_specific = (flags & 0x8U) != 0;
    if (const ElfSection* compatibility = elf_.find_section(".nv.compat")) {
        for_each_record(compatibility->bytes, [&](const Record& record) {
            constexpr std::uint8_t accelerator_target = 9; // where CUDA 13 keeps the 'a'
            is_specific |= record.attribute == accelerator_target && record.value != 0;
        });
    }
    return {(flags >> 8U) & 0xffU, is_specific ? 'a' : '\0', false};
}

std::uint32_t Cubin::cuda_version() const {
    std::uint32_t version = 0; // 10 * major + minor
    if (elf_.header().e_ident[EI_ABIVERSION] < 8) {
        version = elf_.header().e_version;
    } else if (const ElfSection* note = elf_.find_section(".note.nv.cuinfo")) {
        version = note->bytes.read<std::uint16_t>(28, "the toolkit's note");
    }
    return version / 10 * 1000 + version % 10 * 10;
}

Reflection Cubin::reflect() const {
    Reflection result;
    KernelIndex index;
    result.kernels.reserve(std::ranges::count_if(elf_.symbols(), is_kernel));
    for (const ElfSymbol& symbol : elf_.symbols()) {
        if (is_kernel(symbol) && symbol.section != nullptr) {
            KernelInfo& kernel = result.kernels.emplace_back();
            kernel.lowered_name = symbol.name;
            kernel.has_resources = true;
            // Where no attribute tells them, these two are in the header of the code's section.
            kernel.registers = symbol.section->header.sh_info >> 24U;
            kernel.barriers = (symbol.section->header.sh_flags >> 20U) & 0x1fU;
            index.kernels[&symbol] = &kernel;
            index.kernels[symbol.section] = &kernel;
        } else if (const auto space = space_of(symbol)) {
            result.symbols.push_back({"", std::string(symbol.name), symbol.size, *space});
        }
    }
    const std::uint32_t reserved =
        is_linked() && architecture().number >= 90 ? reserved_shared_bytes : 0;
    for (const ElfSection& section : elf_.sections()) {
        const bool is_info = section.header.sh_type == info_section;
        if (is_info && section.name == ".nv.info") {
            read_resources(elf_, section.bytes, index, is_linked());
        } else if (is_info && section.name.starts_with(".nv.info.")) {
            if (KernelInfo* kernel = index.find(&elf_.section(section.header.sh_info))) {
                read_kernel_attributes(*kernel, section.bytes);
            }
        } else if (section.name.starts_with(".nv.shared.")) {
            if (KernelInfo* kernel = index.find(&elf_.section(section.header.sh_info))) {
                const auto size = static_cast<std::uint32_t>(section.header.sh_size);
                kernel->static_shared_bytes = size >= reserved ? size - reserved : size;
            }
        }
    }
    read_recursive_frames(elf_, index);
    result.uses = read_variable_uses(elf_);
    return result;
}

Linkage Cubin::linkage() const {
    std::unordered_map<const ElfSymbol*, std::string_view> prototypes;
    if (const ElfSection* table = elf_.find_section(".nv.prototype");
        table != nullptr && table->header.sh_type == prototype_section) {
        for (std::size_t offset = 0; offset < table->bytes.size(); offset += 8) {
            prototypes[&elf_.symbol(table->bytes.read<std::uint32_t>(offset))] =
                elf_.symbol_string(table->bytes.read<std::uint32_t>(offset + 4));
        }
    }
    Linkage result;
    read_uses(elf_, result);
    for (const ElfSymbol& symbol : elf_.symbols()) {
        result.has_kernels |= is_kernel(symbol) && symbol.is_defined;
        if (symbol.type != STT_FUNC && !is_variable(symbol)) {
            continue;
        }
        if (symbol.binding == STB_LOCAL) {
            result.hidden.emplace_back(symbol.name);
            continue;
        }
        LinkSymbol each{std::string(symbol.name),
                        kind_of(symbol),
                        symbol.is_defined,
                        symbol.binding == STB_WEAK || (symbol.is_defined && !symbol.section),
                        is_variable(symbol) ? symbol.size : 0,
                        std::nullopt};
        const bool is_dynamic_shared = each.kind == LinkSymbol::Kind::shared && each.size == 0;
        if (!each.is_defined &&
            (each.is_weak || is_dynamic_shared || is_supplied_by_cuda(each.name))) {
            continue;
        }
        if (const auto found = prototypes.find(&symbol); found != prototypes.end()) {
            each.prototype = parse_prototype(found->second);
        }
        result.symbols.push_back(std::move(each));
    }
    return result;
}

std::unordered_map<std::string_view, CubinVariable> Cubin::variables() const {
    std::map<const ElfSection*, std::set<std::uint64_t>> addresses;
    elf_.for_each_relocation([&](const ElfRelocation& each) {
        if (holds_variables(each.target)) {
            addresses[&each.target].insert(each.offset);
        }
    });
    std::unordered_map<std::string_view, CubinVariable> variables;
    for (const ElfSymbol& symbol : elf_.symbols()) {
        if (space_of(symbol)) {
            const std::string_view all = symbol.section->bytes.view();
            const std::set<std::uint64_t>& places = addresses[symbol.section];
            const auto next = places.lower_bound(symbol.value);
            variables.emplace(
                symbol.name,
                CubinVariable{symbol.size,
                              all.empty() ? all : all.substr(symbol.value, symbol.size),
                              next != places.end() && *next - symbol.value < symbol.size});
        }
    }
    return variables;
}

} // namespace kiln
