// C++ text as tokens, before preprocessing. This is pure, and accepts any text.
#pragma once

#include <string_view>
#include <vector>

namespace kiln {

// Unlike those of <cctype>, these two do not follow the host's locale.
constexpr bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

constexpr bool is_word_letter(char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
           is_digit(letter) || letter == '_' || letter == '$' ||
           static_cast<unsigned char>(letter) >= 0x80;
}

struct Token {
    enum Kind {
        word,
        literal,  // a number, string or character
        mark,     // one character, "::" or "->"
        directive // a whole preprocessor line
    };
    Kind kind = mark;
    std::string_view text; // a part of what was read
};

using Tokens = std::vector<Token>;

Tokens read_tokens(std::string_view text);

/// The tokens after the '#' of a directive.
inline Tokens read_directive(const Token& directive) {
    return read_tokens(directive.text.substr(1));
}

/// Whether `word` is in `text`, and not as a part of a longer word.
bool has_word(std::string_view text, std::string_view word);

/// The word that `text` starts with, if any.
std::string_view first_word(std::string_view text);

} // namespace kiln
