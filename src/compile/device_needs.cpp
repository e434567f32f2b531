#include "compile/device_needs.hpp"

#include "compile/declarators.hpp"

#include <algorithm>

namespace kiln {
namespace {

// How a piece of code uses some names.
struct NameUses {
    bool measures = false; // as the operand of sizeof or its kin
    bool evaluates = false;
    bool declares = false;
};

std::size_t end_of_operand(const Tokens& tokens, std::size_t at) {
    if (text_at(tokens, at) == "(") {
        return after_brackets(tokens, at);
    }
    at += text_at(tokens, at) == "*" ? 1 : 0;
    while (at < tokens.size() && (tokens[at].kind == Token::word || tokens[at].text == "::")) {
        ++at;
    }
    return at;
}

NameUses uses_in(const Tokens& tokens, const Words& names, const Words& measures) {
    NameUses uses;
    std::size_t operand_end = 0;
    for (std::size_t at = 0; at < tokens.size(); ++at) {
        const std::string_view before = at > 0 ? tokens[at - 1].text : "";
        if (measures.contains(tokens[at].text)) {
            operand_end = std::max(operand_end, end_of_operand(tokens, at + 1));
        } else if (names.contains(tokens[at].text) && before != "." && before != "->") {
            (at < operand_end ? uses.measures : uses.evaluates) = true;
            uses.declares |=
                follows_type(tokens, at) ||
                (at >= 2 && (before == "*" || before == "&") && tokens[at - 2].kind == Token::word);
        }
    }
    return uses;
}

// With macros such as `#define COUNT(a) (sizeof(a) / sizeof(a[0]))`.
Words measuring_words(const std::vector<Macro>& macros) {
    Words words{"sizeof", "decltype", "alignof", "__alignof__", "__typeof__"};
    for (const Macro& macro : macros) {
        if (!macro.text.starts_with('(') || !has_word(macro.text, "sizeof")) {
            continue;
        }
        Tokens tokens = read_tokens(macro.text);
        const auto value = tokens.begin() + static_cast<std::ptrdiff_t>(after_brackets(tokens, 0));
        Words parameters;
        for (auto token = tokens.begin(); token != value; ++token) {
            if (token->kind == Token::word) {
                parameters.insert(token->text);
            }
        }
        if (!uses_in({value, tokens.end()}, parameters, words).evaluates) {
            words.insert(macro.name);
        }
    }
    return words;
}

bool is_constant(const Declaration& variable) {
    const std::size_t star = variable.head.rfind('*');
    return variable.has("constexpr") ||
           (star == std::string_view::npos ? variable.has("const")
                                           : has_word(variable.head.substr(star), "const"));
}

bool has_any_word(std::string_view text, const Words& words) {
    return std::ranges::any_of(words, [&](std::string_view word) { return has_word(text, word); });
}

} // namespace

bool is_needed_on_device(const Declaration& variable, const Sources& sources, const Words& device) {
    const std::vector<std::string_view> declared = declared_names(variable);
    const Words names =
        declared.empty() ? Words{variable.name} : Words(declared.begin(), declared.end());
    const std::vector<Macro> macros = sources.macros();
    const Words measures = measuring_words(macros);
    Words sizes; // such as `#define BYTES sizeof(table)`
    for (const Macro& macro : macros) {
        if (has_any_word(macro.text, names) &&
            uses_in(read_tokens(macro.text), names, measures).measures) {
            sizes.insert(macro.name);
        }
    }
    bool is_measured = false;
    bool is_read = false;
    bool is_name_shared = false;
    for (const Sources::Entry& entry : sources.entries()) {
        if (!has_any_word(entry.file.text(), names) && !has_any_word(entry.file.text(), sizes)) {
            continue;
        }
        for (const Declaration& user : entry.file.declarations()) {
            const bool is_device = user.has_any(device);
            if (&user == &variable || !(is_device || user.kind == Declaration::other)) {
                continue;
            }
            is_measured |= has_any_word(user.text, sizes);
            if (!has_any_word(user.text, names)) {
                continue;
            }
            if (is_device && is_constant(variable)) {
                return true;
            }
            const NameUses uses = uses_in(read_code(user.text), names, measures);
            is_measured |= uses.measures;
            is_read |= is_device && uses.evaluates && !uses.declares;
            is_name_shared |= names.contains(user.name) && !user.has("extern");
        }
    }
    // A kernel that read the copy would not see what the host has written.
    return is_measured && (!is_read || is_name_shared);
}

} // namespace kiln
