#include "worker/line_reader.hpp"

namespace kiln {
namespace {

bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

bool is_word_character(char c) {
    return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ||
           c == '$' || static_cast<unsigned char>(c) >= 0x80;
}

bool is_raw_prefix(std::string_view word) {
    return word == "R" || word == "LR" || word == "uR" || word == "UR" || word == "u8R";
}

} // namespace

bool LineReader::next() {
    tokens_.clear();
    while (!at_end()) {
        if (!accept('\n')) {
            read_token();
        } else if (!tokens_.empty()) {
            break;
        }
    }
    return !tokens_.empty();
}

char LineReader::peek() {
    while (at_ < text_.size() && text_[at_] == '\\') {
        const std::size_t after = text_.find_first_not_of('\r', at_ + 1);
        if (after == std::string_view::npos || text_[after] != '\n') {
            break;
        }
        at_ = after + 1;
    }
    return at_ < text_.size() ? text_[at_] : '\0';
}

bool LineReader::accept(char wanted) {
    const bool found = peek() == wanted;
    at_ += found ? 1 : 0;
    return found;
}

bool LineReader::at_end() {
    peek();
    return at_ == text_.size();
}

void LineReader::read_token() {
    const char first = text_[at_++];
    if (first == '/' && accept('/')) {
        while (!at_end() && peek() != '\n') {
            ++at_;
        }
    } else if (first == '/' && accept('*')) {
        skip_block_comment();
    } else if (first == '%' && accept(':')) {
        tokens_.emplace_back("#");
    } else if (static_cast<unsigned char>(first) > ' ') {
        std::string& token = tokens_.emplace_back(1, first);
        if (first == '"' || first == '\'') {
            read_literal(token, first);
        } else if (is_word_character(first)) {
            read_word(token);
        }
    }
}

void LineReader::read_word(std::string& token) {
    while (is_word_character(peek()) || (is_digit(token[0]) && peek() == '\'')) {
        token += text_[at_++];
    }
    if (is_raw_prefix(token) && accept('"')) {
        skip_raw_string();
    }
}

// A quote that is never closed, as in prose under `#if 0`, ends with its line.
void LineReader::read_literal(std::string& token, char quote) {
    for (bool escaped = false; !at_end() && peek() != '\n';) {
        const char c = text_[at_++];
        token += c;
        if (c == quote && !escaped) {
            return;
        }
        escaped = c == '\\' && !escaped;
    }
}

void LineReader::skip_raw_string() {
    constexpr std::size_t longest_delimiter = 16;
    const std::size_t size = text_.substr(at_, longest_delimiter + 1).find('(');
    if (size != std::string_view::npos) {
        const std::string close = std::string(")").append(text_.substr(at_, size)).append("\"");
        const std::size_t found = text_.find(close, at_);
        at_ = found == std::string_view::npos ? text_.size() : found + close.size();
    }
}

void LineReader::skip_block_comment() {
    while (!at_end()) {
        if (text_[at_++] == '*' && accept('/')) {
            return;
        }
    }
}

} // namespace kiln
