#include "base/tokens.hpp"

#include <algorithm>
#include <cstring>
#include <string>

namespace kiln {
namespace {

// Each of these takes text that starts with the thing, and gives its length.

std::size_t splice_length(std::string_view text) {
    return text.starts_with("\\\n") ? 2 : text.starts_with("\\\r\n") ? 3 : 0;
}

std::size_t comment_length(std::string_view text) {
    if (text.starts_with("/*")) {
        const std::size_t end = text.find("*/", 2);
        return end == std::string_view::npos ? text.size() : end + 2;
    }
    if (!text.starts_with("//")) {
        return 0;
    }
    std::size_t end = text.find('\n');
    while (end != std::string_view::npos &&
           (text[end - 1] == '\\' || text.substr(end - 2, 2) == "\\\r")) {
        end = text.find('\n', end + 1);
    }
    return std::min(end, text.size());
}

// A quote that is not closed, as in `#error don't`, ends with its line.
std::size_t quoted_length(std::string_view text) {
    std::size_t at = 1;
    while (at < text.size() && text[at] != text[0] && text[at] != '\n') {
        at += text[at] == '\\' ? std::max<std::size_t>(splice_length(text.substr(at)), 2) : 1;
    }
    return at < text.size() && text[at] == text[0] ? at + 1 : std::min(at, text.size());
}

std::size_t raw_string_length(std::string_view text) {
    constexpr std::size_t longest_delimiter = 16;
    const std::size_t open = text.substr(0, longest_delimiter + 2).find('(');
    if (open == std::string_view::npos) {
        return quoted_length(text);
    }
    const std::string closer = ')' + std::string(text.substr(1, open - 1)) + '"';
    const std::size_t end = text.find(closer, open);
    return end == std::string_view::npos ? text.size() : end + closer.size();
}

std::size_t number_length(std::string_view text) {
    std::size_t at = 1;
    while (at < text.size() &&
           (is_word_letter(text[at]) || text[at] == '.' ||
            (text[at] == '\'' && at + 1 < text.size() && is_word_letter(text[at + 1])))) {
        ++at;
    }
    return at;
}

Token read_token(std::string_view text) {
    if (is_digit(text[0])) {
        return {Token::literal, text.substr(0, number_length(text))};
    }
    if (const std::string_view word = first_word(text); !word.empty()) {
        const std::string_view rest = text.substr(word.size());
        if (rest.starts_with('"') &&
            (word == "R" || word == "LR" || word == "uR" || word == "UR" || word == "u8R")) {
            return {Token::literal, text.substr(0, word.size() + raw_string_length(rest))};
        }
        return {Token::word, word};
    }
    if (text[0] == '"' || text[0] == '\'') {
        return {Token::literal, text.substr(0, quoted_length(text))};
    }
    return {Token::mark, text.substr(0, text.starts_with("::") || text.starts_with("->") ? 2 : 1)};
}

// Blanks, comments and spliced line ends, up to the end of the line.
std::size_t gap_length(std::string_view text) {
    std::size_t at = 0;
    while (at < text.size()) {
        std::size_t length = 0;
        if (text[at] == '/') {
            length = comment_length(text.substr(at));
        } else if (text[at] == '\\') {
            length = splice_length(text.substr(at));
        } else if (text[at] != '\n' && static_cast<unsigned char>(text[at]) <= ' ') {
            length = 1;
        }
        if (length == 0) {
            break;
        }
        at += length;
    }
    return at;
}

std::size_t directive_length(std::string_view text) {
    std::size_t end = 1;
    for (std::size_t at = 1;
         (at += gap_length(text.substr(at))) < text.size() && text[at] != '\n';) {
        end = at += read_token(text.substr(at)).text.size();
    }
    return end;
}

// Far quicker than string_view::find where the first character is as common as '_'.
std::size_t find_fast(std::string_view text, std::string_view part, std::size_t from) {
    const void* found = from < text.size()
                            ? memmem(&text[from], text.size() - from, part.data(), part.size())
                            : nullptr;
    return found != nullptr ? static_cast<const char*>(found) - text.data()
                            : std::string_view::npos;
}

} // namespace

Tokens read_tokens(std::string_view text) {
    Tokens tokens;
    bool starts_line = true;
    for (text.remove_prefix(gap_length(text)); !text.empty();
         text.remove_prefix(gap_length(text))) {
        if (text[0] == '\n') {
            starts_line = true;
            text.remove_prefix(1);
            continue;
        }
        tokens.push_back(starts_line && text[0] == '#'
                             ? Token{Token::directive, text.substr(0, directive_length(text))}
                             : read_token(text));
        text.remove_prefix(tokens.back().text.size());
        starts_line = false;
    }
    return tokens;
}

bool has_word(std::string_view text, std::string_view word) {
    for (std::size_t at = find_fast(text, word, 0); at != std::string_view::npos && !word.empty();
         at = find_fast(text, word, at + 1)) {
        const std::size_t end = at + word.size();
        if ((at == 0 || !is_word_letter(text[at - 1])) &&
            (end == text.size() || !is_word_letter(text[end]))) {
            return true;
        }
    }
    return false;
}

std::string_view first_word(std::string_view text) {
    return {text.begin(), std::find_if_not(text.begin(), text.end(), is_word_letter)};
}

} // namespace kiln
