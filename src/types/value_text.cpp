// Values that are written as text.
#include "base/error.hpp"
#include "base/text.hpp"
#include "types/names.hpp"
#include "types/values.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace kiln {
namespace {

__extension__ using Wide = unsigned __int128;
using Parsed = std::optional<std::string>;

template <class T>
std::string bytes_of(T value, std::size_t size = sizeof(T)) {
    return {reinterpret_cast<const char*>(&value), size};
}

bool strip(std::string_view& text, std::string_view prefix) {
    const bool found = text.starts_with(prefix);
    text.remove_prefix(found ? prefix.size() : 0);
    return found;
}

// Removes the sign, and says whether it was a minus.
bool strip_sign(std::string_view& text) {
    return !strip(text, "+") && strip(text, "-");
}

std::optional<Wide> parse_digits(std::string_view digits, unsigned base) {
    Wide value = 0;
    for (const char& letter : digits) {
        unsigned digit = 0;
        if (std::from_chars(&letter, &letter + 1, digit, static_cast<int>(base)).ec !=
                std::errc() ||
            value > (~Wide{0} - digit) / base) {
            return std::nullopt;
        }
        value = value * base + digit;
    }
    return digits.empty() ? std::nullopt : std::optional(value);
}

struct IntegerRange {
    bool below_zero = true;
    bool top_bit = true;
};

Parsed parse_integer(std::string_view text, std::uint32_t size, IntegerRange range) {
    const bool negative = strip_sign(text);
    const unsigned base = strip(text, "0x") || strip(text, "0X")   ? 16
                          : strip(text, "0b") || strip(text, "0B") ? 2
                                                                   : 10;
    const std::string_view digits = text.substr(0, text.find_last_not_of("uUlL") + 1);
    // 010 is refused, since it is eight in C++ and ten to most people.
    if (text.size() - digits.size() > 3 || (base == 10 && digits.size() > 1 && digits[0] == '0')) {
        return std::nullopt;
    }
    const std::optional<Wide> magnitude = parse_digits(digits, base);
    if (!magnitude || size > sizeof(Wide)) {
        return std::nullopt;
    }
    const Wide half = Wide{1} << (8 * size - 1);
    const Wide most =
        negative ? (range.below_zero ? half : 0) : half - 1 + (range.top_bit ? half : 0);
    if (*magnitude > most) {
        return std::nullopt;
    }
    return bytes_of(negative ? -*magnitude : *magnitude, size);
}

template <class T>
std::optional<T> parse_real(std::string_view text) {
    const bool negative = strip_sign(text);
    const bool is_hex = strip(text, "0x") || strip(text, "0X");
    T value{};
    const auto [end, error] =
        std::from_chars(text.data(), text.data() + text.size(), value,
                        is_hex ? std::chars_format::hex : std::chars_format::general);
    const std::string_view rest(end, text.data() + text.size());
    if (error != std::errc() || text.starts_with('-') ||
        !(rest.empty() || rest == "f" || rest == "F")) {
        return std::nullopt;
    }
    return negative ? -value : value;
}

template <class T>
Parsed parse_float(std::string_view text) {
    const std::optional<T> value = parse_real<T>(text);
    return value ? Parsed(bytes_of(*value)) : std::nullopt;
}

// __half has 10 bits of fraction and __nv_bfloat16 has 7. Rounds to the nearest, ties to even.
Parsed parse_short_float(std::string_view text, int fraction_bits) {
    const std::optional<double> value = parse_real<double>(text);
    if (!value) {
        return std::nullopt;
    }
    const int bias = (1 << (14 - fraction_bits)) - 1;
    const int infinity = (2 * bias + 1) << fraction_bits;
    int bits = std::isnan(*value) ? 0x7fff : infinity;
    if (std::isfinite(*value)) {
        const int exponent = std::max(std::ilogb(*value), 1 - bias);
        const double scaled = std::ldexp(std::fabs(*value), fraction_bits - exponent);
        const int rounded = static_cast<int>(scaled - std::remainder(scaled, 1.0));
        // The leading one of `rounded` adds to the exponent, which also serves subnormal numbers.
        bits = ((exponent + bias - 1) << fraction_bits) + rounded;
        if (bits >= infinity) {
            return std::nullopt;
        }
    }
    return bytes_of(static_cast<std::uint16_t>(bits + (std::signbit(*value) ? 0x8000 : 0)));
}

Parsed parse_number(std::string_view text, jitkiln_scalar scalar, std::uint32_t size) {
    switch (scalar) {
    case JITKILN_SCALAR_BOOL:
        return text == "true" || text == "1"    ? Parsed(bytes_of(true))
               : text == "false" || text == "0" ? Parsed(bytes_of(false))
                                                : std::nullopt;
    case JITKILN_SCALAR_INT8:
    case JITKILN_SCALAR_INT16:
    case JITKILN_SCALAR_INT32:
    case JITKILN_SCALAR_INT64:
    case JITKILN_SCALAR_INT128:
        return parse_integer(text, size, {.top_bit = false});
    case JITKILN_SCALAR_FLOAT16:
        return parse_short_float(text, 10);
    case JITKILN_SCALAR_BFLOAT16:
        return parse_short_float(text, 7);
    case JITKILN_SCALAR_FLOAT32:
        return parse_float<float>(text);
    case JITKILN_SCALAR_FLOAT64:
        return parse_float<double>(text);
    case JITKILN_SCALAR_NONE: // an integer that the host declared, or a pointer
        return parse_integer(text == "true"                         ? "1"
                             : text == "false" || text == "nullptr" ? "0"
                                                                    : text,
                             size, {});
    default:
        return parse_integer(text, size, {.below_zero = false});
    }
}

Parsed parse_hex(std::string_view digits, std::uint32_t size) {
    if (digits.size() != 2 * std::size_t{size}) {
        return std::nullopt;
    }
    std::string bytes;
    for (; !digits.empty(); digits.remove_prefix(2)) {
        const std::optional<Wide> byte = parse_digits(digits.substr(0, 2), 16);
        if (!byte) {
            return std::nullopt;
        }
        bytes += bytes_of(*byte, 1);
    }
    return bytes;
}

// The numbers that a constant is made of.
struct Layout {
    jitkiln_scalar scalar = JITKILN_SCALAR_NONE;
    std::uint32_t count = 0; // 0 if it is not made of numbers
};

Layout layout_of(const ValueType& type, std::uint32_t total) {
    if (type.kind == JITKILN_KIND_POINTER || type.kind == JITKILN_KIND_INTEGER) {
        return {type.scalar, 1};
    }
    jitkiln_scalar scalar = type.scalar != JITKILN_SCALAR_NONE ? type.scalar : type.element;
    scalar = scalar != JITKILN_SCALAR_NONE ? scalar : element_of_type(type.name);
    if (scalar == JITKILN_SCALAR_COMPLEX64 || scalar == JITKILN_SCALAR_COMPLEX128) {
        scalar =
            scalar == JITKILN_SCALAR_COMPLEX64 ? JITKILN_SCALAR_FLOAT32 : JITKILN_SCALAR_FLOAT64;
    }
    const std::uint32_t size = scalar_size(scalar);
    return {scalar, size != 0 && total % size == 0 ? total / size : 0};
}

Parsed parse_numbers(std::string_view text, Layout layout, std::uint32_t size) {
    if (text.starts_with('{') && text.ends_with('}')) {
        text = text.substr(1, text.size() - 2);
    }
    const std::vector<std::string_view> parts = split(text, ',');
    if (parts.size() != layout.count) {
        return std::nullopt;
    }
    std::string bytes;
    for (const std::string_view part : parts) {
        const Parsed number = parse_number(trim(part), layout.scalar, size / layout.count);
        if (!number) {
            return std::nullopt;
        }
        bytes += *number;
    }
    return bytes;
}

std::string advice(Layout layout) {
    if (layout.count > 1) {
        return fmt::format("{} numbers in its range with commas between them, or ", layout.count);
    }
    if (layout.count == 0) {
        return "";
    }
    return layout.scalar == JITKILN_SCALAR_BOOL ? "true or false, or "
                                                : "a number in its range, or ";
}

} // namespace

std::string parse_value(const ValueType& type, std::uint32_t size, std::string_view text) {
    const Layout layout = layout_of(type, size);
    std::string_view rest = trim(text);
    Parsed bytes = strip(rest, "hex:") ? parse_hex(rest, size) : parse_numbers(rest, layout, size);
    if (!bytes) {
        fail(JITKILN_ERROR_INVALID_ARGUMENT,
             "'{}' is no value for {}; write {}'hex:' and {} digits", text,
             describe_type(type, size), advice(layout), 2 * size);
    }
    return std::move(*bytes);
}

} // namespace kiln
