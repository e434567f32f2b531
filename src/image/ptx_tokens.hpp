// The words of PTX text.
#pragma once

#include "image/bytes.hpp"

#include <optional>

namespace kiln {

/// A token is a name, a directive, a number, a quoted string or one other character. It is empty at
/// the end of the text. "ld.param.u32" is three: "ld", ".param" and ".u32".
class PtxTokens {
public:
    explicit PtxTokens(Bytes text) : text_(text) { advance(); }

    std::string_view peek() const { return token_; }
    bool at_end() const { return token_.empty(); }

    /// Throws at the end of the text.
    std::string_view take();
    bool take_if(std::string_view token);
    void expect(std::string_view token);
    std::uint64_t take_number();
    void skip_past(std::string_view token);

    /// Skips the directives that end with their line rather than with a semicolon.
    void skip_line();

    [[noreturn]] void damaged(std::string_view how) const;

private:
    void advance();
    void skip_blanks();

    Bytes text_;
    std::string_view token_;
    std::size_t next_ = 0;
};

/// Reads a decimal, octal, hexadecimal or binary integer; nothing for any other token.
std::optional<std::uint64_t> parse_ptx_integer(std::string_view token);

} // namespace kiln
