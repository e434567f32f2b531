#include "image/ptx_tokens.hpp"

#include "types/letters.hpp"

#include <algorithm>
#include <charconv>

namespace kiln {
namespace {

bool is_word_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' ||
           c == '$' || c == '%';
}

} // namespace

void PtxTokens::skip_blanks() {
    const std::string_view text = text_.view();
    while (next_ < text.size()) {
        const char c = text[next_];
        if (c == ' ' || (c >= '\t' && c <= '\r')) {
            ++next_;
        } else if (c == '/' && text.substr(next_, 2) == "//") {
            next_ = std::min(text.find('\n', next_), text.size());
        } else if (c == '/' && text.substr(next_, 2) == "/*") {
            next_ = std::min(text.find("*/", next_ + 2), text.size() - 2) + 2;
        } else {
            return;
        }
    }
}

void PtxTokens::advance() {
    skip_blanks();
    const std::string_view text = text_.view();
    const std::size_t start = next_;
    if (next_ < text.size()) {
        const char first = text[next_++];
        if (first == '"') {
            next_ = std::min(text.find_first_of("\"\n", next_), text.size() - 1) + 1;
        } else if (first == '.' || is_word_letter(first)) {
            while (next_ < text.size() &&
                   (is_word_letter(text[next_]) || (is_digit(first) && text[next_] == '.'))) {
                ++next_;
            }
        }
    }
    token_ = text.substr(start, next_ - start);
}

std::string_view PtxTokens::take() {
    if (at_end()) {
        damaged("the PTX ends in the middle of a declaration");
    }
    const std::string_view token = token_;
    advance();
    return token;
}

bool PtxTokens::take_if(std::string_view token) {
    if (token_ != token) {
        return false;
    }
    advance();
    return true;
}

void PtxTokens::expect(std::string_view token) {
    if (take() != token) {
        damaged(fmt::format("the PTX lacks a '{}'", token));
    }
}

std::uint64_t PtxTokens::take_number() {
    std::uint64_t value = 0;
    if (!parse_ptx_integer(take(), value)) {
        damaged("the PTX lacks a number");
    }
    return value;
}

void PtxTokens::skip_line() {
    next_ = std::min(text_.view().find('\n', next_), text_.size());
    advance();
}

void PtxTokens::damaged(std::string_view how) const {
    const std::string_view before = text_.view().substr(0, next_);
    text_.damaged(
        fmt::format("{}, at line {}", how, std::count(before.begin(), before.end(), '\n') + 1));
}

bool parse_ptx_integer(std::string_view token, std::uint64_t& value) {
    if (token.ends_with('U')) {
        token.remove_suffix(1);
    }
    int base = token.size() > 1 && token[0] == '0' ? 8 : 10;
    if (base == 8 && !is_digit(token[1])) {
        const char letter = token[1];
        if (letter != 'x' && letter != 'X' && letter != 'b' && letter != 'B') {
            return false;
        }
        base = letter == 'x' || letter == 'X' ? 16 : 2;
        token.remove_prefix(2);
    }
    const char* end = token.data() + token.size();
    const auto parsed = std::from_chars(token.data(), end, value, base);
    return parsed.ec == std::errc() && parsed.ptr == end;
}

} // namespace kiln
