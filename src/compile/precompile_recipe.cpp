#include "compile/precompile_recipe.hpp"

#include "base/text.hpp"
#include "base/tokens.hpp"
#include "compile/seen_texts.hpp"

#include <algorithm>
#include <utility>

namespace kiln {
namespace {

const std::string_view moved_header = "jitkilnprefix-macros";

// A directive, and how many #if are open after it.
struct Directive {
    Directive(const Token& token, int depth_before) : depth(depth_before) {
        const Tokens words = read_directive(token);
        name = words.empty() ? "" : words[0].text;
        subject = words.size() < 2 ? "" : words[1].text;
        depth += name.starts_with("if") ? 1 : name == "endif" ? -1 : 0;
    }

    // Reserved names are meant for the headers. An odd name may have another spelling.
    std::string_view movable_macro() const {
        const bool is_plain = !subject.starts_with('_') && first_word(subject) == subject &&
                              std::ranges::all_of(subject, [](char c) { return c > '$'; });
        return depth == 0 && (name == "define" || name == "undef") && is_plain ? subject : "";
    }

    bool can_be_precompiled() const {
        return has_word("include define undef if ifdef ifndef elif else endif error", name) ||
               (name == "pragma" && (subject.starts_with("nv_diag") || subject == "GCC"));
    }

    std::string_view name;
    std::string_view subject;
    int depth;
};

// NVRTC may end a line or a word elsewhere than read_tokens() does.
bool has_odd_lines(std::string_view text) {
    for (std::size_t at = 0; (at = text.find("\\\n", at + 1)) != std::string_view::npos;) {
        if (!first_word(text.substr(at - 1)).empty() && !first_word(text.substr(at + 2)).empty()) {
            return true;
        }
    }
    return contains(text, "\r") || contains(text, "?\?/") || contains(text, "\\ ") ||
           contains(text, "\\\t") || contains(text, "__LINE__");
}

// These matter only to ptxas.
bool is_for_back_end(const std::string& option) {
    return option.starts_with("-Xptxas=") || option.starts_with("-maxrregcount=");
}

} // namespace

bool may_name(const std::vector<std::string_view>& includes, std::string_view path) {
    return std::ranges::any_of(includes, [&](std::string_view name) {
        if (name.empty()) {
            return true;
        }
        name.remove_prefix(contains(name, "./") ? name.rfind("./") + 2 : 1);
        return path == name || (path.ends_with(name) && path.rbegin()[std::ssize(name)] == '/');
    });
}

LeadingLines::LeadingLines(const NvrtcInput& input, std::string preamble)
    : input_(input), preamble_name_(std::move(preamble)) {
    const std::string_view text = input.headers.at(preamble_name_).view();
    int depth = 0;
    for (const Token& token : has_odd_lines(text) ? Tokens() : read_tokens(text)) {
        if (token.kind == Token::directive) {
            const Directive directive(token, depth);
            depth = directive.depth;
            if (!directive.movable_macro().empty()) {
                preamble_macros_.push_back({token.text, directive.subject});
            }
        }
    }
    read_source();
}

void LeadingLines::read_source() {
    constexpr std::size_t most_includes = 64;
    Group group;
    int depth = 0;
    const char* checked = input_.text.data();
    for (const Token& token : read_tokens(input_.text)) {
        const char* const end = token.text.data() + token.text.size();
        if (token.kind != Token::directive || has_odd_lines({checked, end})) {
            break;
        }
        checked = end;
        const Directive directive(token, depth);
        depth = directive.depth;
        // It gives the source its name, and stays where it is.
        if (directive.name == "line" && lines_.empty()) {
            continue;
        }
        if (!directive.can_be_precompiled() || depth < 0 || groups_.size() == most_includes ||
            contains(token.text, planted_folder)) {
            break;
        }
        lines_.push_back({token.text, directive.movable_macro()});
        if (directive.name == "include") {
            const std::vector<std::string_view> names = included_names(token.text);
            group.names.push_back(names.empty() ? "" : names[0]);
        }
        if (depth == 0 && !group.names.empty()) {
            group.end = lines_.size();
            groups_.push_back(std::exchange(group, {}));
        }
    }
}

std::size_t LeadingLines::library_include_count() const {
    for (std::size_t count = groups_.size(); count > 0; --count) {
        if (groups_[count - 1].names.back().starts_with('<')) {
            return count;
        }
    }
    return groups_.size();
}

std::size_t LeadingLines::include_count_for(const std::vector<std::string>& paths) const {
    std::size_t count = groups_.size();
    while (count > 0 && std::ranges::none_of(paths, [&](const std::string& path) {
               return may_name(groups_[count - 1].names, path);
           })) {
        --count;
    }
    return count;
}

std::vector<std::string_view> LeadingLines::names_included_below(const Cut& cut) const {
    const std::vector<Line> lines = lines_of(cut);
    const std::string_view text = input_.text;
    return included_names({lines.empty() ? text.begin() : lines.back().text.end(), text.end()});
}

bool LeadingLines::has_quoted_include(std::size_t includes) const {
    return std::any_of(groups_.data(), groups_.data() + includes, [](const Group& group) {
        return std::ranges::any_of(group.names,
                                   [](std::string_view name) { return !name.starts_with('<'); });
    });
}

std::vector<LeadingLines::Line> LeadingLines::lines_of(const Cut& cut) const {
    return {lines_.data(), lines_.data() + (cut.includes == 0 ? 0 : groups_[cut.includes - 1].end)};
}

std::vector<LeadingLines::Line> LeadingLines::moved_lines(const Cut& cut) const {
    std::vector<Line> lines = lines_of(cut);
    lines.insert(lines.begin(), preamble_macros_.begin(), preamble_macros_.end());
    std::erase_if(lines, [&](const Line& line) { return !line.moves(cut); });
    return lines;
}

MacroNames LeadingLines::moved_macros(const Cut& cut) const {
    MacroNames names;
    for (const Line& line : moved_lines(cut)) {
        names.emplace(line.macro);
    }
    return names;
}

NvrtcInput LeadingLines::start(const Cut& cut) const {
    const std::string folder = input_.name.substr(0, input_.name.rfind('/') + 1);
    NvrtcInput start{
        fmt::format("{}{}.cu", folder, prefix_mark), "", input_.headers, input_.options, {}};
    std::erase_if(start.options, is_for_back_end);
    for (const Line& line : lines_of(cut)) {
        start.text += line.moves(cut) ? "" : fmt::format("{}\n", line.text);
    }
    std::string_view rest = input_.headers.at(preamble_name_).view();
    std::string preamble;
    for (const Line& line : preamble_macros_) {
        if (line.moves(cut)) {
            preamble.append(rest.data(), line.text.data());
            rest = {line.text.end(), rest.end()};
            rest.remove_prefix(rest.starts_with('\n') ? 1 : 0);
        }
    }
    start.headers[preamble_name_] = Blob(preamble.append(rest));
    start.headers[std::string(moved_header)] = {};
    return start;
}

NvrtcInput LeadingLines::whole(const Cut& cut) const {
    NvrtcInput first = start(cut);
    NvrtcInput whole = input_;
    whole.headers = std::move(first.headers);
    std::string moved;
    for (const Line& line : moved_lines(cut)) {
        moved += fmt::format("{}\n", line.text);
    }
    whole.headers[std::string(moved_header)] = Blob(std::move(moved));
    // Blanks take the place of the leading directives, so all else keeps its line and column.
    for (const Line& line : lines_of(cut)) {
        char* const place = &whole.text[line.text.data() - input_.text.data()];
        std::replace_if(
            place, place + line.text.size(), [](char c) { return c != '\n'; }, ' ');
    }
    whole.text = fmt::format("{}#include <{}>\n#line 1\n{}", first.text, moved_header, whole.text);
    return whole;
}

} // namespace kiln
