#include "base/text.hpp"

#include <algorithm>
#include <numeric>

namespace kiln {
namespace {

// The fewest edits that make `wrong` appear in `name`, then the difference in length. So "scale"
// is near "ns::scale<float>", and nearer "scale2".
std::pair<std::size_t, std::size_t> distance(std::string_view wrong, std::string_view name) {
    constexpr std::size_t compared = 200;
    const std::size_t gap =
        std::max(wrong.size(), name.size()) - std::min(wrong.size(), name.size());
    wrong = wrong.substr(0, compared);
    std::vector<std::size_t> column(wrong.size() + 1);
    std::iota(column.begin(), column.end(), 0);
    std::size_t best = wrong.size();
    for (const char letter : name.substr(0, compared)) {
        std::size_t diagonal = 0;
        for (std::size_t i = 1; i < column.size(); ++i) {
            const std::size_t replace = diagonal + (wrong[i - 1] == letter ? 0 : 1);
            diagonal = column[i];
            column[i] = std::min({replace, column[i] + 1, column[i - 1] + 1});
        }
        best = std::min(best, column.back());
    }
    return {best, gap};
}

} // namespace

std::string_view trim(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n\f\v";
    const std::size_t first = text.find_first_not_of(blanks);
    if (first == std::string_view::npos) {
        return {};
    }
    return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> parts;
    for (std::size_t end = 0; (end = text.find(separator)) != std::string_view::npos;) {
        parts.push_back(text.substr(0, end));
        text.remove_prefix(end + 1);
    }
    parts.push_back(text);
    return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
    std::string text;
    for (const std::string& part : parts) {
        text.append(&part == parts.data() ? "" : separator).append(part);
    }
    return text;
}

bool replace_all(std::string& text, std::string_view part, std::string_view replacement) {
    std::string result;
    std::size_t done = 0;
    for (std::size_t at = 0; !part.empty() && (at = text.find(part, done)) != std::string::npos;) {
        result.append(text, done, at - done).append(replacement);
        done = at + part.size();
    }
    if (done != 0) {
        text = std::move(result.append(text, done));
    }
    return done != 0;
}

std::string nearest_names(std::string_view wrong, const std::vector<std::string>& names) {
    std::vector<std::pair<std::pair<std::size_t, std::size_t>, std::string_view>> ranked;
    ranked.reserve(names.size());
    for (const std::string& name : names) {
        ranked.emplace_back(distance(wrong, name), name);
    }
    std::sort(ranked.begin(), ranked.end());
    ranked.erase(std::unique(ranked.begin(), ranked.end()), ranked.end());
    std::vector<std::string> shown;
    for (std::size_t i = 0; i < std::min<std::size_t>(ranked.size(), 3); ++i) {
        shown.push_back(std::string("'").append(ranked[i].second).append("'"));
    }
    if (shown.empty()) {
        return "; there are none";
    }
    return (shown.size() == 1 ? "; the nearest is " : "; the nearest are ") + join(shown, ", ");
}

} // namespace kiln
