#include "compile/outline.hpp"

#include "base/text.hpp"

#include <algorithm>

namespace kiln {
namespace {

// Follows #if and its kin through the tokens of a file.
class Branches {
public:
    void pass(const Tokens& tokens, std::size_t index) {
        const Token& token = tokens[index];
        if (token.kind != Token::directive) {
            balance_ += is_dead() ? 0 : token.text == "{" ? 1 : token.text == "}" ? -1 : 0;
            return;
        }
        const Tokens parts = read_directive(token);
        const std::string_view verb = parts.empty() ? "" : parts[0].text;
        const bool is_false = parts.size() == 2 && parts[1].text == "0";
        if (verb.starts_with("if")) {
            const std::string line =
                is_guard(parts, tokens, index) ? "#if 1" : std::string(token.text);
            levels_.push_back({line + '\n', balance_, is_dead(), is_dead() || is_false});
        } else if (verb == "endif" && !levels_.empty()) {
            levels_.pop_back();
        } else if (verb.starts_with("el") && !levels_.empty()) {
            // Branches that each open a brace would open two between them, so only the first
            // counts.
            Level& level = levels_.back();
            level.lines.append(token.text) += '\n';
            level.is_dead = level.is_in_dead || is_false || balance_ != level.balance;
        }
    }

    bool is_dead() const { return !levels_.empty() && levels_.back().is_dead; }

    Conditions conditions() const {
        constexpr std::size_t longest = 2000;
        Conditions result;
        for (const Level& level : levels_) {
            if (result.lines.size() + level.lines.size() > longest || levels_.size() > longest) {
                return {"#if 0\n", 1};
            }
            if (level.lines != "#if 1\n") {
                result.lines += level.lines;
                ++result.depth;
            }
        }
        return result;
    }

private:
    struct Level {
        std::string lines;
        long balance;
        bool is_in_dead;
        bool is_dead;
    };

    static bool is_guard(const Tokens& test, const Tokens& tokens, std::size_t index) {
        if (index + 1 == tokens.size() || tokens[index + 1].kind != Token::directive) {
            return false;
        }
        const Tokens next = read_directive(tokens[index + 1]);
        return next.size() >= 2 && next[0].text == "define" && test.size() >= 2 &&
               (test[0].text == "ifndef" || test[1].text == "!") &&
               has_word(tokens[index].text, next[1].text);
    }

    std::vector<Level> levels_;
    long balance_ = 0;
};

void read_include(const Token& directive, const Tokens& parts, Directives& result) {
    const std::string_view rest =
        directive.text.substr(parts[1].text.data() - directive.text.data());
    const std::size_t end = rest.find(rest[0] == '"' ? '"' : '>', 1);
    if ((rest[0] == '"' || rest[0] == '<') && end != std::string_view::npos && end > 1) {
        result.includes.push_back({rest.substr(1, end - 1), rest[0] == '"', {}});
    } else if (parts[1].kind == Token::word) {
        result.computed_includes.push_back(rest);
    }
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
    return std::find(words.begin(), words.end(), word) != words.end();
}

// Such as APP_NAMESPACE_BEGIN or __END_DECLS, which belong to no declaration.
bool is_bracket_macro(std::string_view word) {
    if (!looks_like_macro(word) || first_word(word) != word) {
        return false;
    }
    const std::vector<std::string_view> parts = split(word, '_');
    return parts.size() > 1 && std::any_of(parts.begin(), parts.end(), [](std::string_view part) {
               return is_one_of(part, {"BEGIN", "END", "OPEN", "CLOSE", "PUSH", "POP"});
           });
}

class OutlineReader {
public:
    explicit OutlineReader(const Tokens& all) {
        Branches branches;
        conditions_.emplace_back();
        for (std::size_t i = 0; i < all.size(); ++i) {
            branches.pass(all, i);
            if (all[i].kind == Token::directive) {
                conditions_.push_back(branches.conditions());
            } else if (!branches.is_dead()) {
                tokens_.push_back(all[i]);
                condition_of_.push_back(conditions_.size() - 1);
            }
        }
    }

    std::vector<Declaration> read() {
        while (!at_end()) {
            read_scope("", Declaration::none, 0);
        }
        return std::move(declarations_);
    }

private:
    // What is known of the declaration that is being read.
    struct Progress {
        Declaration declaration;
        std::size_t head = 0;
        std::size_t head_end = 0;
        std::size_t body = 0;
        std::size_t body_end = 0;
        bool is_class = false;
        bool is_enum = false;
        bool is_named = false; // later words are not its name
    };

    bool at_end() const { return at_ >= tokens_.size(); }
    std::string_view peek(std::size_t ahead = 0) const {
        return at_ + ahead < tokens_.size() ? tokens_[at_ + ahead].text : "";
    }
    bool accept(std::string_view text) {
        const bool found = peek() == text;
        at_ += found ? 1 : 0;
        return found;
    }
    std::string_view text_of(std::size_t first, std::size_t end) const {
        return first < end
                   ? std::string_view(tokens_[first].text.data(), tokens_[end - 1].text.end())
                   : std::string_view();
    }

    void skip() { at_ = after_brackets(tokens_, at_); }
    void skip_angles() { at_ = after_angles(tokens_, at_); }

    // Reads up to the closing brace, and passes it.
    void read_scope(const std::string& scope, std::size_t owner, int depth) {
        while (!at_end() && !accept("}")) {
            if (peek(1) == ":" && is_one_of(peek(), {"public", "protected", "private"})) {
                at_ += 2;
            } else if (is_bracket_macro(peek()) && peek(1) != "(" && peek(1) != "=") {
                ++at_;
            } else if (!accept(";") && !read_namespace(scope, depth)) {
                read_declaration(scope, owner, depth);
            }
        }
    }

    bool read_namespace(std::string scope, int depth) {
        const std::size_t start = at_;
        const bool is_linkage = peek() == "extern" && peek(1).starts_with('"');
        accept("inline");
        if (is_linkage) {
            at_ += 2;
        } else if (accept("namespace")) {
            for (; !at_end() && (tokens_[at_].kind == Token::word || peek() == "::"); ++at_) {
                scope += peek() == "::" || peek() == "inline" ? "" : std::string(peek()) + "::";
            }
        } else {
            at_ = start;
            return false;
        }
        if (depth >= deepest || !accept("{")) {
            at_ = start;
            return false;
        }
        const int unnamed = tokens_[at_ - 2].text == "namespace" ? 1 : 0;
        unnamed_namespaces_ += unnamed;
        read_scope(scope, Declaration::none, depth + 1);
        unnamed_namespaces_ -= unnamed;
        return true;
    }

    void read_declaration(const std::string& scope, std::size_t owner, int depth) {
        const std::size_t first = at_;
        const std::size_t index = declarations_.size();
        declarations_.emplace_back();
        Progress progress;
        Declaration& declaration = progress.declaration;
        read_prefix(declaration);
        progress.head = at_;
        read_head(progress);
        progress.head_end = progress.body = progress.body_end = at_;
        if (declaration.kind == Declaration::function && is_one_of(peek(), {":", "{", "try"})) {
            accept("try");
            read_function_body();
            progress.body_end = at_;
        } else if (progress.is_class || !is_lone_macro(progress)) {
            if (progress.is_class && (peek() == ":" || peek() == "{")) {
                declaration.kind = Declaration::type;
                read_class_body(scope, index, depth);
                progress.body_end = at_;
            } else if (progress.is_enum && (peek() == ":" || peek() == "{")) {
                read_enumerators();
                progress.body_end = at_;
            }
            while (!at_end() && peek() != "}" && !accept(";")) {
                skip();
            }
        }
        at_ = std::max(at_, first + 1);
        declaration.scope = scope;
        declaration.unnamed_namespaces = unnamed_namespaces_;
        declaration.owner = owner;
        declaration.conditions =
            conditions_[condition_of_[std::max(progress.head_end, first + 1) - 1]];
        declaration.text = text_of(first, at_);
        declaration.head = text_of(progress.head, progress.head_end);
        declaration.body = text_of(progress.body, progress.body_end);
        declarations_[index] = std::move(declaration);
    }

    void read_prefix(Declaration& declaration) {
        for (;;) {
            if (peek() == "template" && peek(1) == "<") {
                declaration.is_template = true;
                declaration.is_specialization = peek(2) == ">";
                ++at_;
                skip_angles();
            } else if (peek() == "extern" && peek(1).starts_with('"')) {
                at_ += 2;
            } else if (peek() == "[" && peek(1) == "[") {
                skip();
            } else {
                return;
            }
        }
    }

    // MACRO(...) on a line of its own, which needs no semicolon.
    bool is_lone_macro(const Progress& progress) const {
        return progress.declaration.words.size() == 1 && at_ > progress.head && !at_end() &&
               progress.declaration.owner == Declaration::none &&
               looks_like_macro(progress.declaration.name) && tokens_[at_ - 1].text == ")" &&
               tokens_[at_].kind == Token::word &&
               contains({tokens_[at_ - 1].text.data(), peek().data()}, "\n");
    }

    void read_head(Progress& progress) {
        Declaration& declaration = progress.declaration;
        while (!at_end() && !is_one_of(peek(), {";", "}", "{", "=", ":", "try"})) {
            if (peek() == "operator") {
                read_operator(progress);
            } else if (tokens_[at_].kind == Token::word) {
                read_word(progress);
                if (is_lone_macro(progress)) {
                    return;
                }
            } else if (peek() == "<") {
                skip_angles();
                declaration.is_specialization |= progress.is_class && declaration.is_template;
                if (peek() == "(") {
                    read_parameters(progress);
                }
            } else {
                progress.is_named |= peek() == "->" || peek() == ",";
                skip();
            }
        }
    }

    void read_operator(Progress& progress) {
        progress.declaration.name = peek();
        progress.declaration.is_qualified |= at_ > 0 && tokens_[at_ - 1].text == "::";
        at_ += peek(1) == "(" ? 2 : 1;
        while (!at_end() && !is_one_of(peek(), {"(", ";", "{", "}"})) {
            ++at_;
        }
        if (peek() == "(") {
            read_parameters(progress);
        }
    }

    void read_word(Progress& progress) {
        Declaration& declaration = progress.declaration;
        const std::string_view word = peek();
        const std::size_t before = at_ - (at_ > 0 && tokens_[at_ - 1].text == "~" ? 1 : 0);
        ++at_;
        declaration.words.push_back(word);
        progress.is_enum |= word == "enum";
        progress.is_class |= !progress.is_enum && is_one_of(word, {"struct", "class", "union"});
        if (takes_arguments(word) || word == "final" || progress.is_named) {
            return;
        }
        if (declaration.kind != Declaration::function || peek() == "(" || peek() == "<") {
            declaration.name = word;
            declaration.is_qualified = before > 0 && tokens_[before - 1].text == "::";
        }
        if (peek() == "(") {
            read_parameters(progress);
        }
    }

    void read_parameters(Progress& progress) {
        Declaration& declaration = progress.declaration;
        const bool is_declarator = peek(1) == "*" || peek(1) == "&";
        skip();
        // In `struct ALIGN(8) Name` and `BOUNDS(256) name()`, the name is yet to come.
        const bool is_macro =
            looks_like_macro(declaration.name) && !at_end() && tokens_[at_].kind == Token::word;
        if (!is_declarator && !(is_macro && progress.is_class)) {
            declaration.kind = Declaration::function;
            progress.is_class = false;
            progress.is_named |= !is_macro;
        }
    }

    void read_function_body() {
        // Among a constructor's initializers, a brace that follows a name holds a value.
        const bool has_initializers = peek() == ":";
        while (has_initializers && !at_end() && peek() != ";" && peek() != "}" &&
               (peek() != "{" || tokens_[at_ - 1].kind == Token::word ||
                tokens_[at_ - 1].text == ">")) {
            skip();
        }
        if (peek() == "{") {
            skip();
        }
        while (accept("catch")) {
            skip();
            skip();
        }
    }

    void read_enumerators() {
        while (!at_end() && !is_one_of(peek(), {"{", ";", "}"})) {
            skip();
        }
        if (peek() == "{") {
            skip();
        }
    }

    void read_class_body(const std::string& scope, std::size_t index, int depth) {
        while (!at_end() && !is_one_of(peek(), {"{", ";", "}"})) {
            skip();
        }
        if (depth < deepest && accept("{")) {
            read_scope(scope, index, depth + 1);
        }
    }

    static constexpr int deepest = 64;

    Tokens tokens_;
    std::vector<Conditions> conditions_;
    std::vector<std::size_t> condition_of_; // for each token
    std::size_t at_ = 0;
    int unnamed_namespaces_ = 0;
    std::vector<Declaration> declarations_;
};

} // namespace

Directives read_directives(const Tokens& tokens) {
    Directives result;
    Branches branches;
    for (std::size_t i = 0; i < tokens.size(); ++i) {
        if (tokens[i].kind != Token::directive) {
            continue;
        }
        branches.pass(tokens, i);
        const Tokens parts = read_directive(tokens[i]);
        if (branches.is_dead() || parts.size() < 2) {
            continue;
        }
        const std::size_t count = result.includes.size();
        if (parts[0].text == "include") {
            read_include(tokens[i], parts, result);
        } else if (parts[0].text == "define") {
            result.macros.push_back({parts[1].text, {parts[1].text.end(), tokens[i].text.end()}});
        } else if (parts[0].text == "pragma" && parts[1].text == "once") {
            result.pragma_once = tokens[i].text;
        }
        if (result.includes.size() > count) {
            result.includes.back().conditions = branches.conditions();
        }
    }
    return result;
}

bool Declaration::has(std::string_view word) const {
    return std::find(words.begin(), words.end(), word) != words.end();
}

bool Declaration::has_any(const Words& wanted) const {
    return std::any_of(words.begin(), words.end(),
                       [&](std::string_view word) { return wanted.contains(word); });
}

std::vector<Declaration> read_declarations(const Tokens& tokens) {
    return OutlineReader(tokens).read();
}

bool takes_arguments(std::string_view word) {
    return is_one_of(word, {"__attribute__", "__declspec", "alignas", "decltype", "typeof",
                            "noexcept", "throw", "requires", "explicit", "asm", "_Pragma"}) ||
           (word.starts_with("__") && word.ends_with("__"));
}

bool looks_like_macro(std::string_view word) {
    return word.size() > 2 && std::none_of(word.begin(), word.end(), [](char letter) {
               return letter >= 'a' && letter <= 'z';
           });
}

} // namespace kiln
