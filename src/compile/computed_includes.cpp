#include "compile/computed_includes.hpp"

#include "base/text.hpp"

#include <charconv>

namespace kiln {

void ask_for_computed_includes(SourceFile& file, std::size_t number) {
    for (const std::string_view macro : file.directives().computed_includes) {
        file.insert(macro.begin(),
                    fmt::format("__JITKILN_INCLUDE({}, {}, ", number, file.line_of(macro.data())));
        file.insert(macro.end(), ")");
    }
}

std::optional<ComputedInclude> read_computed_include(const Message& error) {
    const std::string_view text = error.diagnostic.text;
    const std::size_t start = text.find("\"__jitkiln_include/");
    if (!error.says("open source file") || start == std::string_view::npos) {
        return std::nullopt;
    }
    const std::string_view asked = text.substr(start + 1, text.rfind('"') - start - 1);
    const std::vector<std::string_view> parts = split(asked, '/');
    if (parts.size() < 4 || !parts[3].starts_with('"')) {
        return std::nullopt;
    }
    ComputedInclude include;
    include.asked = asked;
    std::from_chars(parts[1].begin(), parts[1].end(), include.file);
    std::from_chars(parts[2].begin(), parts[2].end(), include.line);
    for (std::size_t at = asked.find('"') + 1; at + 1 < asked.size(); ++at) {
        at += asked[at] == '\\' ? 1 : 0;
        include.value += asked[at];
    }
    return include;
}

} // namespace kiln
