#pragma once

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

/// Says whether there was any `part`.
bool replace_all(std::string& text, std::string_view part, std::string_view replacement);

/// The end of a message about a wrong name: "; the nearest are 'a', 'b'", or "; there are none".
std::string nearest_names(std::string_view wrong, const std::vector<std::string>& names);

} // namespace kiln
