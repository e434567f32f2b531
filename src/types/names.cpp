#include "types/names.hpp"

#include "base/tokens.hpp"

#include "base/text.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <cxxabi.h>
#include <memory>

namespace kiln {
namespace {

constexpr std::size_t npos = std::string_view::npos;

/// Takes a length off the front of `text`; nothing if there is none, or not that much text.
std::optional<std::size_t> take_length(std::string_view& text) {
    std::size_t length = 0;
    const auto parsed = std::from_chars(text.data(), text.data() + text.size(), length);
    const std::string_view rest = text.substr(parsed.ptr - text.data());
    if (parsed.ec != std::errc() || length > rest.size()) {
        return std::nullopt;
    }
    text = rest;
    return length;
}

/// `nvcc -dc` calls a static name __nv_static_LENGTH_FILE_NAME.
std::string_view without_static_prefix(std::string_view name) {
    constexpr std::string_view prefix = "__nv_static_";
    if (name.starts_with(prefix)) {
        std::string_view rest = name.substr(prefix.size());
        if (const auto length = take_length(rest); length && *length + 2 < rest.size()) {
            return rest.substr(*length + 2);
        }
    }
    return name;
}

std::optional<std::string> try_demangle(std::string_view name) {
    if (!name.starts_with("_Z")) {
        return std::nullopt;
    }
    int status = 0;
    const std::unique_ptr<char, decltype(&std::free)> text(
        abi::__cxa_demangle(std::string(name).c_str(), nullptr, nullptr, &status), &std::free);
    if (status == -1) {
        throw std::bad_alloc();
    }
    return text ? std::optional<std::string>(text.get()) : std::nullopt;
}

/// The C++ runtime refuses names of more than 1,024 letters. This tells at least which function or
/// template such a name belongs to.
std::optional<std::string> outline(std::string_view name) {
    if (!name.starts_with("_Z") || name.size() <= 1024) {
        return std::nullopt;
    }
    const bool is_nested = name[2] == 'N';
    name.remove_prefix(is_nested ? 3 : 2);
    std::vector<std::string> parts;
    while (const auto length = parts.empty() || is_nested ? take_length(name) : std::nullopt) {
        const std::string_view part = name.substr(0, *length);
        parts.emplace_back(part.starts_with("_GLOBAL__N") ? "(anonymous namespace)" : part);
        name.remove_prefix(*length);
    }
    if (parts.empty()) {
        return std::nullopt;
    }
    return join(parts, "::") + (name.starts_with('I') ? "<...>" : "");
}

std::string without_invented_scopes(std::string_view text) {
    std::string result;
    while (!text.empty()) {
        const std::string_view word = first_word(text);
        if (starts_with_any(text, {"(anonymous namespace)::", "<unnamed>::"}) ||
            (word.starts_with("_INTERNAL_") && text.substr(word.size()).starts_with("::"))) {
            text.remove_prefix(text.find("::") + 2);
        } else {
            const std::size_t length = std::max<std::size_t>(word.size(), 1);
            result += text.substr(0, length);
            text.remove_prefix(length);
        }
    }
    return result;
}

/// Follows brackets through demangled text. Comparisons are always in parentheses there, so angle
/// brackets count only outside those.
class Nesting {
public:
    bool is_outside() const { return round_ == 0 && angle_ == 0; }
    void pass(char c) {
        round_ += c == '(' || c == '[' || c == '{' ? 1 : 0;
        round_ -= c == ')' || c == ']' || c == '}' ? 1 : 0;
        if (round_ == 0) {
            angle_ += c == '<' ? 1 : 0;
            angle_ -= c == '>' && angle_ > 0 ? 1 : 0;
        }
    }

private:
    int round_ = 0;
    int angle_ = 0;
};

/// Where the parenthesis that ends `text` opens; npos if `text` is not a function.
std::size_t param_list_start(std::string_view text) {
    std::size_t depth = 0;
    for (std::size_t at = text.ends_with(')') ? text.size() : 0; at-- > 0;) {
        depth += text[at] == ')' ? 1 : 0;
        if (text[at] == '(' && --depth == 0) {
            return at;
        }
    }
    return npos;
}

std::string_view without_return_type(std::string_view name) {
    // Only templates have one, and a kernel's is void or a type expression that comes to it.
    if (!name.ends_with('>')) {
        return name;
    }
    if (name.starts_with("void ")) {
        return name.substr(5);
    }
    Nesting nesting;
    std::size_t start = 0;
    for (std::size_t at = 0; at < name.size(); ++at) {
        if (nesting.is_outside() && name[at] == ' ' && !name.substr(0, at).ends_with("operator")) {
            start = at + 1;
        }
        nesting.pass(name[at]);
    }
    return name.substr(start);
}

} // namespace

std::string_view without_lto_suffix(std::string_view name) {
    const std::size_t mark = name.find_last_not_of("0123456789");
    return mark != npos && mark > 0 && mark + 1 < name.size() && name[mark] == '$'
               ? name.substr(0, mark)
               : name;
}

std::string demangle(std::string_view lowered_name) {
    const std::string_view name = without_lto_suffix(without_static_prefix(lowered_name));
    auto text = try_demangle(name);
    text = text ? text : outline(name);
    return text ? without_invented_scopes(*text) : std::string(name);
}

bool is_local_name(std::string_view lowered_name) {
    std::string_view rest = without_static_prefix(lowered_name);
    if (rest != lowered_name || !rest.starts_with("_ZN")) {
        return rest != lowered_name;
    }
    rest.remove_prefix(3);
    while (const auto length = take_length(rest)) {
        const bool is_scope = rest.size() > *length && rest[*length] != 'E';
        if (is_scope && (rest.starts_with("_INTERNAL_") || rest.starts_with("_GLOBAL__N"))) {
            return true;
        }
        rest.remove_prefix(*length);
    }
    return false;
}

std::string plain_name(std::string_view lowered_name) {
    std::string text = demangle(lowered_name);
    const std::size_t params = param_list_start(text);
    return params == npos
               ? text
               : std::string(without_return_type(std::string_view(text).substr(0, params)));
}

std::vector<std::string> template_arguments(std::string_view name) {
    std::vector<std::string> arguments;
    int depth = 0;
    std::size_t start = 0;
    for (std::size_t i = 0; i < name.size(); ++i) {
        if (contains("<({", name.substr(i, 1)) && depth++ == 0) {
            start = i + 1;
        }
        const bool closes = contains(">)}", name.substr(i, 1)) && --depth == 0;
        if (closes || (name[i] == ',' && depth == 1)) {
            arguments.emplace_back(trim(name.substr(start, i - start)));
            start = i + 1;
        }
    }
    return arguments;
}

std::optional<std::vector<ValueType>> param_types(std::string_view lowered_name) {
    const std::string text = demangle(lowered_name);
    const std::size_t start = param_list_start(text);
    if (start == npos) {
        return std::nullopt;
    }
    std::vector<ValueType> types;
    Nesting nesting;
    std::size_t from = start + 1;
    for (std::size_t at = from; at < text.size(); ++at) {
        if (at + 1 == text.size() || (text[at] == ',' && nesting.is_outside())) {
            // An empty parameter pack leaves a gap.
            const std::string_view type = trim(std::string_view(text).substr(from, at - from));
            if (!type.empty()) {
                types.push_back(describe_type(type));
            }
            from = at + 1;
        }
        nesting.pass(text[at]);
    }
    return types;
}

} // namespace kiln
