// Values that are written as text.
#include "base/error.hpp"
#include "base/text.hpp"
#include "types/names.hpp"
#include "types/numbers.hpp"
#include "types/values.hpp"

#include <charconv>

namespace kiln {
namespace {

using Parsed = std::optional<std::string>;

bool strip(std::string_view& text, std::string_view prefix) {
    const bool found = text.starts_with(prefix);
    text.remove_prefix(found ? prefix.size() : 0);
    return found;
}

// Removes the sign, and says whether it was a minus.
bool strip_sign(std::string_view& text) {
    return !strip(text, "+") && strip(text, "-");
}

std::optional<WideInteger> parse_digits(std::string_view digits, unsigned base) {
    WideInteger value = 0;
    for (const char& letter : digits) {
        unsigned digit = 0;
        if (std::from_chars(&letter, &letter + 1, digit, static_cast<int>(base)).ec !=
                std::errc() ||
            value > (~WideInteger{0} - digit) / base) {
            return std::nullopt;
        }
        value = value * base + digit;
    }
    return digits.empty() ? std::nullopt : std::optional(value);
}

std::optional<Quantity> parse_integer(std::string_view text) {
    const bool negative = strip_sign(text);
    const unsigned base = strip(text, "0x") || strip(text, "0X")   ? 16
                          : strip(text, "0b") || strip(text, "0B") ? 2
                                                                   : 10;
    const std::string_view digits = text.substr(0, text.find_last_not_of("uUlL") + 1);
    // 010 is refused, since it is eight in C++ and ten to most people.
    if (text.size() - digits.size() > 3 || (base == 10 && digits.size() > 1 && digits[0] == '0')) {
        return std::nullopt;
    }
    const std::optional<WideInteger> magnitude = parse_digits(digits, base);
    if (!magnitude) {
        return std::nullopt;
    }
    return Quantity{.is_negative = negative, .magnitude = *magnitude};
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

std::optional<Quantity> parse_quantity(std::string_view text, jitkiln_scalar scalar) {
    // An integer that the host declared, or a pointer, has no scalar.
    if (scalar == JITKILN_SCALAR_NONE || scalar == JITKILN_SCALAR_BOOL) {
        const bool is_zero =
            text == "false" || (text == "nullptr" && scalar == JITKILN_SCALAR_NONE);
        return parse_integer(text == "true" ? "1" : is_zero ? "0" : text);
    }
    if (is_integer_scalar(scalar)) {
        return parse_integer(text);
    }
    // Through a double, the digits of a float would be rounded twice.
    if (const auto single =
            scalar == JITKILN_SCALAR_FLOAT32 ? parse_real<float>(text) : std::nullopt) {
        return real_quantity(*single);
    }
    const std::optional<double> real = parse_real<double>(text);
    return real ? std::optional(real_quantity(*real)) : std::nullopt;
}

Parsed parse_number(std::string_view text, jitkiln_scalar scalar, std::uint32_t size) {
    const std::optional<Quantity> number = parse_quantity(text, scalar);
    if (number && scalar == JITKILN_SCALAR_NONE) {
        scalar = integer_scalar_for(*number, size);
    }
    std::string bytes(scalar_size(scalar), '\0');
    const bool fits = number && store_number(*number, scalar, bytes.data()) == Fit::fits;
    return fits ? Parsed(std::move(bytes)) : std::nullopt;
}

Parsed parse_hex(std::string_view digits, std::uint32_t size) {
    if (digits.size() != 2 * std::size_t{size}) {
        return std::nullopt;
    }
    std::string bytes;
    for (; !digits.empty(); digits.remove_prefix(2)) {
        const std::optional<WideInteger> byte = parse_digits(digits.substr(0, 2), 16);
        if (!byte) {
            return std::nullopt;
        }
        bytes += static_cast<char>(*byte);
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
    scalar = part_of(scalar != JITKILN_SCALAR_NONE ? scalar : element_of_type(type.name));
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
