#include "image/archive.hpp"

#include "base/limits.hpp"
#include "base/text.hpp"

namespace kiln {
namespace {

constexpr std::size_t header_bytes = 60;
constexpr std::size_t longest_name = 4096;

std::uint64_t parse_decimal(const Bytes& archive, std::string_view field) {
    // GNU ar leaves the slash of a 15-letter name behind an offset in a thin archive.
    const auto value = parse_whole<std::uint64_t>(trim(field.substr(0, field.find('/'))));
    if (!value) {
        archive.damaged("the header of a member lacks a number");
    }
    return *value;
}

struct MemberHeader {
    std::string_view name;
    std::uint64_t size;
};

MemberHeader read_member_header(const Bytes& archive, std::uint64_t offset) {
    const std::string_view header = archive.part(offset, header_bytes, "a member's header").view();
    if (!header.ends_with("`\n")) {
        archive.damaged(fmt::format("there is no member's header at offset {}", offset));
    }
    return {trim(header.substr(0, 16)), parse_decimal(archive, header.substr(48, 10))};
}

/// The index gives the offsets of members, which shows an archive that was cut between two of them.
void check_index(const Bytes& archive, const Bytes& index, std::size_t word_bytes) {
    const auto big_endian = [&](std::uint64_t position) {
        std::uint64_t value = 0;
        for (const char byte : index.part(position * word_bytes, word_bytes, "the index").view()) {
            value = value << 8U | static_cast<unsigned char>(byte);
        }
        return value;
    };
    const std::uint64_t count = index.size() == 0 ? 0 : big_endian(0);
    for (std::uint64_t position = 1; position <= count; ++position) {
        archive.part(big_endian(position), header_bytes, "a member that the index lists");
    }
}

/// GNU ar keeps long names in a table, and BSD ar in front of the member's bytes.
ArchiveMember name_member(std::string_view name, const Bytes& body, std::string_view long_names) {
    std::string_view bytes = body.view();
    if (name.starts_with("#1/")) {
        name = body.part(0, parse_decimal(body, name.substr(3)), "a member's name").view();
        bytes.remove_prefix(name.size());
        name = name.substr(0, std::min(name.find('\0'), longest_name));
    } else if (name.starts_with('/')) {
        const std::uint64_t offset = parse_decimal(body, name.substr(1));
        if (offset >= long_names.size()) {
            body.damaged("a member's name lies outside the table of names");
        }
        name = long_names.substr(offset, longest_name);
        name = name.substr(0, name.find('\n'));
    }
    name.remove_suffix(name.ends_with('/') ? 1 : 0);
    return {name, bytes};
}

/// Calls `visit` with the name field, the bytes and the table of long names, for each member.
template <class Visit>
void for_each_member(const Bytes& archive, bool is_thin, Visit visit) {
    std::string_view long_names;
    for (std::size_t offset = archive_magic.size(); offset < archive.size();) {
        const auto [name, size] = read_member_header(archive, offset);
        const bool is_index = name == "/" || name == "/SYM64/";
        const bool is_elsewhere = is_thin && !is_index && name != "//";
        const Bytes body = archive.part(offset + header_bytes, is_elsewhere ? 0 : size, "a member");
        if (is_index) {
            check_index(archive, body, name == "/" ? 4 : 8);
        } else if (name == "//") {
            long_names = body.view();
        } else {
            visit(name, body, long_names);
        }
        offset += header_bytes + body.size() + body.size() % 2;
    }
}

} // namespace

std::vector<ArchiveMember> read_archive(const Bytes& archive) {
    const std::string_view magic = archive.part(0, archive_magic.size(), "the header").view();
    if (magic == thin_archive_magic) {
        fail(JITKILN_ERROR_BAD_IMAGE,
             "'{}' is a thin archive, which holds only the paths of its members; add it as a file "
             "and not from memory",
             archive.name());
    }
    if (magic != archive_magic) {
        archive.damaged("it does not start as an archive does");
    }
    std::vector<ArchiveMember> members;
    for_each_member(archive, false, [&](auto name, const Bytes& body, auto long_names) {
        const ArchiveMember member = name_member(name, body, long_names);
        if (!member.name.starts_with("__.SYMDEF")) {
            members.push_back(member);
        }
    });
    return members;
}

std::string fill_thin_archive(const Bytes& archive, const ReadMember& read) {
    std::string filled(archive_magic);
    for_each_member(archive, true, [&](std::string_view field, const Bytes& body, auto long_names) {
        // "/12:80" is the member at offset 80 of the ordinary archive whose path is at 12.
        const std::size_t colon = field.starts_with('/') ? field.find(':') : std::string_view::npos;
        const std::string path(name_member(field.substr(0, colon), body, long_names).name);
        std::string bytes = read(path);
        if (colon != std::string_view::npos) {
            const Bytes inner(path, bytes);
            const std::uint64_t offset = parse_decimal(archive, field.substr(colon + 1));
            const std::uint64_t size = read_member_header(inner, offset).size;
            bytes = std::string(inner.part(offset + header_bytes, size, "a member").view());
        }
        const std::size_t size = path.size() + bytes.size();
        if (filled.size() + size > limits::input_bytes) {
            fail(JITKILN_ERROR_LIMIT, "the members of '{}' have more than {} bytes", archive.name(),
                 limits::input_bytes);
        }
        filled += fmt::format("#1/{:<45}{:<10}`\n", path.size(), size);
        filled.append(path).append(bytes).append(size % 2, '\n');
    });
    return filled;
}

} // namespace kiln
