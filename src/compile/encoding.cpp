#include "compile/encoding.hpp"

#include "base/error.hpp"

#include <algorithm>

namespace kiln {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view utf8_mark = "\xEF\xBB\xBF";
constexpr char32_t replacement_character = 0xFFFD;

struct WideEncoding {
    std::size_t width = 2;
    bool is_big_endian = false;
};

char32_t unit_at(std::string_view bytes, std::size_t at, WideEncoding encoding) {
    char32_t unit = 0;
    for (std::size_t i = 0; i < encoding.width; ++i) {
        const std::size_t index = encoding.is_big_endian ? i : encoding.width - 1 - i;
        unit = (unit << 8U) | static_cast<unsigned char>(bytes[at + index]);
    }
    return unit;
}

// Source is mostly ASCII, so with no mark UTF-16 shows as a NUL in every other byte. A stray NUL in
// narrow text does not come near that.
bool looks_like(std::string_view bytes, WideEncoding encoding) {
    const std::size_t units = std::min<std::size_t>(bytes.size() / encoding.width, 4096);
    std::size_t ascii = 0;
    for (std::size_t i = 0; i < units; ++i) {
        const char32_t unit = unit_at(bytes, i * encoding.width, encoding);
        ascii += unit > 0 && unit < 0x80 ? 1 : 0;
    }
    return bytes.size() % encoding.width == 0 && units >= 4 && 2 * ascii > units;
}

std::optional<WideEncoding> wide_encoding(std::string_view bytes) {
    constexpr std::pair<std::string_view, WideEncoding> marks[] = {{"\xFF\xFE\0\0"sv, {4, false}},
                                                                   {"\0\0\xFE\xFF"sv, {4, true}},
                                                                   {"\xFF\xFE"sv, {2, false}},
                                                                   {"\xFE\xFF"sv, {2, true}}};
    for (const auto& [mark, encoding] : marks) {
        if (bytes.starts_with(mark)) {
            return encoding;
        }
    }
    if (bytes.find('\0') != std::string_view::npos) {
        for (const auto& [mark, encoding] : marks) {
            if (looks_like(bytes, encoding)) {
                return encoding;
            }
        }
    }
    return std::nullopt;
}

void append_utf8(std::string& text, char32_t point) {
    if (point < 0x80) {
        text += static_cast<char>(point);
        return;
    }
    const unsigned followers = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    text += static_cast<char>((0xFF80U >> followers) | (point >> (6 * followers)));
    for (unsigned i = followers; i-- > 0;) {
        text += static_cast<char>(0x80U | ((point >> (6 * i)) & 0x3FU));
    }
}

std::string narrow(std::string_view bytes, WideEncoding encoding, std::string_view name) {
    if (bytes.size() % encoding.width != 0) {
        fail(JITKILN_ERROR_COMPILE, "'{}' is UTF-{} that ends in the middle of a character", name,
             8 * encoding.width);
    }
    std::string text;
    for (std::size_t at = 0; at < bytes.size(); at += encoding.width) {
        char32_t point = unit_at(bytes, at, encoding);
        if (point >> 10U == 0x36 && at + encoding.width < bytes.size()) {
            if (const char32_t low = unit_at(bytes, at + encoding.width, encoding);
                low >> 10U == 0x37) {
                point = 0x10000 + ((point & 0x3FFU) << 10U) + (low & 0x3FFU);
                at += encoding.width;
            }
        }
        append_utf8(text, point > 0x10FFFF || point >> 11U == 0x1B ? replacement_character : point);
    }
    return text;
}

std::string with_line_feeds(std::string_view text) {
    std::string result;
    result.reserve(text.size() + 1);
    for (std::size_t end = 0; (end = text.find('\r')) != std::string_view::npos;) {
        result.append(text.substr(0, end)) += '\n';
        text.remove_prefix(end + (text.substr(end).starts_with("\r\n") ? 2 : 1));
    }
    result.append(text);
    if (!result.empty() && !result.ends_with('\n')) {
        result += '\n';
    }
    return result;
}

struct Character {
    char32_t point = 0;
    std::size_t length = 1; // also of a byte that starts no well-formed sequence
};

Character first_character(std::string_view bytes) {
    const auto lead = static_cast<unsigned char>(bytes[0]);
    const std::size_t length = lead < 0xC2 ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    if (length == 1 || length > bytes.size() || lead > 0xF4) {
        return {lead};
    }
    char32_t point = lead & (0x7FU >> length);
    for (const char byte : bytes.substr(1, length - 1)) {
        if ((static_cast<unsigned char>(byte) & 0xC0U) != 0x80) {
            return {lead};
        }
        point = (point << 6U) | (static_cast<unsigned char>(byte) & 0x3FU);
    }
    constexpr char32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const bool is_valid = point >= least[length] && point <= 0x10FFFF && point >> 11U != 0x1B;
    return is_valid ? Character{point, length} : Character{lead};
}

} // namespace

std::optional<std::string> clean_text(std::string_view bytes, std::string_view name) {
    std::string narrowed;
    std::string_view text = bytes;
    const std::optional<WideEncoding> encoding = wide_encoding(bytes);
    if (encoding) {
        narrowed = narrow(bytes, *encoding, name);
        text = narrowed;
    }
    // DOS editors end a file with Ctrl-Z.
    const bool has_end_mark = text.ends_with('\x1A');
    text.remove_suffix(has_end_mark ? 1 : 0);
    const bool has_mark = text.starts_with(utf8_mark);
    if (!encoding && !has_mark && !has_end_mark && text.find('\r') == std::string_view::npos &&
        (text.empty() || text.ends_with('\n'))) {
        refuse_nul(text, name);
        return std::nullopt;
    }
    std::string result = with_line_feeds(text.substr(has_mark ? utf8_mark.size() : 0));
    refuse_nul(result, name);
    return result;
}

void refuse_nul(std::string_view text, std::string_view name) {
    const std::size_t at = text.find('\0');
    if (at == std::string_view::npos) {
        return;
    }
    const std::string_view before = text.substr(0, at);
    const auto line =
        static_cast<std::uint32_t>(std::count(before.begin(), before.end(), '\n') + 1);
    const std::string what = "the text holds a NUL byte; remove it, and if the text comes from "
                             "memory, do not count a terminating NUL in its size";
    Error error(JITKILN_ERROR_COMPILE, fmt::format("{}({}): error: {}", name, line, what));
    error.log = error.message + '\n';
    error.diagnostics.push_back({std::string(name), line, JITKILN_SEVERITY_ERROR, what});
    throw error;
}

std::string valid_utf8(std::string_view bytes) {
    std::string text;
    text.reserve(bytes.size());
    while (!bytes.empty()) {
        const Character character = first_character(bytes);
        append_utf8(text, character.point);
        bytes.remove_prefix(character.length);
    }
    return text;
}

std::string with_escapes(std::string_view text) {
    std::string escaped;
    while (!text.empty()) {
        const Character character = first_character(text);
        escaped += character.length == 1
                       ? std::string(1, text[0])
                       : fmt::format("\\U{:08x}", static_cast<std::uint32_t>(character.point));
        text.remove_prefix(character.length);
    }
    return escaped;
}

} // namespace kiln
