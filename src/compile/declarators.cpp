#include "compile/declarators.hpp"

#include <algorithm>

namespace kiln {
namespace {

bool is_type_keyword(std::string_view word) {
    return has_word("auto bool char class const double enum float int long short signed struct "
                    "union unsigned void volatile __restrict __restrict__",
                    word);
}

// In a value, `<` may open template arguments, whose commas end nothing.
std::size_t end_of_declarator(const Tokens& tokens, std::size_t at) {
    while (at < tokens.size() && tokens[at].text != ",") {
        at = tokens[at].text == "<" && tokens[at - 1].kind == Token::word
                 ? after_angles(tokens, at)
                 : after_brackets(tokens, at);
    }
    return at;
}

// As in `int (*name)(int)` and `int (&name)[2]`, and not in `Type name(*pointer)`.
bool opens_declarator(const Tokens& tokens, std::size_t at) {
    const std::string_view next = text_at(tokens, after_brackets(tokens, at));
    return (text_at(tokens, at + 1) == "*" || text_at(tokens, at + 1) == "&") &&
           (next == "(" || next == "[");
}

// Leaves `at` after the name.
std::string_view read_declarator(const Tokens& tokens, std::size_t& at) {
    std::string_view name;
    while (at < tokens.size()) {
        const std::string_view text = tokens[at].text;
        if (takes_arguments(text) && text_at(tokens, at + 1) == "(") {
            at = after_brackets(tokens, at + 1);
        } else if (tokens[at].kind == Token::word) {
            const bool is_known =
                at > 0 && (tokens[at - 1].text == "::" ||
                           has_word("struct class union enum", tokens[at - 1].text));
            name = is_type_keyword(text) || takes_arguments(text) ? name : is_known ? "" : text;
            ++at;
        } else if (text == "<") {
            name = {};
            at = after_angles(tokens, at);
        } else if (text == "(" && opens_declarator(tokens, at)) {
            const std::size_t end = after_brackets(tokens, at);
            const auto word = std::find_if(&tokens[at], tokens.data() + end, [](const Token& one) {
                return one.kind == Token::word && !is_type_keyword(one.text);
            });
            at = end;
            return word == tokens.data() + end ? "" : word->text;
        } else if (text == "*" || text == "&" || text == "::") {
            ++at;
        } else {
            break;
        }
    }
    return name;
}

} // namespace

std::vector<std::string_view> declared_names(const Declaration& declaration) {
    if (declaration.kind == Declaration::function || declaration.head.empty() ||
        declaration.has("friend") || (declaration.has("using") && declaration.has("namespace"))) {
        return {};
    }
    if (declaration.has("using")) {
        return {declaration.name};
    }
    const Tokens tokens =
        read_code({declaration.body.empty() ? declaration.head.begin() : declaration.body.end(),
                   declaration.text.end()});
    std::vector<std::string_view> names;
    for (std::size_t at = 0; at < tokens.size(); ++at) {
        if (const std::string_view name = read_declarator(tokens, at); !name.empty()) {
            names.push_back(name);
        }
        at = end_of_declarator(tokens, std::max<std::size_t>(at, 1));
    }
    return names;
}

std::vector<std::string_view> enumerators_of(const Declaration& declaration) {
    std::vector<std::string_view> names;
    if (!declaration.has("enum") || declaration.has("class") || declaration.has("struct")) {
        return names;
    }
    const Tokens tokens = read_code(declaration.body);
    std::size_t at = std::ranges::find(tokens, "{", &Token::text) - tokens.begin();
    for (; ++at < tokens.size() && tokens[at].kind == Token::word;
         at = end_of_declarator(tokens, at)) {
        names.push_back(tokens[at].text);
    }
    return names;
}

std::string_view defined_type(const Declaration& declaration) {
    return declaration.kind == Declaration::function || declaration.body.empty() ||
                   is_type_keyword(declaration.name)
               ? std::string_view()
               : declaration.name;
}

bool follows_type(const Tokens& tokens, std::size_t index) {
    const std::string_view next = text_at(tokens, index + 1);
    return index > 0 && tokens[index - 1].kind == Token::word &&
           !is_type_keyword(tokens[index].text) &&
           !has_word("case const delete do else new return sizeof throw volatile",
                     tokens[index - 1].text) &&
           next.size() == 1 && std::string_view("=;,:>)([{").find(next) != std::string_view::npos;
}

} // namespace kiln
