#include "compile/prelude.hpp"

#include "base/text.hpp"

#include <algorithm>
#include <utility>

namespace kiln {
namespace {

constexpr const char* prelude_header = "jitkiln/prelude.h";
constexpr const char* std_header = "jitkiln/std.h";
constexpr const char* global_math_header = "jitkiln/global_math.h";
constexpr const char* host_macros_header = "jitkiln/host_macros.h";
constexpr const char* dependent_launch_header = "jitkiln/dependent_launch.h";

// Read only for a source that lacks one of their names. nvcc does not supply all of them unasked,
// so a source may rightly test them with #ifndef.
constexpr const char* optional_headers[] = {
    "jitkiln/rare.h",  "jitkiln/gnu.h",  "jitkiln/float.h",  "jitkiln/stdint.h",
    "jitkiln/errno.h", "jitkiln/fenv.h", host_macros_header, dependent_launch_header};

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
    return header_defines(prelude_header, name) || header_defines(std_header, name) ||
           std::any_of(std::begin(optional_headers), std::end(optional_headers),
                       [&](const char* header) { return header_defines(header, name); });
}

Words read_host_macros() {
    Words names;
    for (const Macro& macro :
         read_directives(read_tokens(standard_headers().at(host_macros_header).view())).macros) {
        names.insert(macro.name);
    }
    return names;
}

bool uses_host_macro(std::string_view text) {
    static const Words& names = *new Words(read_host_macros());
    while (!text.empty()) {
        const std::string_view word = first_word(text);
        if (looks_like_macro(word) && names.contains(word)) {
            return true;
        }
        text.remove_prefix(std::max<std::size_t>(word.size(), 1));
    }
    return false;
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
        looks_like_macro(pointed) || pointed.starts_with("M_") || pointed == "offsetof";
    return is_macro && is_our_name(pointed) && !error.says("is undefined") ? pointed
                                                                           : std::string_view();
}

bool is_fixed_width_integer(std::string_view name) {
    return (name.starts_with("int") || name.starts_with("uint")) && name.ends_with("_t");
}

// One name for two headers: ours, and the file of the old libcu++ that it includes in quotes.
std::string shared_with_old_libcudacxx(std::string_view name) {
    return fmt::format(
        "#ifdef __cuda_std__\n#include <cuda/std/detail/libcxx/include/{0}>\n#endif\n"
        "#if __has_include(<cuda/std/{0}>)\n#include <cuda/std/{0}>\n#endif\n"
        "#include <{1}>\n",
        name, standard_name(name, true));
}

// The names in __has_include(<name>) and __has_include("name").
std::vector<std::string_view> tested_headers(std::string_view text) {
    constexpr std::string_view test = "__has_include";
    std::vector<std::string_view> names;
    for (std::size_t at = 0; (at = text.find(test, at)) != std::string_view::npos;) {
        at = std::min(text.find_first_not_of(" (<\"", at + test.size()), text.size());
        names.push_back(first_word(text.substr(at)));
    }
    return names;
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

} // namespace

Prelude::Prelude(const Sources& sources, const CompileRequest& request,
                 const NvrtcOptions& options) {
    for (const std::string& name : options.macros) {
        if (is_our_name(name)) {
            withdrawn_.insert(name);
        }
    }
    const auto is_in_options = [&](std::string_view word) {
        const auto has = [&](const std::string& text) { return has_word(text, word); };
        return has(options.definitions) ||
               std::any_of(request.names.begin(), request.names.end(), has) ||
               std::any_of(options.words.begin(), options.words.end(), has);
    };
    if (is_in_options("std")) {
        add(std_header);
    }
    if (uses_host_macro(options.definitions)) {
        add(host_macros_header);
    }
    add_for(sources);
}

void Prelude::add_for(const Sources& sources) {
    if (sources.uses("std")) {
        add(std_header);
    }
    for (const Sources::Entry& entry : sources.entries()) {
        // An #if takes a macro that is missing for 0, and no error would tell.
        if (uses_host_macro(entry.file.text())) {
            add(host_macros_header);
        }
        for (const std::string_view name : tested_headers(entry.file.text())) {
            if (is_taken_by_old_libcudacxx(name)) {
                missed_headers_.emplace(name);
            }
        }
    }
}

bool Prelude::add(std::string_view header) {
    const bool is_new = std::count(extras_.begin(), extras_.end(), header) == 0;
    if (is_new) {
        extras_.emplace_back(header);
    }
    return is_new;
}

bool Prelude::withdraw_clashes(const Messages& errors) {
    bool changed = false;
    for (const Message& error : errors) {
        const std::string_view name = clashing_name(error);
        // A source that defines these mostly has libcu++'s types in mind, and may repeat those.
        if (is_fixed_width_integer(name) && !has_nvrtc_integers_ &&
            (contains(name, "64") || contains(name, "ptr") || contains(name, "max"))) {
            has_nvrtc_integers_ = true;
            return true;
        }
        changed |= !name.empty() && withdrawn_.emplace(name).second;
    }
    return changed;
}

bool Prelude::add_missing(const Messages& errors) {
    bool changed = false;
    for (const Message& error : errors) {
        const bool is_undefined = error.says("is undefined");
        if (is_undefined) {
            for (const char* header : optional_headers) {
                changed |= header_defines(header, error.quoted()) && add(header);
            }
        }
        if ((is_undefined || error.says("more than one instance of overloaded function")) &&
            !contains(error.printed, "cuda::std") &&
            contains(standard_headers().at(std_header).view(),
                     fmt::format("__math::{};", error.quoted()))) {
            changed |= add(global_math_header);
        } else if (error.says("is not a template") &&
                   has_word("array numeric_limits pair tuple", first_word(error.diagnostic.text))) {
            // After `using namespace std`.
            for (const char* header : {"array", "limits", "tuple", "utility"}) {
                changed |= add(header);
            }
        } else if (error.says("namespace \"std\" has no member") &&
                   !is_host_library_name(error.quoted(1))) {
            changed |= add(std_header);
            for (const char* header : basic_std_headers) {
                changed |= !header_defines(std_header, error.quoted(1)) && add(header);
            }
        }
    }
    return changed;
}

bool Prelude::replace_move(const Messages& errors) {
    const bool is_needed = std::any_of(errors.begin(), errors.end(), [](const Message& error) {
        return error.says("function template \"std::move\"") ||
               error.says("function template \"std::forward\"");
    });
    if (is_needed) {
        add("jitkiln/move.h");
    }
    return is_needed && !std::exchange(replaces_move_, true);
}

bool Prelude::add_missed_header(const Messages& errors) {
    return std::any_of(errors.begin(), errors.end(), [&](const Message& error) {
        return error.says("open source file") &&
               (is_host_system_header(error.quoted()) ||
                is_taken_by_old_libcudacxx(error.quoted())) &&
               missed_headers_.emplace(error.quoted()).second;
    });
}

bool Prelude::withdraw_all(const Messages& errors) {
    const auto may_be_our_doing = [](const Message& error) {
        const Tokens tokens = read_tokens(error.source_line);
        return error.diagnostic.file.starts_with("jitkiln/") || has_word(error.printed, "long") ||
               std::any_of(tokens.begin(), tokens.end(), [](const Token& token) {
                   return token.kind == Token::word && is_our_name(token.text);
               });
    };
    if (is_bare_ || std::none_of(errors.begin(), errors.end(), may_be_our_doing)) {
        return false;
    }
    is_bare_ = has_nvrtc_integers_ = true;
    extras_.clear();
    return true;
}

bool Prelude::hide_host_annotation() {
    return !std::exchange(hides_host_, true);
}

std::string Prelude::fill(NvrtcInput& input, bool old_libcudacxx) const {
    for (const auto& [name, text] : standard_headers()) {
        if (!has_nvrtc_integers_ || !adjusts_toolkit_integers(name)) {
            const bool is_cut = !withdrawn_.empty() && name.starts_with("jitkiln/");
            input.headers[standard_name(name, old_libcudacxx)] =
                is_cut ? without_names(text.view(), withdrawn_) : text;
        }
    }
    if (replaces_move_) {
        input.options.emplace_back("--builtin-move-forward=false");
    }
    for (const std::string& name : missed_headers_) {
        input.headers.try_emplace(
            name, Blob(is_host_system_header(name) ? "\n" : shared_with_old_libcudacxx(name)));
    }
    std::string text = has_nvrtc_integers_ ? "#define __JITKILN_NVRTC_INTEGERS\n" : "";
    text += hides_host_ ? "#undef __host__\n#define __host__\n" : "";
    if (is_bare_) {
        // An include of a standard header shows that the source counts on us after all.
        for (auto& [name, header] : input.headers) {
            if (!contains(name, "/") || name.starts_with("jitkiln/std/")) {
                header = Blob(fmt::format("#include <{}>\n{}", prelude_header, header.view()));
            }
        }
    } else {
        text += fmt::format("#include <{}>\n", prelude_header);
    }
    for (const std::string& header : extras_) {
        text += fmt::format("#include <{}>\n", standard_name(header, old_libcudacxx));
    }
    return text;
}

bool is_about_prelude(const Message& message) {
    return message.diagnostic.file.starts_with("jitkiln/") ||
           (message.says("redefinition of macro") && message.says(" of jitkiln/"));
}

} // namespace kiln
