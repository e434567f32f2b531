#include "base/error.hpp"
#include "base/text.hpp"
#include "options/command_line.hpp"
#include "options/options.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <utility>

namespace kiln {
namespace {

std::string_view macro_name(std::string_view definition) {
    const auto* end = std::find_if(definition.begin(), definition.end(), [](unsigned char letter) {
        return std::isalnum(letter) == 0 && letter != '_';
    });
    return {definition.begin(), end};
}

bool is_identifier(std::string_view text) {
    return !text.empty() && macro_name(text) == text &&
           std::isdigit(static_cast<unsigned char>(text[0])) == 0;
}

// nvcc reads -DA=1,B=2 as two macros, and NVRTC's users write -DTYPES=int,float for one. It is a
// list only if each part is a definition, and the parts are not just a value's run of names.
std::vector<std::string> split_definitions(const std::string& value) {
    const std::vector<std::string> parts = split_list(value, ",");
    const auto is_definition = [](std::string_view part) {
        return is_identifier(part.substr(0, part.find('=')));
    };
    const auto has_value = [](std::string_view part) { return contains(part, "="); };
    if (parts.size() > 1 && value.find_first_of("\"'(<[{") == std::string::npos &&
        std::all_of(parts.begin(), parts.end(), is_definition) &&
        (!has_value(parts[0]) || std::any_of(parts.begin() + 1, parts.end(), has_value) ||
         !is_identifier(parts[0].substr(parts[0].find('=') + 1)))) {
        return parts;
    }
    return split_list(value, "");
}

std::string dialect(std::string value) {
    if (value.starts_with("gnu++")) {
        value.replace(0, 3, "c");
    }
    constexpr std::pair<std::string_view, std::string_view> drafts[] = {
        {"c++98", "c++03"}, {"c++0x", "c++11"}, {"c++1y", "c++14"},
        {"c++1z", "c++17"}, {"c++2a", "c++20"}, {"c++2b", "c++23"}};
    for (const auto& [draft, standard] : drafts) {
        if (value == draft) {
            return std::string(standard);
        }
    }
    return value;
}

// The #define line for a word such as -DN=4; "" if it has to stay an option. NVRTC's own header
// tests some macros, and a value must not reach into the next line.
std::string as_directive(std::string_view word) {
    if (!word.starts_with("-D")) {
        return {};
    }
    word.remove_prefix(2);
    const std::string_view name = macro_name(word);
    const std::string_view head = word.substr(0, word.find('='));
    if (!is_identifier(name) || (head != name && head[name.size()] != '(') || name == "NDEBUG" ||
        name.starts_with('_') || name.starts_with("CUDA") || name.starts_with("JITKILN") ||
        word.find_first_of("\r\n") != std::string_view::npos || contains(word, "/*") ||
        contains(word, "R\"") || word.ends_with('\\')) {
        return {};
    }
    return fmt::format("#define {} {}\n", head, head == word ? "1" : word.substr(head.size() + 1));
}

class Translator {
public:
    void read(const Option& option) {
        switch (option.use) {
        case OptionUse::unknown:
            result_.words.push_back(option.words[0]);
            break;
        case OptionUse::nvrtc:
            set(option.name, option.words.size() > 1 || contains(option.words[0], "=")
                                 ? "=" + spelt_out(option)
                                 : "");
            break;
        case OptionUse::nvrtc_list:
            result_.words.push_back(fmt::format("{}={}", option.name, option.value));
            break;
        case OptionUse::translated:
            if (!read_preprocessor(option)) {
                translate(option);
            }
            break;
        case OptionUse::whole_build:
            if (option.name == "-arch" && option.value.starts_with("all")) {
                drop(option.typed(), "name each target that you want");
            }
            break;
        case OptionUse::host_only:
            if (option.words[0].starts_with("-Wp,")) {
                read_host_options("-Wp,", std::string_view(option.words[0]).substr(4));
            } else {
                drop(option.typed());
            }
            break;
        }
    }

    CompileOptions finish() {
        if (!awaited_.empty()) {
            fail(JITKILN_ERROR_INVALID_ARGUMENT,
                 "the option '{}' for the host compiler needs a value after it", awaited_);
        }
        for (std::string& word : std::exchange(result_.words, {})) {
            if (const std::string directive = as_directive(word); directive.empty()) {
                result_.words.push_back(std::move(word));
            } else {
                result_.definitions += directive;
            }
        }
        for (const auto& [name, value] : last_) {
            result_.words.push_back(std::string(name) + value);
        }
        result_.include_paths.insert(result_.include_paths.end(), system_paths_.begin(),
                                     system_paths_.end());
        return std::move(result_);
    }

private:
    static std::string spelt_out(const Option& option) {
        const bool is_flag =
            option.name == "-ftz" || option.name == "-fmad" || option.name.starts_with("-prec-");
        if (is_flag && (option.value == "0" || option.value == "1")) {
            return option.value == "1" ? "true" : "false";
        }
        return option.value;
    }

    bool read_preprocessor(const Option& option) {
        if (option.name == "-D") {
            for (const std::string& definition : split_definitions(option.value)) {
                define(definition);
            }
        } else if (option.name == "-U") {
            for (const std::string& name : split_list(option.value, ",")) {
                forget(name);
                result_.words.push_back("-U" + name);
            }
        } else if (option.name == "-I" || option.name == "-isystem") {
            add_paths(option.name == "-I" ? result_.include_paths : system_paths_, option.value);
        } else if (option.name == "-include") {
            for (const std::string& name : split_list(option.value, ",")) {
                result_.pre_includes.push_back(name);
            }
        } else {
            return false;
        }
        return true;
    }

    void translate(const Option& option) {
        if (option.name == "-std") {
            set("-std", "=" + dialect(option.value));
        } else if (option.name == "-Xptxas" || option.name == "-Xcudafe") {
            pass_on(option);
        } else if (option.name == "-Xcompiler") {
            read_host_options("-Xcompiler ", option.value);
        } else if (option.name == "-expt-relaxed-constexpr") {
            define("__CUDACC_RELAXED_CONSTEXPR__");
        } else if (option.name.ends_with("extended-lambda")) {
            define("__CUDACC_EXTENDED_LAMBDA__");
        } else if (option.name == "-Werror" && contains(option.value, "all-warnings")) {
            result_.warnings_are_errors = true;
        } else if (option.name == "-Werror" && contains(option.value, "deprecated-declarations")) {
            result_.words.emplace_back("-diag-error=1215,1444");
        } else if (option.name == "-Wno-deprecated-declarations") {
            result_.words.emplace_back("-diag-suppress=1215,1444");
        } else if (option.name == "-res-usage") {
            result_.words.emplace_back("-Xptxas=-v");
        } else if (option.name == "-ftemplate-depth") {
            set("-Xcudafe=--pending_instantiations", "=" + option.value);
        } else if (option.name == "-default-stream" && option.value == "per-thread") {
            define("CUDA_API_PER_THREAD_DEFAULT_STREAM");
        } else if (option.name == "-optf") {
            fail(JITKILN_ERROR_INVALID_ARGUMENT,
                 "the option '{}' is not supported; pass the options that the file holds",
                 option.typed());
        } else {
            drop(option.typed());
        }
    }

    // NVRTC hands each value on as one word. In --diag_suppress=1,2 the comma parts no options.
    void pass_on(const Option& option) {
        bool follows_item = false;
        for (const std::string& item : split_list(option.value, ", \t")) {
            if (option.name == "-Xcudafe" && follows_item && !item.starts_with('-')) {
                result_.words.back() += (contains(result_.words.back().substr(9), "=") ? "," : "=");
                result_.words.back() += item;
            } else {
                result_.words.push_back(fmt::format("{}={}", option.name, item));
            }
            follows_item = true;
        }
    }

    // The host compiler preprocesses device code for nvcc, so its macros and paths do count.
    void read_host_options(std::string_view carrier, std::string_view list) {
        std::vector<std::string> dropped;
        for (const std::string& item : split_list(list, ", \t")) {
            if (item != "-Wp" && item != "-Xpreprocessor" && !read_host_item(item)) {
                dropped.push_back(item);
            }
        }
        if (!dropped.empty()) {
            drop(std::string(carrier) + join(dropped, ","));
        }
    }

    bool read_host_item(std::string_view item) {
        constexpr std::pair<std::string_view, std::string_view> meanings[] = {
            {"-D", "-D"},
            {"-U", "-U"},
            {"-I", "-I"},
            {"-iquote", "-I"},
            {"-isystem", "-isystem"},
            {"-idirafter", "-isystem"},
            {"-include", "-include"},
            {"-imacros", "-include"}};
        for (const auto& [spelt, meant] : meanings) {
            if (awaited_.empty() && item.starts_with(spelt)) {
                item.remove_prefix(spelt.size());
                awaited_ = meant;
            }
        }
        if (awaited_.empty()) {
            return false;
        }
        return item.empty() ||
               read_preprocessor(
                   {std::exchange(awaited_, {}), OptionUse::translated, std::string(item), {}});
    }

    // For nvcc a comma parts two paths, but it may as well be in the name of a folder.
    static void add_paths(std::vector<std::string>& paths, std::string_view value) {
        paths.emplace_back(unquote(value));
        if (contains(value, ",")) {
            const std::vector<std::string> parts = split_list(value, ",");
            paths.insert(paths.end(), parts.begin(), parts.end());
        }
        std::erase(paths, "");
    }

    void define(const std::string& definition) {
        const std::string name(macro_name(definition));
        forget(name);
        result_.macros.push_back(name);
        result_.words.push_back("-D" + definition);
    }

    // NVRTC refuses a second -D of one macro, and applies each -U after every -D.
    void forget(const std::string& name) {
        std::erase(result_.macros, name);
        std::erase_if(result_.words, [&](std::string_view word) {
            return (word.starts_with("-D") || word.starts_with("-U")) &&
                   macro_name(word.substr(2)) == name;
        });
    }

    void set(std::string_view name, std::string value) { last_[name] = std::move(value); }

    void drop(std::string_view typed, std::string_view why = "it does not affect device code") {
        result_.notes.push_back(fmt::format("ignored the option '{}': {}", typed, why));
    }

    CompileOptions result_;
    std::vector<std::string> system_paths_;
    std::string_view awaited_; // a host option whose value may come in the next -Xcompiler
    std::map<std::string_view, std::string> last_;
};

} // namespace

bool CompileOptions::has(std::string_view word) const {
    return std::find(words.begin(), words.end(), word) != words.end();
}

CompileOptions read_compile_options(const std::vector<std::string>& words, bool exact) {
    const std::vector<Option> options = read_command_line(words, exact);
    if (exact) {
        CompileOptions result;
        for (const Option& option : options) {
            if (!is_nvrtc_build_option(option) && option.name != "-no-cache") {
                result.words.insert(result.words.end(), option.words.begin(), option.words.end());
            }
        }
        return result;
    }
    Translator translator;
    for (const Option& option : options) {
        if (option.name != "-no-cache") {
            translator.read(option);
        }
    }
    return translator.finish();
}

} // namespace kiln
