#include "image/units.hpp"

#include "image/archive.hpp"
#include "image/cubin.hpp"
#include "image/fatbin.hpp"
#include "image/lto_ir.hpp"
#include "image/ptx.hpp"

#include <algorithm>

namespace kiln {
namespace {

void add_fatbins(std::vector<Unit>& units, const Bytes& bytes, Unit pattern) {
    for (std::vector<PackedCode>& code : read_fatbins(bytes)) {
        if (!code.empty()) {
            pattern.code = std::move(code);
            units.push_back(pattern);
        }
    }
}

void add_object(std::vector<Unit>& units, const Bytes& bytes) {
    const Elf elf(bytes);
    // nvcc -dc writes the first section, and nvcc -c the second.
    const ElfSection* relocatable = elf.find_section("__nv_relfatbin");
    const ElfSection* section = relocatable ? relocatable : elf.find_section(".nv_fatbin");
    if (section != nullptr) {
        add_fatbins(units, section->bytes, {std::string(bytes.name()), {}, relocatable == nullptr});
    }
}

PackedCode describe_bare(const Bytes& bytes, jitkiln_format format) {
    if (format != JITKILN_FORMAT_CUBIN && format != JITKILN_FORMAT_PTX) {
        return read_lto_ir(bytes);
    }
    PackedCode code{format, {}, 0, bytes.view(), bytes.size(), false, ""};
    if (format == JITKILN_FORMAT_CUBIN) {
        code.architecture = Cubin(bytes).architecture();
    } else {
        const Ptx ptx = read_ptx(bytes);
        code.architecture = ptx.architecture;
        code.cuda_version = cuda_version_of_ptx(ptx.version);
        code.version = fmt::format("{}.{}", ptx.version / 10, ptx.version % 10);
    }
    return code;
}

void add_units(std::vector<Unit>& units, const Bytes& bytes, jitkiln_format format) {
    if (format == JITKILN_FORMAT_OBJECT) {
        add_object(units, bytes);
    } else if (format == JITKILN_FORMAT_FATBIN) {
        add_fatbins(units, bytes, {std::string(bytes.name()), {}, false});
    } else {
        units.push_back({std::string(bytes.name()), {describe_bare(bytes, format)}, false});
    }
}

} // namespace

std::vector<Unit> list_units(const Image& image, PtxMembers ptx) {
    if (image.bytes.empty()) {
        fail(JITKILN_ERROR_BAD_IMAGE, "'{}' is empty", image.name);
    }
    const Bytes bytes(image.name, image.bytes.view());
    std::vector<Unit> units;
    if (image.format != JITKILN_FORMAT_ARCHIVE) {
        add_units(units, bytes, image.format);
        return units;
    }
    for (const ArchiveMember& member : read_archive(bytes)) {
        const auto format = detect_format(member.bytes);
        if (format == JITKILN_FORMAT_PTX && ptx == PtxMembers::left_out) {
            continue;
        }
        // Bare bitcode in an archive is the host compiler's, from its own link-time optimization.
        if (format && format != JITKILN_FORMAT_ARCHIVE && !is_llvm_bitcode(member.bytes)) {
            const std::string name = fmt::format("{}({})", image.name, member.name);
            add_units(units, Bytes(name, member.bytes), *format);
        }
    }
    return units;
}

Code unpack(const Unit& unit, const PackedCode& packed) {
    Code code{packed.format, packed.architecture, false, packed.cuda_version,
              Blob(packed.is_fatbin_entry ? unpack_fatbin_entry(Bytes(unit.name, packed.bytes))
                                          : std::string(packed.bytes))};
    const Bytes bytes(unit.name, code.bytes.view());
    if (code.format == JITKILN_FORMAT_CUBIN) {
        code.is_complete = Cubin(bytes).is_linked();
    } else if (code.format == JITKILN_FORMAT_PTX) {
        const Ptx ptx = read_ptx(bytes);
        code.is_complete = std::ranges::all_of(ptx.linkage.symbols, &LinkSymbol::is_defined);
        if (ptx.text.size() != bytes.size()) {
            code.bytes = Blob(std::string(ptx.text.view()));
        }
    }
    return code;
}

const PackedCode* best_code(const Unit& unit, jitkiln_format format, Architecture target) {
    const PackedCode* best = nullptr;
    for (const PackedCode& code : unit.code) {
        const bool fits = code.architecture.number == 0 || code.architecture.runs_on(target.number);
        const auto rank = [&](const PackedCode& each) {
            return std::tuple(each.architecture.number, each.architecture.suffix == target.suffix,
                              each.architecture.suffix != 'a');
        };
        if (code.format == format && fits && (best == nullptr || rank(code) > rank(*best))) {
            best = &code;
        }
    }
    return best;
}

} // namespace kiln
