#include "image/image.hpp"

#include "base/text.hpp"
#include "image/archive.hpp"
#include "image/cubin.hpp"
#include "image/fatbin.hpp"
#include "image/lto_ir.hpp"
#include "image/ptx_uses.hpp"
#include "image/units.hpp"
#include "types/names.hpp"

#include <algorithm>
#include <charconv>
#include <unordered_set>

namespace kiln {
namespace {

/// A file that ends inside the magic number counts, so that it is reported as truncated.
bool starts_like(std::string_view bytes, std::string_view magic) {
    return !bytes.empty() && magic.starts_with(bytes.substr(0, magic.size()));
}

/// String literals, tables of the math library, initializers of local arrays, virtual tables, and
/// the empty objects that CUDA's headers define, such as thrust::seq. No code writes to these.
bool is_read_only_artifact(const SymbolInfo& symbol) {
    const auto is_made_up = [](std::string_view name) {
        return starts_with_any(
            name, {"$", "_$_", "__unnamed_", "__cudart_", "__const_", "_ZT", "__nv_reservedSMEM"});
    };
    return is_made_up(symbol.name) || is_made_up(symbol.lowered_name) ||
           (symbol.size == 1 &&
            starts_with_any(symbol.name, {"cuda::", "thrust::", "cub::", "cute::", "std::"}));
}

/// NVRTC makes a variable of every constexpr that it meets, and CUDA's headers have hundreds. They
/// are told by the mangled name, which spares demangling them.
bool is_library_constant(const SymbolInfo& symbol) {
    std::string_view name = symbol.lowered_name;
    if (symbol.space != JITKILN_SPACE_GLOBAL || !name.starts_with("_ZN")) {
        return symbol.space == JITKILN_SPACE_GLOBAL && name.starts_with("_Z15__cccl_requiresI");
    }
    name.remove_prefix(3);
    std::size_t length = 0;
    const char* first = std::from_chars(name.data(), name.data() + name.size(), length).ptr;
    if (const std::string_view rest = name.substr(first - name.data());
        rest.starts_with("_INTERNAL_") && length <= rest.size()) {
        name = rest.substr(length);
    }
    return starts_with_any(name, {"St", "4cuda3std", "4cuda3ptx", "4cuda3__4", "3std", "3cub",
                                  "6thrust", "18cooperative_groups", "15__cccl_internal"});
}

void drop_uses_of_unlisted(Reflection& reflection) {
    std::unordered_set<std::string> of_interest;
    for (const SymbolInfo& symbol : reflection.symbols) {
        of_interest.insert(symbol.lowered_name);
    }
    for (std::size_t i = 0; !reflection.symbols.empty() && i < reflection.uses.size(); ++i) {
        of_interest.insert(reflection.uses[i].user);
    }
    std::erase_if(reflection.uses, [&](const Use& use) { return !of_interest.contains(use.used); });
}

void add_param_types(KernelInfo& kernel) {
    const auto types = param_types(kernel.lowered_name);
    if (!types || types->size() != kernel.params.size()) {
        return;
    }
    for (std::size_t index = 0; index < types->size(); ++index) {
        ValueType& type = kernel.params[index].type;
        if ((*types)[index].kind == JITKILN_KIND_UNKNOWN) {
            type.name = (*types)[index].name;
        } else {
            type = (*types)[index];
        }
    }
}

template <class Item>
void sort_by_name(std::vector<Item>& items) {
    std::ranges::sort(items, [](const Item& a, const Item& b) {
        return std::tie(a.name, a.lowered_name) < std::tie(b.name, b.lowered_name);
    });
}

Bytes readable_bytes(const Image& image) {
    if (image.format != JITKILN_FORMAT_CUBIN && image.format != JITKILN_FORMAT_PTX) {
        fail(JITKILN_ERROR_BAD_IMAGE, "'{}' is neither a cubin nor PTX", image.name);
    }
    return {image.name, image.bytes.view()};
}

} // namespace

std::optional<jitkiln_format> detect_format(std::string_view bytes) {
    if (starts_like(bytes, ELFMAG)) {
        constexpr std::size_t machine = offsetof(Elf64_Ehdr, e_machine);
        return bytes.size() < machine + 2 ||
                       Bytes("", bytes).read<std::uint16_t>(machine) == cuda_machine
                   ? JITKILN_FORMAT_CUBIN
                   : JITKILN_FORMAT_OBJECT;
    }
    if (starts_like(bytes, fatbin_magic)) {
        return JITKILN_FORMAT_FATBIN;
    }
    if (starts_like(bytes, lto_ir_magic) || is_llvm_bitcode(bytes)) {
        return JITKILN_FORMAT_LTO_IR;
    }
    if (starts_like(bytes, archive_magic) || starts_like(bytes, thin_archive_magic)) {
        return JITKILN_FORMAT_ARCHIVE;
    }
    if (is_ptx(bytes)) {
        return JITKILN_FORMAT_PTX;
    }
    return std::nullopt;
}

std::vector<Code> list_code(const Image& image) {
    if (image.format == JITKILN_FORMAT_CUBIN && !image.bytes.empty()) {
        const Cubin cubin(readable_bytes(image));
        return {{image.format, cubin.architecture(), cubin.is_linked(), 0, image.bytes}};
    }
    std::vector<Code> result;
    for (const Unit& unit : list_units(image)) {
        for (const PackedCode& code : unit.code) {
            result.push_back(unpack(unit, code));
        }
    }
    return result;
}

bool needs_lto(const Image& image, Architecture target) {
    if (image.format == JITKILN_FORMAT_CUBIN || image.format == JITKILN_FORMAT_PTX) {
        return false;
    }
    return std::ranges::any_of(list_units(image, PtxMembers::left_out), [&](const Unit& unit) {
        return best_code(unit, JITKILN_FORMAT_LTO_IR, target) &&
               !best_code(unit, JITKILN_FORMAT_CUBIN, target) &&
               !best_code(unit, JITKILN_FORMAT_PTX, target);
    });
}

Reflection reflect(const Image& image) {
    const Bytes bytes = readable_bytes(image);
    const std::optional<Ptx> ptx =
        image.format == JITKILN_FORMAT_PTX ? std::optional(read_ptx(bytes)) : std::nullopt;
    Reflection result = ptx ? ptx->reflection : Cubin(bytes).reflect();
    for (KernelInfo& kernel : result.kernels) {
        kernel.name = plain_name(kernel.lowered_name);
        add_param_types(kernel);
    }
    std::erase_if(result.symbols, is_library_constant);
    for (SymbolInfo& symbol : result.symbols) {
        symbol.name = plain_name(symbol.lowered_name);
    }
    std::erase_if(result.symbols, is_read_only_artifact);
    if (ptx) {
        read_instructions(*ptx, result);
    } else {
        result.has_writable_state = std::ranges::any_of(
            result.symbols, [](auto& symbol) { return symbol.space != JITKILN_SPACE_CONSTANT; });
    }
    drop_uses_of_unlisted(result);
    sort_by_name(result.kernels);
    sort_by_name(result.symbols);
    return result;
}

Linkage read_linkage(const Image& image) {
    const Bytes bytes = readable_bytes(image);
    return image.format == JITKILN_FORMAT_CUBIN ? Cubin(bytes).linkage() : read_ptx(bytes).linkage;
}

bool is_supplied_by_cuda(std::string_view name) {
    return name == "vprintf" || name == "malloc" || name == "free" || name == "__assertfail" ||
           name == "vfprintf" || name == "__profile" ||
           starts_with_any(name, {".nv.", "__cuda_syscall", "cnp", "__nv_reservedSMEM"});
}

} // namespace kiln
