#include "image/dwarf.hpp"

#include "base/text.hpp"
#include "image/bytes.hpp"

#include <algorithm>
#include <charconv>
#include <map>

namespace kiln::dwarf {
namespace {

constexpr std::string_view subject = "debug information";

// A section is lines such as ".b8 1,2" and ".b64 label". Labels say nothing of types, and read as
// 0.
std::string section_bytes(std::string_view ptx, std::string_view name) {
    std::size_t start = std::string_view::npos;
    constexpr std::string_view directive = ".section";
    for (std::size_t at = 0; (at = ptx.find(directive, at)) < ptx.size();) {
        at += directive.size();
        start = trim(ptx.substr(at, 64)).starts_with(name) ? at : start;
    }
    std::string_view rest = ptx.substr(std::min(start, ptx.size()));
    rest = rest.substr(0, rest.find('}'));
    std::string bytes;
    while (!rest.empty()) {
        std::string_view line = rest.substr(0, rest.find('\n'));
        rest.remove_prefix(std::min(line.size() + 1, rest.size()));
        line = trim(line.substr(0, line.find("//")));
        unsigned bits = 0;
        if (!line.starts_with(".b")) {
            continue;
        }
        line = {std::from_chars(line.data() + 2, line.end(), bits).ptr, line.end()};
        for (const std::string_view part : split(line, ',')) {
            const std::string_view item = trim(part);
            const bool is_negative = item.starts_with('-');
            std::uint64_t value = 0;
            std::from_chars(item.data() + (is_negative ? 1 : 0), item.data() + item.size(), value);
            value = is_negative ? -value : value;
            bytes.append(reinterpret_cast<const char*>(&value), std::min(bits, 64U) / 8);
        }
    }
    return bytes;
}

class Cursor {
public:
    explicit Cursor(std::string_view data) : bytes_(subject, data) {}

    std::uint64_t position() const { return at_; }
    bool has_more() const { return at_ < bytes_.size(); }

    std::string_view take(std::uint64_t size) {
        const std::string_view part = bytes_.part(at_, size, "a field").view();
        at_ += size;
        return part;
    }

    std::uint64_t fixed(std::size_t size) {
        std::uint64_t value = 0;
        std::memcpy(&value, take(size).data(), std::min(size, sizeof value));
        return value;
    }

    std::uint64_t leb128(bool is_signed = false) {
        std::uint64_t value = 0;
        for (std::uint64_t shift = 7;; shift += 7) {
            const std::uint64_t byte = fixed(1);
            value |= shift - 7 < 64 ? (byte & 0x7fU) << (shift - 7) : 0;
            if (byte < 0x80) {
                return is_signed && byte >= 0x40 && shift < 64 ? value | ~0ULL << shift : value;
            }
        }
    }

    std::string_view text() {
        const std::string_view part = take(bytes_.view().substr(at_).find('\0'));
        take(1);
        return part;
    }

    [[noreturn]] void damaged(std::string_view how) const { bytes_.damaged(how); }

private:
    Bytes bytes_;
    std::uint64_t at_ = 0;
};

struct Abbreviation {
    Tag tag{};
    bool has_children = false;
    std::vector<std::pair<std::uint64_t, std::uint64_t>> attributes; // each with its form
};

std::map<std::uint64_t, Abbreviation> read_abbreviations(Cursor in) {
    constexpr std::size_t most_attributes = 64; // some take no bytes, so this bounds the time
    std::map<std::uint64_t, Abbreviation> all;
    while (const std::uint64_t code = in.has_more() ? in.leb128() : 0) {
        Abbreviation& next = all[code] = {Tag{in.leb128()}, in.fixed(1) != 0, {}};
        while (const std::uint64_t attribute = in.leb128()) {
            next.attributes.emplace_back(attribute, in.leb128());
        }
        if (in.leb128() != 0 || next.attributes.size() > most_attributes) {
            in.damaged("an abbreviation does not end");
        }
    }
    return all;
}

struct Value {
    std::uint64_t number = 0;
    std::optional<std::string_view> bytes{}; // of a string or a block
};

Value read_value(Cursor& in, std::uint64_t form, std::size_t address_size) {
    switch (form) {
    case 0x01: // addr
    case 0x10: // ref_addr
        return {in.fixed(address_size)};
    case 0x03: // block2
        return {0, in.take(in.fixed(2))};
    case 0x04: // block4
        return {0, in.take(in.fixed(4))};
    case 0x05: // data2
        return {in.fixed(2)};
    case 0x06: // data4
    case 0x13: // ref4
    case 0x17: // sec_offset
        return {in.fixed(4)};
    case 0x07: // data8
        return {in.fixed(8)};
    case 0x08: // string
        return {0, in.text()};
    case 0x09: // block
    case 0x18: // exprloc
        return {0, in.take(in.leb128())};
    case 0x0a: // block1
        return {0, in.take(in.fixed(1))};
    case 0x0b: // data1
    case 0x0c: // flag
        return {in.fixed(1)};
    case 0x0d: // sdata
    case 0x0f: // udata
        return {in.leb128(form == 0x0d)};
    case 0x19: // flag_present
        return {1};
    default:
        in.damaged(fmt::format("an attribute has the unknown form {:#x}", form));
    }
}

// DWARF 2 has an offset as the expression "plus_uconst N".
std::uint64_t member_offset(const Value& value) {
    if (!value.bytes) {
        return value.number;
    }
    constexpr std::uint64_t plus_uconst = 0x23;
    Cursor in(*value.bytes);
    if (in.fixed(1) != plus_uconst) {
        in.damaged("a member has no plain offset");
    }
    return in.leb128();
}

// Gives the position of the entry's type, or 0.
std::uint64_t read_attributes(Cursor& in, const Abbreviation& abbreviation,
                              std::size_t address_size, Entry& entry) {
    std::uint64_t type = 0;
    std::optional<std::uint64_t> bits_above;
    for (const auto& [attribute, form] : abbreviation.attributes) {
        const Value value = read_value(in, form, address_size);
        switch (attribute) {
        case 0x03: // name
            entry.name = value.bytes.value_or("");
            break;
        case 0x0b: // byte_size
            entry.size = value.number;
            break;
        case 0x0c: // bit_offset
            bits_above = value.number;
            break;
        case 0x0d: // bit_size
            entry.bit_count = value.number;
            break;
        case 0x1c: // const_value
            entry.value = static_cast<std::int64_t>(value.number);
            break;
        case 0x2f: // upper_bound
        case 0x37: // count
            entry.count = value.number + (attribute == 0x2f ? 1 : 0);
            break;
        case 0x38: // data_member_location
            entry.offset = member_offset(value);
            break;
        case 0x3e: // encoding
            entry.encoding = Encoding{value.number};
            break;
        case 0x49: // type
            type = value.number;
            break;
        case 0x6b: // data_bit_offset
            entry.first_bit = value.number;
            break;
        case 0x6e:   // linkage_name
        case 0x2007: // MIPS_linkage_name
            entry.linkage_name = value.bytes.value_or("");
            break;
        default:
            break;
        }
    }
    // It counts from the highest bit of a unit of `size` bytes, and wraps in a packed struct.
    if (bits_above) {
        entry.first_bit =
            8 * (entry.offset.value_or(0) + entry.size) - *bits_above - entry.bit_count;
    }
    return type;
}

} // namespace

// A compiler writes one unit for a source.
std::vector<Entry> read_entries(std::string_view ptx) {
    const std::string info = section_bytes(ptx, ".debug_info");
    if (info.empty()) {
        return {};
    }
    const auto abbreviations = read_abbreviations(Cursor(section_bytes(ptx, ".debug_abbrev")));
    Cursor in(info);
    const std::uint64_t length = in.fixed(4);
    const std::uint64_t version = in.fixed(2);
    in.fixed(4); // where its abbreviations start
    const std::size_t address_size = in.fixed(1);
    if (length + 4 != info.size() || version < 2 || version > 4) {
        in.damaged(fmt::format("it is not one unit of DWARF 2 to 4, but says {}", version));
    }

    struct Links {
        std::uint64_t position;
        std::uint64_t type;
        std::optional<std::size_t> parent;
    };
    std::vector<Entry> entries;
    std::vector<Links> links;
    std::optional<std::size_t> parent;
    while (in.has_more()) {
        const std::uint64_t position = in.position();
        const std::uint64_t code = in.leb128();
        if (code == 0) {
            parent = parent ? links[*parent].parent : parent;
            continue;
        }
        const auto found = abbreviations.find(code);
        if (found == abbreviations.end()) {
            in.damaged("an entry has no abbreviation");
        }
        Entry& entry = entries.emplace_back();
        entry.tag = found->second.tag;
        links.push_back(
            {position, read_attributes(in, found->second, address_size, entry), parent});
        parent = found->second.has_children ? entries.size() - 1 : parent;
    }
    for (std::size_t i = 0; i < entries.size(); ++i) {
        if (const std::optional<std::size_t> owner = links[i].parent) {
            entries[*owner].children.push_back(&entries[i]);
        }
        if (links[i].type != 0) {
            const auto type = std::ranges::lower_bound(links, links[i].type, {}, &Links::position);
            if (type == links.end() || type->position != links[i].type) {
                in.damaged("an entry's type is no entry");
            }
            entries[i].type = &entries[type - links.begin()];
        }
    }
    return entries;
}

} // namespace kiln::dwarf
