#include "worker/source_scan.hpp"

#include "base/text.hpp"
#include "worker/line_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <set>
#include <span>

namespace kiln {
namespace {

using Tokens = std::span<const std::string>;

// Far quicker than string_view::find where the first character is as common as '_'.
bool holds(std::string_view text, std::string_view part) {
    return !text.empty() && memmem(text.data(), text.size(), part.data(), part.size()) != nullptr;
}

std::string_view directive_of(Tokens line) {
    return line.size() >= 2 && line[0] == "#" ? std::string_view(line[1]) : "";
}

// The name in the "name" or <name> that the tokens start with; "" if there is neither.
std::string header_name(Tokens tokens) {
    if (!tokens.empty() && tokens[0].size() > 2 && tokens[0].starts_with('"')) {
        return tokens[0].substr(1, tokens[0].size() - 2);
    }
    std::string name;
    for (std::size_t i = 1; i < tokens.size() && tokens[0] == "<" && tokens[i] != ">"; ++i) {
        name += tokens[i];
    }
    return name;
}

// Every header that the text asks for, with "" for one whose name or place cannot be told.
void collect_includes(std::string_view text, std::vector<std::string>& names) {
    for (LineReader reader(text); reader.next();) {
        const Tokens line = reader.tokens();
        const std::string_view directive = directive_of(line);
        if (directive == "include") {
            names.push_back(header_name(line.subspan(2)));
        } else if (directive == "include_next" || directive == "import" || directive == "embed") {
            names.emplace_back();
        }
        for (std::size_t i = 0; i < line.size(); ++i) {
            if (line[i] == "__has_include") {
                names.push_back(header_name(line.subspan(std::min(i + 2, line.size()))));
            } else if (line[i] == "__has_include_next" || line[i] == "__has_embed") {
                names.emplace_back();
            }
        }
    }
}

struct Option {
    std::string_view name; // without its dashes
    std::optional<std::string_view> value;
};

Option read_option(std::string_view word) {
    word = trim(word);
    if (!word.starts_with('-')) {
        return {};
    }
    word.remove_prefix(word.starts_with("--") ? 2 : 1);
    const std::size_t end = word.find_first_of("= ");
    if (end == std::string_view::npos) {
        return {word, std::nullopt};
    }
    return {word.substr(0, end), trim(word.substr(end + 1))};
}

bool is_pch_option(std::string_view word) {
    const std::string_view name = read_option(word).name;
    return name == "pch" || name == "create-pch" || name == "use-pch";
}

bool is_trace_option(std::string_view word) {
    const std::string_view name = read_option(word).name;
    return name == "time" || name == "fdevice-time-trace";
}

} // namespace

std::optional<std::string> find_clock_macro(std::string_view text) {
    if (!holds(text, "__DATE__") && !holds(text, "__TIME")) {
        return std::nullopt;
    }
    for (LineReader reader(text); reader.next();) {
        for (const std::string& token : reader.tokens()) {
            if (token == "__DATE__" || token == "__TIME__" || token == "__TIMESTAMP__") {
                return token;
            }
        }
    }
    return std::nullopt;
}

std::string find_impurity(const NvrtcInput& input) {
    if (const auto macro = find_clock_macro(input.text)) {
        return fmt::format("it uses {}", *macro);
    }
    for (const auto& [name, text] : input.headers) {
        if (const auto macro = find_clock_macro(text.view())) {
            return fmt::format("'{}' uses {}", name, *macro);
        }
    }
    for (const auto* words : {&input.options, &input.names}) {
        for (const std::string& word : *words) {
            if (const auto macro = find_clock_macro(word)) {
                return fmt::format("'{}' uses {}", word, *macro);
            }
            if (is_pch_option(word) || is_trace_option(word)) {
                return fmt::format("the option '{}' makes NVRTC use files of its own", word);
            }
        }
    }
    return "";
}

bool has_pch_option(const std::vector<std::string>& options) {
    return std::any_of(options.begin(), options.end(), is_pch_option);
}

std::optional<std::string> find_disk_include(const NvrtcInput& input) {
    std::vector<std::string> wanted;
    collect_includes(input.text, wanted);
    for (const std::string& word : input.options) {
        const Option option = read_option(word);
        if (option.name == "include" || option.name == "pre-include") {
            wanted.emplace_back(option.value.value_or(""));
        } else if (contains(word, "__has_include")) {
            wanted.emplace_back();
        }
    }
    std::set<std::string> seen;
    for (std::size_t i = 0; i < wanted.size(); ++i) {
        const auto header = input.headers.find(wanted[i]);
        if (wanted[i].empty() || header == input.headers.end()) {
            return wanted[i].empty() ? "a header" : fmt::format("'{}'", wanted[i]);
        }
        if (seen.insert(wanted[i]).second) {
            collect_includes(header->second.view(), wanted);
        }
    }
    return std::nullopt;
}

std::vector<LeadingInclude> find_leading_includes(std::string_view text) {
    std::vector<LeadingInclude> includes;
    std::size_t complete = 0;
    int depth = 0;
    for (LineReader reader(text); reader.next() && depth >= 0;) {
        const Tokens line = reader.tokens();
        const std::string_view directive = directive_of(line);
        if (directive == "include") {
            includes.push_back({header_name(line.subspan(2)), 0});
        } else if (directive.starts_with("if")) {
            ++depth;
        } else if (directive == "endif") {
            --depth;
        } else if (directive != "define" && directive != "undef" && directive != "pragma" &&
                   directive != "error" && !directive.starts_with("el")) {
            break;
        }
        for (; depth == 0 && complete < includes.size(); ++complete) {
            includes[complete].end = reader.end();
        }
    }
    includes.resize(complete);
    return includes;
}

} // namespace kiln
