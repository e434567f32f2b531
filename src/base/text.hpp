#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kiln {

std::string_view trim(std::string_view text);

/// Empty parts are kept.
std::vector<std::string_view> split(std::string_view text, char separator);

std::string join(const std::vector<std::string>& parts, std::string_view separator);

inline bool contains(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

inline bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
    for (const std::string_view start : starts) {
        if (text.starts_with(start)) {
            return true;
        }
    }
    return false;
}

/// As std::from_chars, but nothing unless all of `text` is the number.
template <class Number, class... Base>
std::optional<Number> parse_whole(std::string_view text, Base... base) {
    Number value{};
    const char* const end = text.data() + text.size();
    const auto parsed = std::from_chars(text.data(), end, value, base...);
    return parsed.ec == std::errc() && parsed.ptr == end ? std::optional(value) : std::nullopt;
}

/// Says whether there was any `part`.
bool replace_all(std::string& text, std::string_view part, std::string_view replacement);

/// The end of a message about a wrong name: "; the nearest are 'a', 'b'", or "; there are none".
std::string nearest_names(std::string_view wrong, const std::vector<std::string>& names);

/// The same, among the `name` of each item in the lists.
template <class... Lists>
std::string nearest_items(std::string_view wrong, const Lists&... lists) {
    std::vector<std::string> names;
    const auto add = [&](const auto& items) {
        for (const auto& item : items) {
            names.emplace_back(item.name);
        }
    };
    (add(lists), ...);
    return nearest_names(wrong, names);
}

} // namespace kiln
