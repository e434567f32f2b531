#include "compile/encoding.hpp"

#include "base/error.hpp"
#include "base/file.hpp"

#include <iconv.h>

#include <algorithm>
#include <cstdint>

namespace kiln {
namespace {

using namespace std::string_view_literals;

// Converts as far as `bytes` are valid, and takes that much off them.
std::string to_utf8(std::string_view& bytes, const char* encoding) {
    std::string text(bytes.size() * 3 / 2, '\0');
    iconv_t converter = iconv_open("UTF-8", encoding);
    if (reinterpret_cast<std::intptr_t>(converter) == -1) {
        fail(JITKILN_ERROR_UNSUPPORTED, "this system cannot convert {}: {}", encoding,
             system_message(errno));
    }
    char* from = const_cast<char*>(bytes.data());
    char* to = text.data();
    std::size_t left = bytes.size();
    std::size_t room = text.size();
    iconv(converter, &from, &left, &to, &room);
    iconv_close(converter);
    bytes.remove_prefix(bytes.size() - left);
    text.resize(text.size() - room);
    return text;
}

[[noreturn]] void refuse(std::string_view before, std::string_view name, const std::string& why) {
    const auto line = static_cast<std::uint32_t>(std::ranges::count(before, '\n') + 1);
    Error error(JITKILN_ERROR_COMPILE, fmt::format("{}({}): error: {}", name, line, why));
    error.log = error.message + '\n';
    error.diagnostics.push_back({std::string(name), line, JITKILN_SEVERITY_ERROR, why});
    throw error;
}

// nvcc takes a lone carriage return for a line end, and NVRTC does not.
std::string with_line_feeds(std::string_view text) {
    std::string result;
    result.reserve(text.size());
    for (std::size_t end = 0; (end = text.find('\r')) != std::string_view::npos;) {
        result.append(text.substr(0, end)) += '\n';
        text.remove_prefix(end + (text.substr(end).starts_with("\r\n") ? 2 : 1));
    }
    return result.append(text);
}

} // namespace

Blob source_text(const Blob& bytes, std::string_view name) {
    constexpr std::pair<std::string_view, const char*> marks[] = {{"\xFF\xFE\0\0"sv, "UTF-32LE"},
                                                                  {"\0\0\xFE\xFF"sv, "UTF-32BE"},
                                                                  {"\xFF\xFE"sv, "UTF-16LE"},
                                                                  {"\xFE\xFF"sv, "UTF-16BE"}};
    Blob text = bytes;
    for (const auto& [mark, encoding] : marks) {
        if (std::string_view rest = bytes.view(); rest.starts_with(mark)) {
            text = Blob(to_utf8(rest, encoding));
            if (!rest.empty()) {
                refuse(text.view(), name,
                       fmt::format("the text starts as {} does, but is not valid here", encoding));
            }
            break;
        }
    }
    const std::size_t start = text.view().starts_with("\xEF\xBB\xBF") ? 3 : 0;
    if (start != 0 || text.view().find('\r') != std::string_view::npos) {
        text = Blob(with_line_feeds(text.view().substr(start)));
    }
    refuse_nul(text.view(), name);
    return text;
}

void refuse_nul(std::string_view text, std::string_view name) {
    if (const std::size_t at = text.find('\0'); at != std::string_view::npos) {
        refuse(text.substr(0, at), name,
               "the text holds a NUL byte. If it is UTF-16 or UTF-32, save it with a byte order "
               "mark or as UTF-8; if it comes from memory, do not count a terminating NUL in its "
               "size");
    }
}

std::string valid_utf8(std::string_view bytes) {
    if (std::ranges::all_of(bytes, [](unsigned char byte) { return byte < 0x80; })) {
        return std::string(bytes);
    }
    std::string text;
    while (!bytes.empty()) {
        // Pieces keep the work in proportion to the size, however many bytes are invalid.
        std::string_view piece = bytes.substr(0, 256);
        const std::size_t size = piece.size();
        text += to_utf8(piece, "UTF-8");
        text += piece.size() == size ? "\xEF\xBF\xBD" : "";
        bytes.remove_prefix(std::max<std::size_t>(size - piece.size(), 1));
    }
    return text;
}

std::string escaped(std::string_view bytes) {
    std::string text;
    for (const char byte : bytes) {
        const bool is_special = (byte >= 0 && byte < ' ') || byte == '"' || byte == '\\';
        text += is_special ? fmt::format("\\{:03o}", int{byte}) : std::string(1, byte);
    }
    return text;
}

std::string line_directive(std::size_t line, std::string_view file) {
    return fmt::format("#line {} \"{}\"\n", line, escaped(file));
}

} // namespace kiln
