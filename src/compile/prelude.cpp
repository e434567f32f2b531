#include "compile/prelude.hpp"

#include "base/text.hpp"
#include "compile/standard_headers.hpp"

#include <algorithm>
#include <utility>

namespace kiln {
namespace {

constexpr const char* prelude_header = "jitkiln/prelude.h";
constexpr const char* math_header = "jitkiln/math.h";
constexpr const char* std_header = "jitkiln/std.h";

// Read only for a source that lacks one of their names. nvcc does not supply all of them unasked,
// so a source may rightly test them with #ifndef.
constexpr const char* optional_headers[] = {
    "jitkiln/rare.h",  "jitkiln/gnu.h",  "jitkiln/float.h",           "jitkiln/stdint.h",
    "jitkiln/errno.h", "jitkiln/fenv.h", "jitkiln/dependent_launch.h"};

// Under nvcc, code gets much of these through other headers.
constexpr const char* basic_std_headers[] = {
    "algorithm",   "array", "cstddef", "functional", "iterator", "limits",
    "type_traits", "tuple", "utility", "numeric",    "cstring",  "cuda/std/cmath"};

// Whether a line of one of our headers is one of those that define the name.
bool defines(std::string_view line, std::string_view name) {
    if (!has_word(line, name)) {
        return false;
    }
    if (line.starts_with("#define ")) {
        return first_word(line.substr(8)) == name;
    }
    const auto follows = [&](std::string_view before, std::string_view after) {
        return contains(line, fmt::format("{}{}{}", before, name, after));
    };
    return (line.starts_with("typedef ") && follows(" ", ";")) ||
           (line.starts_with("using ") && follows("::", ";")) ||
           (line.starts_with("static ") && follows("void ", "("));
}

bool header_defines(const char* header, std::string_view name) {
    const std::string_view text = standard_headers().at(header).view();
    if (!has_word(text, name)) {
        return false;
    }
    const std::vector<std::string_view> lines = split(text, '\n');
    return std::any_of(lines.begin(), lines.end(),
                       [&](std::string_view line) { return defines(line, name); });
}

bool is_our_name(std::string_view name) {
    const auto has_it = [&](const char* header) { return header_defines(header, name); };
    return has_it(prelude_header) || has_it("jitkiln/host_macros.h") || has_it(std_header) ||
           std::ranges::any_of(optional_headers, has_it);
}

std::string_view last_part(std::string_view name) {
    name = name.substr(0, name.find('('));
    return first_word(name.substr(name.find_last_of(": ") + 1));
}

// The name of ours that the source declares again, if the error is about that.
std::string_view clashing_name(const Message& error) {
    const std::string_view line = error.source_line;
    const std::string_view pointed = first_word(line.substr(std::min(error.column, line.size())));
    const bool is_redeclared = error.says("redeclaration") || error.says("already been") ||
                               error.says("conflicts with") || error.says("is incompatible with") ||
                               error.says("\" is ambiguous") || error.says("cannot overload");
    if (is_redeclared) {
        return is_our_name(pointed)                     ? pointed
               : is_our_name(last_part(error.quoted())) ? last_part(error.quoted())
                                                        : std::string_view();
    }
    // A macro of ours has turned a declaration into nonsense.
    const bool is_macro =
        pointed == "offsetof" || (!pointed.empty() && (pointed[0] < 'a' || pointed[0] > 'z'));
    return is_macro && is_our_name(pointed) && !error.says("is undefined") ? pointed
                                                                           : std::string_view();
}

Blob without_names(std::string_view text, const std::set<std::string, std::less<>>& names) {
    std::string kept;
    for (const std::string_view line : split(text, '\n')) {
        if (std::none_of(names.begin(), names.end(),
                         [&](const std::string& name) { return defines(line, name); })) {
            kept += line;
        }
        kept += '\n';
    }
    return Blob(std::move(kept));
}

bool any_says(const Messages& errors, std::string_view part) {
    return std::ranges::any_of(errors, [&](const Message& error) { return error.says(part); });
}

// Declaring the math functions takes a tenth of the time of a small compile.
bool may_use_math(const SeenTexts& texts, const CompileRequest& request) {
    const std::string_view promotions = standard_headers().at("jitkiln/promotions.h").view();
    const std::string_view names = promotions.substr(promotions.find("__JITKILN_FOR_EACH"));
    const auto is_a_sign = [&](const Token& token) {
        return token.kind == Token::word &&
               (has_word("include pow isfinite isinf isnan signbit", token.text) ||
                contains(names, fmt::format("X({})", token.text)));
    };
    const auto holds_a_sign = [&](const Token& token) {
        return token.kind == Token::directive
                   ? contains(token.text, "##") ||
                         std::ranges::any_of(read_directive(token), is_a_sign)
                   : is_a_sign(token);
    };
    return !request.options.pre_includes.empty() ||
           std::ranges::any_of(texts.all(), [&](const SeenText& seen) {
               return std::ranges::any_of(read_tokens(seen.text.view()), holds_a_sign);
           });
}

} // namespace

Prelude::Prelude(const SeenTexts& texts, const CompileRequest& request) {
    if (may_use_math(texts, request)) {
        add(math_header);
    }
    if (texts.use("std")) {
        add(std_header);
    }
}

bool Prelude::add(std::string_view header) {
    const bool is_new = std::ranges::count(extras_, header) == 0;
    if (is_new) {
        extras_.emplace_back(header);
    }
    return is_new;
}

bool Prelude::adapt(const Messages& errors) {
    if (is_bare_) {
        return false;
    }
    bool changed = withdraw_clashes(errors);
    changed |= add_missing(errors);
    // NVRTC's own std::move and std::forward hide or rival libcu++'s.
    if (any_says(errors, "function template \"std::move\"") ||
        any_says(errors, "function template \"std::forward\"")) {
        changed |= add("jitkiln/move.h");
    }
    return changed;
}

bool Prelude::withdraw_clashes(const Messages& errors) {
    bool changed = false;
    for (const Message& error : errors) {
        const std::string_view name = clashing_name(error);
        // A source that defines these mostly has libcu++'s types in mind, and may repeat those.
        if (has_host_integers_ && name.ends_with("_t") && contains(name, "int") &&
            (contains(name, "64") || contains(name, "ptr") || contains(name, "max"))) {
            has_host_integers_ = false;
            changed = true;
        } else {
            changed |= !name.empty() && withdrawn_.emplace(name).second;
        }
    }
    return changed;
}

bool Prelude::add_missing(const Messages& errors) {
    bool changed = false;
    for (const Message& error : errors) {
        if (error.says("is undefined")) {
            for (const char* header : optional_headers) {
                changed |= header_defines(header, error.quoted()) && add(header);
            }
        } else if (error.says("namespace \"std\" has no member")) {
            changed |= add(std_header);
            for (const char* header : basic_std_headers) {
                changed |= !header_defines(std_header, error.quoted(1)) && add(header);
            }
        }
    }
    return changed;
}

bool Prelude::withdraw_all(const Messages& errors) {
    const auto may_be_our_doing = [](const Message& error) {
        const Tokens tokens = read_tokens(error.source_line);
        return error.diagnostic.file.starts_with(standard_folder) ||
               has_word(error.printed, "long") ||
               std::any_of(tokens.begin(), tokens.end(), [](const Token& token) {
                   return token.kind == Token::word && is_our_name(token.text);
               });
    };
    if (is_bare_ || std::none_of(errors.begin(), errors.end(), may_be_our_doing)) {
        return false;
    }
    is_bare_ = true;
    has_host_integers_ = false;
    extras_.clear();
    return true;
}

bool Prelude::stop_renaming_math() {
    return std::exchange(renames_math_, false);
}

bool Prelude::replaces_move() const {
    return std::ranges::count(extras_, "jitkiln/move.h") > 0;
}

std::string Prelude::text() const {
    std::string text = has_host_integers_ ? "" : "#define __JITKILN_NVRTC_INTEGERS\n";
    text += renames_math_ ? "" : "#define __JITKILN_NO_RENAMED_MATH\n";
    text += is_bare_ ? "" : fmt::format("#include <{}>\n", prelude_header);
    for (const std::string& header : extras_) {
        text += fmt::format("#include <{}>\n", header);
    }
    return with_own_paths(std::move(text));
}

std::string Prelude::state() const {
    return join({withdrawn_.begin(), withdrawn_.end()}, " ") + (is_bare_ ? "!" : "");
}

Blob Prelude::standard_header(std::string_view name, const Blob& text) const {
    if (name.starts_with("jitkiln/")) {
        return withdrawn_.empty() ? text : without_names(text.view(), withdrawn_);
    }
    // An include of a standard header shows that the source counts on the prelude after all.
    return is_bare_ ? Blob(fmt::format("#include <{}{}>\n{}", standard_folder, prelude_header,
                                       text.view()))
                    : text;
}

} // namespace kiln
