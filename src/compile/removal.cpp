#include "compile/removal.hpp"

#include "base/text.hpp"
#include "compile/declarators.hpp"

#include <algorithm>

namespace kiln {
namespace {

bool is_specifier(std::string_view word) {
    return has_word("const constexpr extern inline mutable static thread_local typedef volatile",
                    word);
}

// Its tokens but for the body.
Tokens outer_tokens(const Declaration& declaration) {
    if (declaration.body.empty()) {
        return read_code(declaration.text);
    }
    Tokens tokens = read_code({declaration.text.begin(), declaration.body.begin()});
    const Tokens tail = read_code({declaration.body.end(), declaration.text.end()});
    tokens.insert(tokens.end(), tail.begin(), tail.end());
    return tokens;
}

// These decide how an object is passed, and nothing can stand in for them.
bool copies_or_destroys(const Tokens& head, const Declaration& member, const Declaration& owner) {
    const std::size_t open = std::ranges::find(head, "(", &Token::text) - head.begin();
    if (member.name == owner.name && open >= 2 && head[open - 2].text == "~") {
        return true;
    }
    const std::size_t type = open + (text_at(head, open + 1) == "const" ? 2 : 1);
    const bool takes_own = text_at(head, type) == owner.name && text_at(head, type + 1) == "&";
    return takes_own && contains(member.head, "=");
}

// Whether the name may rightly be declared twice in its scope, and is.
bool has_namesake(const SourceFile& file, const Declaration& declaration, std::string_view name) {
    const bool is_repeatable =
        declaration.has("extern") || (declaration.has("using") && declaration.is_qualified);
    // The global scope holds much that is in no file.
    if (is_repeatable && declaration.scope.empty() && declaration.unnamed_namespaces == 0) {
        return true;
    }
    return std::ranges::any_of(file.declarations(), [&](const Declaration& other) {
        return &other != &declaration && other.name == name && other.scope == declaration.scope &&
               other.unnamed_namespaces == declaration.unnamed_namespaces &&
               other.owner == declaration.owner && (is_repeatable || declared_names(other).empty());
    });
}

} // namespace

Remover::Remover(const Sources& sources)
    : ending_words_(sources.spellings_of(";")), virtual_words_(sources.spellings_of("virtual")) {
    for (const Macro& macro : sources.macros()) {
        macros_.insert(macro.name);
    }
    ending_words_.merge(sources.spellings_of("}"));
    for (const char* word : {"static", "typedef", "using", "friend"}) {
        spaceless_words_.merge(sources.spellings_of(word));
    }
}

const Declaration& Remover::removable(const SourceFile& file,
                                      const Declaration& declaration) const {
    const Declaration* whole = &declaration;
    while (whole->owner != Declaration::none &&
           !can_go_alone(*whole, file.declarations()[whole->owner])) {
        whole = &file.declarations()[whole->owner];
    }
    return *whole;
}

bool Remover::can_go_alone(const Declaration& member, const Declaration& owner) const {
    const Tokens tokens = outer_tokens(member);
    const auto ends_declaration = [&](const Token& token) {
        return token.kind == Token::word && ending_words_.contains(token.text);
    };
    if (std::ranges::any_of(tokens, ends_declaration)) {
        return false;
    }
    if (member.has_any(spaceless_words_)) {
        return true;
    }
    if (member.kind == Declaration::function) {
        return is_plain_function(member, owner);
    }
    // A type alone takes no room, unless it is a class with no name.
    return !member.body.empty() && read_code({member.body.end(), member.text.end()}).size() == 1 &&
           (member.has("enum") || !defined_type(member).empty());
}

// To the outline, `FIELD(int, n)`, `int n ALIGNED(8)` and `Type (n)` are functions too.
bool Remover::is_plain_function(const Declaration& member, const Declaration& owner) const {
    const Tokens head = read_code(member.head);
    if (member.is_qualified || copies_or_destroys(head, member, owner)) {
        return false;
    }
    if (member.name == "operator" || member.name == owner.name) {
        return true;
    }
    for (std::size_t at = 0; at < head.size();
         at = head[at].text == "<" ? after_angles(head, at) : after_brackets(head, at)) {
        if (head[at].text == ",") {
            return false;
        }
    }
    const bool has_type = std::ranges::any_of(member.words, [&](std::string_view word) {
        return word.data() < member.name.data() && !is_specifier(word);
    });
    return has_type && !macros_.contains(member.name) &&
           (!member.body.empty() || !looks_like_macro(member.name));
}

// A virtual function gives its class a pointer to a table, and has a place in that. A constructor
// lets derived classes use the padding at the end, and makes the class no aggregate.
std::string Remover::layout_stand_in(const SourceFile& file, const Declaration& member) const {
    if (member.kind != Declaration::function || member.has("friend")) {
        return {};
    }
    const std::string name = fmt::format("__host_only_{}", member.text.data() - file.text().data());
    if (member.name == file.declarations()[member.owner].name) {
        return fmt::format("template <class __T> __device__ {}(__T*, typename __T::{});",
                           member.name, name);
    }
    return member.has_any(virtual_words_) && !member.has("override")
               ? fmt::format("__device__ virtual void {}() {{}}", name)
               : std::string();
}

// Each is a thing of that name that no code can use as the one that was there.
std::string Remover::name_stand_ins(const SourceFile& file, const Declaration& declaration,
                                    const std::vector<std::string>& names) const {
    const bool is_member = declaration.owner != Declaration::none;
    const bool is_variable =
        !declaration.is_template && !declaration.has("typedef") && !declaration.has("using");
    const auto is_hidden = [&](const std::string& name) {
        const auto count = std::ranges::count(outer_tokens(declaration), name, &Token::text);
        // Twice, it is also the name of a class, as in `struct timer timer`.
        const bool is_class = count > 1 && (declaration.has("struct") || declaration.has("union") ||
                                            declaration.has("class") || declaration.has("enum"));
        return has_word(declaration.text, name) && !macros_.contains(name) && name != "operator" &&
               !is_class && !has_namesake(file, declaration, name);
    };
    std::string text;
    if (is_member && declaration.has("using") && declaration.is_qualified) {
        return text;
    }
    for (const std::string& name : names) {
        if (!is_hidden(name)) {
            continue;
        }
        if (!is_member) {
            text += fmt::format("namespace {{ namespace {} {{}} }} ", name);
        } else {
            text += fmt::format("{}struct {}; ",
                                is_variable ? "" : "template <template <int, int> class> ", name);
        }
    }
    return text;
}

void Remover::remove(SourceFile& file, const Declaration& declaration, Keep keep,
                     const std::vector<std::string>& names) const {
    const bool is_function = declaration.kind == Declaration::function;
    if (keep == Keep::nothing) {
        file.remove(declaration.text);
    } else if (declaration.body.empty()) {
        return;
    } else {
        const char* const cut =
            keep == Keep::head ? declaration.body.begin() : declaration.body.end();
        file.remove({cut, declaration.text.end()});
        for (const std::string_view word : declaration.words) {
            if (!is_function && (is_specifier(word) || (keep == Keep::head && word == "final"))) {
                file.remove(word);
            }
        }
        // A function's declaration stays, so overloads resolve as before. A class's stays, so
        // pointers to it still work.
        file.insert(keep == Keep::head ? cut : &declaration.text.back(), ";");
        if (is_function) {
            return;
        }
    }
    std::string text = name_stand_ins(file, declaration, names);
    if (declaration.owner != Declaration::none) {
        text += layout_stand_in(file, declaration);
    } else {
        // A macro or an #include may have put it in a class or a function. There NVRTC refuses
        // this.
        text = fmt::format("extern \"C++\" {{ {}}} /* {} */ ", text, declaration.name);
    }
    // At the start of a token, so that it goes too if the class around it does.
    file.insert(&declaration.text.back(), text);
}

} // namespace kiln
