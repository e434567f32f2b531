#include "compile/launches.hpp"

#include "base/text.hpp"
#include "compile/declarators.hpp"

#include <algorithm>

namespace kiln {
namespace {

// The first token of the qualified name whose last part is at `at`.
std::size_t start_of_name(const Tokens& tokens, std::size_t at) {
    while (at >= 2 && tokens[at - 1].text == "::" && tokens[at - 2].kind == Token::word) {
        at -= 2;
    }
    return at;
}

// Its namespaces and classes, as "a::B::".
std::string full_scope(const SourceFile& file, const Declaration& declaration) {
    if (declaration.owner != Declaration::none) {
        const Declaration& owner = file.declarations()[declaration.owner];
        return fmt::format("{}{}::", full_scope(file, owner), owner.name);
    }
    std::string scope = declaration.scope;
    if (declaration.is_qualified && !declaration.head.empty()) {
        const Tokens head = read_code({declaration.head.begin(), declaration.name.end()});
        for (std::size_t at = start_of_name(head, head.size() - 1); at + 1 < head.size(); ++at) {
            scope += head[at].text;
        }
    }
    return scope;
}

// Constructors, friends and `using namespace` have a name that belongs to another scope.
bool brings_own_name(const SourceFile& file, const Declaration& one) {
    const bool is_special =
        one.owner != Declaration::none && one.name == file.declarations()[one.owner].name;
    // In `typedef float (*Map)(float)`, the outline takes the type for the name.
    const bool is_alias =
        one.has("typedef") && one.body.empty() && one.kind != Declaration::function;
    return !is_special && !is_alias && !one.is_qualified && !one.has("friend") &&
           !one.has("namespace");
}

bool is_declared_in(const Sources& sources, const std::string& scope, std::string_view name) {
    const std::string as_namespace = fmt::format("{}{}::", scope, name);
    const auto is_among = [&](const std::vector<std::string_view>& names) {
        return std::ranges::count(names, name) > 0;
    };
    return std::ranges::any_of(sources.entries(), [&](const Sources::Entry& entry) {
        const auto declares = [&](const Declaration& one) {
            return one.scope.starts_with(as_namespace) ||
                   (has_word(one.text, name) && full_scope(entry.file, one) == scope &&
                    ((one.name == name && brings_own_name(entry.file, one)) ||
                     is_among(declared_names(one)) || is_among(enumerators_of(one))));
        };
        return has_word(entry.file.text(), name) &&
               std::ranges::any_of(entry.file.declarations(), declares);
    });
}

// Spells the code before a launch so that it needs no scope.
class LaunchReader {
public:
    // `tokens` go from the start of the outermost declaration to the `<<<`, which is in `body`.
    LaunchReader(const Sources& sources, Tokens tokens, std::string_view body, std::string scope)
        : sources_(sources), tokens_(std::move(tokens)), body_(body) {
        while (!scope.empty()) {
            scopes_.push_back(scope);
            scope.resize(scope.size() - std::min<std::size_t>(scope.size(), 2));
            scope.resize(scope.rfind(':') + 1);
        }
        for (std::size_t at = 2; at < tokens_.size(); ++at) {
            if (tokens_[at - 2].text == "using" && tokens_[at - 1].text == "namespace") {
                scopes_.push_back(text_of(at, end_of_value(at)) + "::");
            }
        }
    }

    std::optional<std::string> instance() {
        if (tokens_.empty() || tokens_.back().text != ">") {
            return std::nullopt;
        }
        std::size_t open = tokens_.size() - 1;
        for (int depth = 1; depth > 0 && open > 0;) {
            --open;
            depth += tokens_[open].text == ">" ? 1 : tokens_[open].text == "<" ? -1 : 0;
        }
        return open == 0 ? std::nullopt : spell(start_of_name(tokens_, open - 1), tokens_.size());
    }

private:
    static constexpr std::size_t none = -1;

    std::string_view before(std::size_t at) const { return at > 0 ? tokens_[at - 1].text : ""; }
    bool is_unqualified(std::size_t at) const {
        return tokens_[at].kind == Token::word && before(at) != "::" && before(at) != "." &&
               before(at) != "->";
    }

    std::string text_of(std::size_t first, std::size_t end) const {
        std::string text;
        for (; first < end; ++first) {
            text += tokens_[first].text;
        }
        return text;
    }

    std::size_t end_of_value(std::size_t at, std::string_view mark = ";") const {
        while (at < tokens_.size() && tokens_[at].text != ";" && tokens_[at].text != mark) {
            at = after_brackets(tokens_, at);
        }
        return at;
    }

    std::optional<std::string> spell(std::size_t first, std::size_t end) {
        std::string text;
        for (std::size_t at = first; at < end; ++at) {
            const std::optional<std::string> part =
                is_unqualified(at) ? spell_name(at) : std::string(tokens_[at].text);
            if (!part) {
                return std::nullopt;
            }
            text += at > first && before(at).end() != tokens_[at].text.begin() ? " " : "";
            text += *part;
        }
        return text;
    }

    std::optional<std::string> spell_name(std::size_t use) {
        const std::string_view name = tokens_[use].text;
        if (const std::size_t local = find_local(use); local != none) {
            return --substitutions_left_ < 0 || leaves_branch(local, use) ? std::nullopt
                                                                          : spell_local(local, use);
        }
        const auto scope = std::ranges::find_if(
            scopes_, [&](const std::string& one) { return is_declared_in(sources_, one, name); });
        return (scope == scopes_.end() ? "" : *scope) + std::string(name);
    }

    // The nearest declaration in the brackets that are still open.
    std::size_t find_local(std::size_t use) const {
        long closed = 0;
        bool is_in_enum = false;
        for (std::size_t at = use; at-- > 0;) {
            const std::string_view text = tokens_[at].text;
            if (text == "}" || text == ")") {
                is_in_enum = closed++ == 0 ? text == "}" && closes_enum(at) : is_in_enum;
            } else if (text == "{" || text == "(") {
                closed = std::max(closed - 1, 0L);
            } else if (text == tokens_[use].text && is_unqualified(at) && !belongs_to_scope(at) &&
                       (closed > 0 ? is_in_enum : is_declaration(at))) {
                return at;
            }
        }
        return none;
    }

    // The launcher, its class and their like, which may share a name with a kernel or an argument.
    bool belongs_to_scope(std::size_t at) const {
        const std::string_view next = text_at(tokens_, at + 1);
        const bool is_class =
            (before(at) == "struct" || before(at) == "class") && (next == "{" || next == ":");
        return tokens_[at].text.data() < body_.data() && (next == "(" || is_class);
    }

    // Whether the first token is in a branch of an #if that ends before the second.
    bool leaves_branch(std::size_t from, std::size_t to) const {
        long depth = 0;
        for (const Token& token :
             read_tokens({tokens_[from].text.begin(), tokens_[to].text.begin()})) {
            const Tokens parts = token.kind == Token::directive ? read_directive(token) : Tokens();
            const std::string_view verb = text_at(parts, 0);
            if (depth == 0 && (verb == "endif" || verb.starts_with("el"))) {
                return true;
            }
            depth += verb.starts_with("if") ? 1 : verb == "endif" ? -1 : 0;
        }
        return false;
    }

    bool closes_enum(std::size_t at) const {
        while (at-- > 0 && tokens_[at].text != ";" && tokens_[at].text != "}") {
            if (tokens_[at].text == "enum") {
                return true;
            }
        }
        return false;
    }

    bool is_declaration(std::size_t at) const {
        return follows_type(tokens_, at) ||
               (text_at(tokens_, at + 1) == "=" && text_at(tokens_, at + 2) != "=") ||
               (text_at(tokens_, at + 1) == ";" &&
                tokens_[start_of_statement(at)].text == "typedef");
    }

    std::size_t start_of_statement(std::size_t at) const {
        while (at > 0 && !contains(";{}:", before(at))) {
            --at;
        }
        return at;
    }

    std::optional<std::string> spell_local(std::size_t name, std::size_t use) {
        const std::size_t start = start_of_statement(name);
        const std::string_view verb = tokens_[start].text;
        const bool has_value = text_at(tokens_, name + 1) == "=";
        if (verb == "using" || verb == "typedef") {
            const std::size_t first = has_value ? name + 2 : start + 1;
            const std::size_t end = has_value ? end_of_value(first) : name;
            // `const T` is not `const float*` where T is `float*`.
            const bool fits = !contains(text_of(first, end), "*") ||
                              (before(use) != "const" && before(use) != "volatile");
            return fits && end <= use ? spell(first, end) : std::nullopt;
        }
        std::size_t type = start;
        while (type < name && has_word("static constexpr const", tokens_[type].text)) {
            ++type;
        }
        const std::size_t first_name = end_of_value(type, "=") - 1;
        const std::size_t end = end_of_value(name, ",");
        if (!has_value || type == start || first_name <= type || end > use) {
            return std::nullopt;
        }
        const std::optional<std::string> to = spell(type, first_name);
        const std::optional<std::string> value = spell(name + 2, end);
        if (!to || !value) {
            return std::nullopt;
        }
        return *to == "auto" ? fmt::format("({})", *value) : fmt::format("(({})({}))", *to, *value);
    }

    const Sources& sources_;
    Tokens tokens_;
    std::string_view body_;
    std::vector<std::string> scopes_; // innermost first
    int substitutions_left_ = 100;
};

} // namespace

std::vector<std::string> launched_instances(const Sources& sources, const SourceFile& file,
                                            std::string_view part) {
    std::vector<std::string> names;
    for (const Token& token : contains(part, "<<<") ? read_code(part) : Tokens()) {
        const char* const place = token.text.data();
        const Declaration* const function = std::string_view(place, part.end()).starts_with("<<<")
                                                ? file.declaration_at(place)
                                                : nullptr;
        if (function == nullptr) {
            continue;
        }
        const Declaration* outermost = function;
        while (outermost->owner != Declaration::none) {
            outermost = &file.declarations()[outermost->owner];
        }
        LaunchReader reader(sources, read_code({outermost->text.data(), place}),
                            function->body.empty() ? function->text : function->body,
                            full_scope(file, *function));
        if (std::optional<std::string> name = reader.instance()) {
            names.push_back(std::move(*name));
        }
    }
    return names;
}

} // namespace kiln
