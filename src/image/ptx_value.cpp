// The bytes that a PTX initializer stands for.
#include "base/limits.hpp"
#include "image/ptx.hpp"
#include "image/ptx_tokens.hpp"

#include <algorithm>
#include <bit>
#include <charconv>

namespace kiln {
namespace {

template <class T, class... Base>
bool parse_all(std::string_view text, T& value, Base... base) {
    const char* end = text.data() + text.size();
    const auto parsed = std::from_chars(text.data(), end, value, base...);
    return parsed.ec == std::errc() && parsed.ptr == end;
}

/// 0f and 0d give the exact bits of a float and of a double.
std::optional<std::uint64_t> float_bits(std::string_view word, bool is_negative, bool is_double) {
    const bool is_exact_float = word.starts_with("0f") || word.starts_with("0F");
    const bool is_exact_double = word.starts_with("0d") || word.starts_with("0D");
    double value = 0;
    if (is_exact_float || is_exact_double) {
        std::uint64_t bits = 0;
        if (!parse_all(word.substr(2), bits, 16)) {
            return std::nullopt;
        }
        if (is_exact_double == is_double && !is_negative) {
            return bits;
        }
        value = is_exact_double ? std::bit_cast<double>(bits)
                                : std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    } else if (word[0] < '0' || word[0] > '9' || !parse_all(word, value)) {
        return std::nullopt;
    }
    value = is_negative ? -value : value;
    return is_double ? std::bit_cast<std::uint64_t>(value)
                     : std::bit_cast<std::uint32_t>(static_cast<float>(value));
}

std::optional<std::uint64_t> element_bits(PtxTokens& tokens, std::string_view type) {
    const bool is_negative = tokens.take_if("-");
    const std::string_view word = tokens.take();
    if (type == ".f32" || type == ".f64") {
        return float_bits(word, is_negative, type == ".f64");
    }
    std::uint64_t value = 0;
    if (type.starts_with(".f") || !parse_ptx_integer(word, value)) {
        return std::nullopt;
    }
    return is_negative ? 0 - value : value;
}

} // namespace

std::optional<std::string> initial_value(const Ptx& ptx, std::string_view lowered_name) {
    const auto variable =
        std::find_if(ptx.variables.begin(), ptx.variables.end(),
                     [&](const PtxVariable& each) { return each.name == lowered_name; });
    if (variable == ptx.variables.end() || variable->size > limits::input_bytes ||
        variable->element_bytes > sizeof(std::uint64_t)) {
        return std::nullopt;
    }
    std::string bytes;
    std::size_t braces = 0;
    PtxTokens tokens(Bytes(ptx.text.name(), variable->initializer));
    while (!tokens.at_end()) {
        if (tokens.take_if("{")) {
            ++braces;
        } else if (!tokens.take_if("}") && !tokens.take_if(",")) {
            const auto bits = element_bits(tokens, variable->type);
            if (!bits || (!tokens.at_end() && tokens.peek() != "," && tokens.peek() != "}")) {
                return std::nullopt;
            }
            bytes.append(reinterpret_cast<const char*>(&*bits), variable->element_bytes);
        }
    }
    // Zeros fill up a short list, but in nested lists they may belong in the middle.
    if (bytes.size() > variable->size || (braces > 1 && bytes.size() != variable->size)) {
        return std::nullopt;
    }
    bytes.resize(variable->size);
    return bytes;
}

} // namespace kiln
