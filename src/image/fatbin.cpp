#include "image/fatbin.hpp"

#include "base/limits.hpp"
#include "image/lto_ir.hpp"
#include "image/ptx.hpp"
#include "toolkit/shared_library.hpp"

namespace kiln {
namespace {

struct FatbinHeader {
    char magic[4];
    std::uint16_t version;
    std::uint16_t header_bytes;
    std::uint64_t entry_bytes;
};

struct EntryHeader {
    std::uint16_t kind;
    std::uint16_t version;
    std::uint32_t header_bytes;
    std::uint64_t payload_bytes; // with padding
    std::uint32_t compressed_bytes;
    std::uint32_t options_offset;
    std::uint16_t code_minor;
    std::uint16_t code_major;
    std::uint32_t architecture;
    std::uint32_t name_offset;
    std::uint32_t name_bytes;
    std::uint64_t flags;
    std::uint64_t scrambling_key;
    std::uint64_t plain_bytes;
};

constexpr std::uint16_t ptx_kind = 1;
constexpr std::uint16_t cubin_kind = 2;
constexpr std::uint16_t lto_ir_kind = 8;

constexpr std::uint64_t lz4_flag = 0x2000;  // CUDA 12's default
constexpr std::uint64_t zstd_flag = 0x8000; // CUDA 13's default
constexpr std::uint64_t specific_flag = 0x100000;
constexpr std::uint64_t family_flag = 0x200000;

// The two decompressors are loaded on first use, which spares all other programs their start-up
// time. Both have kept these functions and their sonames since their first stable releases.

std::string decompress_lz4(const Bytes& packed, std::size_t size) {
    int (*decompress)(const char*, char*, int, int) = nullptr;
    SharedLibrary("liblz4.so.1", JITKILN_ERROR_UNSUPPORTED)
        .require(decompress, "LZ4_decompress_safe");
    constexpr std::size_t best_ratio = 255;
    if (size / best_ratio > packed.size() || size > INT32_MAX || packed.size() > INT32_MAX) {
        packed.damaged("an entry of the fatbin has an impossible size");
    }
    std::string plain(size, '\0');
    if (decompress(packed.view().data(), plain.data(), static_cast<int>(packed.size()),
                   static_cast<int>(size)) != static_cast<int>(size)) {
        packed.damaged("an entry of the fatbin does not decompress");
    }
    return plain;
}

std::string decompress_zstd(const Bytes& packed, std::size_t size) {
    unsigned long long (*content_size)(const void*, std::size_t) = nullptr;
    std::size_t (*decompress)(void*, std::size_t, const void*, std::size_t) = nullptr;
    const SharedLibrary zstd("libzstd.so.1", JITKILN_ERROR_UNSUPPORTED);
    zstd.require(content_size, "ZSTD_getFrameContentSize");
    zstd.require(decompress, "ZSTD_decompress");
    if (content_size(packed.view().data(), packed.size()) != size) {
        packed.damaged("an entry of the fatbin has an impossible size");
    }
    std::string plain(size, '\0');
    if (decompress(plain.data(), size, packed.view().data(), packed.size()) != size) {
        packed.damaged("an entry of the fatbin does not decompress");
    }
    return plain;
}

/// Nothing for a kind of entry that cannot be linked or read.
std::optional<PackedCode> describe(const EntryHeader& header, const Bytes& entry) {
    PackedCode code;
    code.bytes = entry.view();
    code.unpacked_size = std::max(header.plain_bytes, header.payload_bytes);
    code.is_fatbin_entry = true;
    code.version = fmt::format("{}.{}", header.code_major, header.code_minor);
    code.architecture = {header.architecture,
                         (header.flags & specific_flag) != 0 ? 'a'
                         : (header.flags & family_flag) != 0 ? 'f'
                                                             : '\0',
                         header.kind != cubin_kind};
    if (header.kind == ptx_kind && header.scrambling_key == 0) {
        code.format = JITKILN_FORMAT_PTX;
        code.cuda_version = cuda_version_of_ptx(header.code_major * 10U + header.code_minor);
    } else if (header.kind == lto_ir_kind) {
        code.format = JITKILN_FORMAT_LTO_IR;
        code.cuda_version = cuda_version_of_lto_ir(header.code_major, header.code_minor);
    } else if (header.kind != cubin_kind) {
        return std::nullopt;
    }
    if (header.architecture < 10 || header.architecture > 999) {
        entry.damaged("an entry of the fatbin names no architecture");
    }
    return code;
}

std::vector<PackedCode> read_entries(const Bytes& entries) {
    std::vector<PackedCode> result;
    for (std::size_t offset = 0; offset < entries.size();) {
        const auto header = entries.read<EntryHeader>(offset, "an entry of the fatbin");
        if (header.header_bytes < sizeof header || header.compressed_bytes > header.payload_bytes ||
            header.payload_bytes > limits::input_bytes ||
            header.plain_bytes > limits::input_bytes) {
            entries.damaged("an entry of the fatbin has an impossible size");
        }
        const Bytes entry = entries.part(offset, header.header_bytes + header.payload_bytes,
                                         "an entry of the fatbin");
        entry.part(header.name_offset, header.name_bytes, "the name of an entry");
        entry.part(header.options_offset, 0, "the options of an entry");
        if (const auto code = describe(header, entry)) {
            result.push_back(*code);
        }
        offset += entry.size();
    }
    return result;
}

} // namespace

std::vector<std::vector<PackedCode>> read_fatbins(const Bytes& bytes) {
    std::vector<std::vector<PackedCode>> result;
    for (std::size_t offset = 0; offset < bytes.size();) {
        const auto header = bytes.read<FatbinHeader>(offset, "the header of the fatbin");
        if (std::string_view(header.magic, 4) != fatbin_magic ||
            header.header_bytes < sizeof header) {
            bytes.damaged(fmt::format("there is no fatbin at offset {}", offset));
        }
        offset += header.header_bytes;
        result.push_back(read_entries(bytes.part(offset, header.entry_bytes, "the fatbin")));
        offset = bytes.view().find_first_not_of('\0', offset + header.entry_bytes);
    }
    return result;
}

std::optional<std::string_view> fatbin_entry_options(const Bytes& entry) {
    constexpr std::string_view what = "the options of an entry";
    const std::uint64_t at = entry.read<EntryHeader>(0).options_offset;
    if (at == 0) {
        return std::nullopt;
    }
    const std::string_view text = entry
                                      .part(entry.read<std::uint32_t>(at, what),
                                            entry.read<std::uint32_t>(at + 4, what), what)
                                      .view();
    return text.empty() ? std::nullopt : std::optional(text);
}

std::string unpack_fatbin_entry(const Bytes& entry) {
    const auto header = entry.read<EntryHeader>(0);
    if (header.kind == lto_ir_kind) {
        FatbinHeader alone{{}, 1, sizeof(FatbinHeader), entry.size()};
        fatbin_magic.copy(alone.magic, sizeof alone.magic);
        return std::string(reinterpret_cast<const char*>(&alone), sizeof alone)
            .append(entry.view());
    }
    const Bytes packed = entry.part(header.header_bytes, header.compressed_bytes, "an entry");
    if ((header.flags & zstd_flag) != 0) {
        return decompress_zstd(packed, header.plain_bytes);
    }
    if ((header.flags & lz4_flag) != 0) {
        return decompress_lz4(packed, header.plain_bytes);
    }
    return std::string(entry.view().substr(header.header_bytes));
}

} // namespace kiln
