// The directives and declarations of a source, read without preprocessing it. That makes them
// guesses: what rests on one must be confirmed by NVRTC, or be harmless if it is wrong. These
// functions are pure, and accept any text. What they return points into that text.
#pragma once

#include "base/tokens.hpp"

#include <memory>
#include <set>
#include <string>

namespace kiln {

/// The #if, #elif and #else lines that lead to a place, include guards apart.
struct Conditions {
    std::string lines;
    std::size_t depth = 0; // how many #endif lines close them

    bool operator==(const Conditions&) const = default;
};

using Words = std::set<std::string_view>;

struct Include {
    std::string_view name; // between the quotes or brackets
    bool is_quoted = false;
    Conditions conditions;

    std::string_view with_quotes() const { return {name.data() - 1, name.size() + 2}; }
};

struct Macro {
    std::string_view name;
    std::string_view text; // all after the name
};

struct Directives {
    std::vector<Include> includes;
    std::vector<std::string_view> computed_includes; // the MACRO of each `#include MACRO`
    std::vector<Macro> macros;
    std::string_view pragma_once; // the directive, if there is one
};

Directives read_directives(const Tokens& tokens);

/// At namespace scope, or a member of a class there.
struct Declaration {
    enum Kind { function, type, other };
    static constexpr std::size_t none = -1;

    Kind kind = other;
    std::string_view name;
    std::string scope;          // its namespaces, as "a::b::"
    int unnamed_namespaces = 0; // around it
    std::size_t owner = none;   // the class that it is a member of
    bool is_qualified = false;  // as in `void Class::member() {}`
    bool is_template = false;
    bool is_specialization = false;
    Conditions conditions;

    std::string_view text;
    std::string_view head; // from after any `template <>` and `extern "C"` to the body or the value
    std::string_view
        body; // with the initializers of a constructor, or the bases of a class or enum

    /// Whether the word is in the head, outside all brackets.
    bool has(std::string_view word) const;
    bool has_any(const Words& wanted) const;
    std::vector<std::string_view> words;
};

/// In the order in which they start.
std::vector<Declaration> read_declarations(const Tokens& tokens);

/// Whether a parenthesis after the word opens no parameter list.
bool takes_arguments(std::string_view word);

/// In capitals, as macros are by custom.
bool looks_like_macro(std::string_view word);

} // namespace kiln
