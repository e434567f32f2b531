// One spelling for each C++ name.
#include "types/names.hpp"

#include "types/letters.hpp"

#include <algorithm>
#include <charconv>

namespace kiln {
namespace {

using Words = std::vector<std::string>;

/// "16" for 16u and 0x10. Any other word comes back as it is.
std::string plain_number(std::string_view word) {
    std::string_view digits = word.substr(0, word.find_last_not_of("uUlL") + 1);
    const bool is_hex = digits.starts_with("0x") || digits.starts_with("0X");
    const int base = is_hex ? 16 : digits.starts_with('0') ? 8 : 10;
    digits.remove_prefix(is_hex ? 2 : 0);
    std::uint64_t value = 0;
    const auto parsed = std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
    return parsed.ec == std::errc() && parsed.ptr == digits.data() + digits.size()
               ? std::to_string(value)
               : std::string(word);
}

Words split_words(std::string_view text) {
    Words words;
    while (!text.empty()) {
        std::size_t length = text.starts_with("::") ? 2 : 1;
        if (is_name_letter(text[0])) {
            length = std::find_if_not(text.begin(), text.end(), is_name_letter) - text.begin();
        }
        if (is_digit(text[0])) {
            words.push_back(plain_number(text.substr(0, length)));
        } else if (text.size() >= 3 && text[0] == '\'' && text[2] == '\'') {
            words.push_back(std::to_string(text[1]));
            length = 3;
        } else if (static_cast<unsigned char>(text[0]) > ' ') {
            words.emplace_back(text.substr(0, length));
        }
        text.remove_prefix(length);
    }
    return words;
}

bool is_qualifier(std::string_view word) {
    return word == "const" || word == "volatile";
}

bool is_integer_word(std::string_view word) {
    return word == "int" || word == "unsigned" || word == "signed" || word == "long" ||
           word == "short" || word == "char" || word == "__int128";
}

/// A run of words such as "long unsigned int", in the demangler's spelling.
std::string integer_type(const Words& run) {
    const auto count = [&](std::string_view word) {
        return std::count(run.begin(), run.end(), word);
    };
    const std::string sign = count("unsigned") != 0                       ? "unsigned "
                             : count("signed") != 0 && count("char") != 0 ? "signed "
                                                                          : "";
    for (const char* word : {"char", "short", "__int128"}) {
        if (count(word) != 0) {
            return sign + word;
        }
    }
    return sign + (count("long") > 1 ? "long long" : count("long") == 1 ? "long" : "int");
}

std::string_view resolve_alias(std::string_view word) {
    // The 64-bit ones are missing, since they are long on the host and long long in libcu++.
    constexpr std::pair<std::string_view, std::string_view> aliases[] = {
        {"int8_t", "signed char"},
        {"uint8_t", "unsigned char"},
        {"int16_t", "short"},
        {"uint16_t", "unsigned short"},
        {"int32_t", "int"},
        {"uint32_t", "unsigned int"},
        {"size_t", "unsigned long"},
        {"half", "__half"},
        {"nv_bfloat16", "__nv_bfloat16"},
    };
    const auto* found = std::find_if(std::begin(aliases), std::end(aliases),
                                     [&](const auto& alias) { return alias.first == word; });
    return found != std::end(aliases) ? found->second : word;
}

/// Writes words out, and moves a const or volatile that leads a type to behind it.
class Speller {
public:
    void add(std::string_view word) {
        if (is_integer_word(word)) {
            integer_.emplace_back(word);
            return;
        }
        if (is_qualifier(word)) {
            (word == "const" ? levels_.back().is_const : levels_.back().is_volatile) = true;
            return;
        }
        end_integer();
        if (word == "<") {
            levels_.emplace_back();
        } else if (word != "::" && !is_name_letter(word[0])) {
            end_type();
            if (word == ">" && levels_.size() > 1) {
                levels_.pop_back();
            }
        }
        const bool is_global_scope =
            word == "::" && (text_.empty() || (!is_name_letter(text_.back()) &&
                                               text_.back() != '>' && text_.back() != ')'));
        if (!is_global_scope && word != "struct" && word != "class" && word != "enum") {
            write(levels_.size() > 1 && !text_.ends_with("::") ? resolve_alias(word) : word);
        }
    }

    std::string finish() {
        end_integer();
        end_type();
        return std::move(text_);
    }

private:
    struct Qualifiers {
        bool is_const = false;
        bool is_volatile = false;
    };

    void write(std::string_view word) {
        if (!text_.empty() && is_name_letter(text_.back()) && is_name_letter(word[0])) {
            text_ += ' ';
        }
        text_ += word;
    }
    void end_integer() {
        if (!integer_.empty()) {
            write(integer_type(integer_));
            integer_.clear();
        }
    }
    void end_type() {
        if (levels_.back().is_const) {
            write("const");
        }
        if (levels_.back().is_volatile) {
            write("volatile");
        }
        levels_.back() = {};
    }

    std::string text_;
    Words integer_;
    std::vector<Qualifiers> levels_{1}; // one for each open template argument list
};

/// The length of a cast such as the "(char)" of "(char)65" at `start`, or 0.
std::size_t integer_cast_length(const Words& words, std::size_t start) {
    std::size_t at = start + 1;
    while (words[start] == "(" && at < words.size() && is_integer_word(words[at])) {
        ++at;
    }
    const bool is_cast = at > start + 1 && at + 1 < words.size() && words[at] == ")" &&
                         (is_digit(words[at + 1][0]) || words[at + 1] == "-");
    return is_cast ? at + 1 - start : 0;
}

} // namespace

std::string comparable_name(std::string_view name) {
    const Words words = split_words(name);
    Speller speller;
    for (std::size_t at = !words.empty() && words[0] == "&" ? 1 : 0; at < words.size(); ++at) {
        at += integer_cast_length(words, at);
        speller.add(words[at]);
    }
    return speller.finish();
}

} // namespace kiln
