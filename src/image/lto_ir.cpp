#include "image/lto_ir.hpp"

namespace kiln {
namespace {

struct IrHeader {
    std::uint32_t magic;
    std::uint8_t major;
    std::uint8_t minor;
    std::uint8_t other_versions[6];
    std::uint16_t fields_offset;
    std::uint16_t level;
    std::uint32_t fields_end;
    std::uint32_t code_offset;
};

struct Field {
    std::uint16_t tag;
    std::uint16_t value;
};

constexpr std::uint16_t architecture_tag = 0x01; // 900 for sm_90
constexpr std::uint16_t specific_tag = 0x20;     // 1 for sm_90a
constexpr std::uint16_t wide_tag = 0xff;         // the value is the tag, and a 32-bit value follows

} // namespace

bool is_llvm_bitcode(std::string_view bytes) {
    return bytes.starts_with("BC\xc0\xde") || bytes.starts_with("\xde\xc0\x17\x0b");
}

PackedCode read_lto_ir(const Bytes& bytes) {
    PackedCode result{JITKILN_FORMAT_LTO_IR, {}, 0, bytes.view(), bytes.size(), false, ""};
    result.architecture.is_virtual = true;
    if (is_llvm_bitcode(bytes.view())) {
        fail(JITKILN_ERROR_BAD_IMAGE,
             "'{}' is LLVM bitcode, which nvJitLink does not read; turn it into PTX, or into "
             "LTO-IR with libNVVM's -gen-lto",
             bytes.name());
    }
    const auto header = bytes.read<IrHeader>(0, "the header");
    if (!bytes.view().starts_with(lto_ir_magic) || header.fields_offset < sizeof header ||
        header.fields_end < header.fields_offset || header.code_offset < header.fields_end) {
        bytes.damaged("its header is not that of LTO-IR");
    }
    bytes.part(header.code_offset, 1, "the code");
    result.cuda_version = cuda_version_of_lto_ir(header.major, header.minor);
    result.version = fmt::format("{}.{}", header.major, header.minor);
    for (std::size_t offset = header.fields_offset; offset < header.fields_end; offset += 4) {
        const auto field = bytes.read<Field>(offset);
        if (field.tag == architecture_tag) {
            result.architecture.number = field.value / 10;
        } else if (field.tag == specific_tag && field.value == 1) {
            result.architecture.suffix = 'a';
        } else if (field.tag == wide_tag) {
            offset += 4;
        }
    }
    return result;
}

std::uint32_t cuda_version_of_lto_ir(std::uint32_t major, std::uint32_t minor) {
    // As each release of NVRTC writes them; tests/image checks the one in use.
    constexpr std::pair<std::uint32_t, std::uint32_t> releases[] = {
        {67, 13030}, {66, 13010}, {65, 13000}, {64, 12080}, {62, 12050}};
    for (const auto& [first_minor, cuda_version] : releases) {
        if (major > 1 || (major == 1 && minor >= first_minor)) {
            return cuda_version;
        }
    }
    return 0;
}

} // namespace kiln
