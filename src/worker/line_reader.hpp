#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kiln {

/// Splits C++ text into logical lines of tokens. Comments are dropped and continued lines joined.
/// A token is an identifier, a number, a whole literal or one other character. It accepts any
/// bytes.
class LineReader {
public:
    explicit LineReader(std::string_view text) : text_(text) {}

    /// Moves to the next line that has tokens. False at the end of the text.
    bool next();
    const std::vector<std::string>& tokens() const { return tokens_; }
    /// The offset after the line and its newline.
    std::size_t end() const { return at_; }

private:
    char peek();
    bool accept(char wanted);
    bool at_end();
    void read_token();
    void read_word(std::string& token);
    void read_literal(std::string& token, char quote);
    void skip_raw_string();
    void skip_block_comment();

    std::string_view text_;
    std::size_t at_ = 0;
    std::vector<std::string> tokens_;
};

} // namespace kiln
