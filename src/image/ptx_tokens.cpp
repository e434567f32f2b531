#include "image/ptx_tokens.hpp"

#include "base/text.hpp"
#include "base/tokens.hpp"

#include <algorithm>

namespace kiln {
namespace {

bool is_ptx_letter(char c) {
    return is_word_letter(c) || c == '%';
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
        } else if (first == '.' || is_ptx_letter(first)) {
            while (next_ < text.size() &&
                   (is_ptx_letter(text[next_]) || (is_digit(first) && text[next_] == '.'))) {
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
    const auto value = parse_ptx_integer(take());
    if (!value) {
        damaged("the PTX lacks a number");
    }
    return *value;
}

void PtxTokens::skip_past(std::string_view token) {
    while (take() != token) {
    }
}

void PtxTokens::skip_line() {
    next_ = std::min(text_.view().find('\n', next_), text_.size());
    advance();
}

void PtxTokens::damaged(std::string_view how) const {
    const std::string_view before = text_.view().substr(0, next_);
    text_.damaged(fmt::format("{}, at line {}", how, std::ranges::count(before, '\n') + 1));
}

std::optional<std::uint64_t> parse_ptx_integer(std::string_view token) {
    token.remove_suffix(token.ends_with('U') ? 1 : 0);
    if (starts_with_any(token, {"0x", "0X"})) {
        return parse_whole<std::uint64_t>(token.substr(2), 16);
    }
    if (starts_with_any(token, {"0b", "0B"})) {
        return parse_whole<std::uint64_t>(token.substr(2), 2);
    }
    return parse_whole<std::uint64_t>(token, token.starts_with('0') ? 8 : 10);
}

} // namespace kiln
