#include "options/code_options.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace kiln {
namespace {

// What nvJitLink does unless it is told otherwise.
constexpr std::string_view usual_arithmetic[] = {"-ftz=0", "-prec-div=1", "-prec-sqrt=1", "-fma=1"};

constexpr std::string_view register_limit = "-maxrregcount";

// "" if the option is not about arithmetic.
std::string_view usual_form(std::string_view option) {
    for (const std::string_view usual : usual_arithmetic) {
        if (code_option_name(usual) == code_option_name(option)) {
            return usual;
        }
    }
    return {};
}

bool has_option_named(const CodeOptions& options, std::string_view name) {
    return std::ranges::any_of(
        options, [&](const std::string& option) { return code_option_name(option) == name; });
}

bool bears_on(std::string_view option, const Generated& unit) {
    const std::string_view name = code_option_name(option);
    return unit.is_lto_ir ||
           !(name == "-ftz" || name.starts_with("-prec-") || name == "-jump-table-density");
}

struct Wish {
    std::string_view option;
    std::string_view unit; // the first that has it
};

// Each option once, in the order in which they come.
std::vector<Wish> list_wishes(const std::vector<Generated>& units) {
    std::vector<Wish> wishes;
    std::set<std::string_view> seen;
    for (const Generated& unit : units) {
        for (const std::string& option : *unit.options) {
            if (bears_on(option, unit) && option != usual_form(option) &&
                seen.insert(option).second) {
                wishes.push_back({option, unit.name});
            }
        }
    }
    return wishes;
}

bool is_asked_by_all(std::string_view option, const std::vector<Generated>& units) {
    return std::ranges::all_of(units, [&](const Generated& unit) {
        return !bears_on(option, unit) ||
               std::count(unit.options->begin(), unit.options->end(), option) != 0;
    });
}

// What one unit forbids, the link must not do to it, and the others are right without it too.
bool is_strictest(std::string_view option, const std::vector<Wish>& wishes) {
    if (code_option_name(option) != register_limit) {
        return option == "-fma=0" || option == "-lineinfo";
    }
    return std::ranges::none_of(wishes, [&](const Wish& other) {
        return code_option_name(other.option) == register_limit &&
               std::pair(other.option.size(), other.option) < std::pair(option.size(), option);
    });
}

// The values of options for ptxas may repeat, so the first unit's list is kept as it stands.
CodeOptions common_ptxas_options(const std::vector<Generated>& units) {
    CodeOptions options = units.empty() ? CodeOptions() : *units.front().options;
    std::erase_if(options, [&](const std::string& option) {
        return !option.starts_with("-X") || !is_asked_by_all(option, units);
    });
    return options;
}

} // namespace

std::string_view code_option_name(std::string_view option) {
    if (option.starts_with("-X")) {
        return option;
    }
    return option.substr(0, option.size() == 3 && option.starts_with("-O") ? 2 : option.find('='));
}

// LTO-IR has the like of "-maxreg 40 -prec_div=1 -fmad=0", and PTX "--fmad false -maxrregcount=40".
CodeOptions read_entry_options(std::string_view text) {
    constexpr std::pair<std::string_view, std::string_view> names[] = {
        {"ftz", "-ftz"},  {"prec_div", "-prec-div"},  {"prec_sqrt", "-prec-sqrt"},
        {"fmad", "-fma"}, {"maxreg", register_limit}, {"maxrregcount", register_limit}};
    std::string spaced(text);
    std::ranges::replace(spaced, '=', ' ');
    std::vector<std::string_view> words = split(spaced, ' ');
    std::erase(words, "");
    std::map<std::string_view, std::string_view> values;
    for (std::size_t i = 0; i + 1 < words.size(); ++i) {
        const std::string_view word = words[i].substr(words[i].starts_with("--") ? 2 : 1);
        const std::string_view next = words[i + 1];
        const std::string_view value = next == "true" ? "1" : next == "false" ? "0" : next;
        for (const auto& [spelt, name] : names) {
            if (word == spelt && value.find_first_not_of("0123456789") == std::string_view::npos) {
                values[name] = value;
            }
        }
    }
    CodeOptions options;
    for (const auto& [name, value] : values) {
        options.push_back(fmt::format("{}={}", name, value));
    }
    return options;
}

bool forbids_fusing(const CodeOptions& options) {
    return std::ranges::any_of(options, [](std::string_view option) {
        return option == "-fma=0" || option == "-fma=false" || option == "-Xptxas=-fmad=false" ||
               option == "-Xptxas=--fmad=false";
    });
}

CodeOptions with_program_options(CodeOptions own, const CodeOptions& program) {
    CodeOptions options = program;
    std::erase_if(options, [&](const std::string& option) {
        return !usual_form(option).empty() || has_option_named(own, code_option_name(option));
    });
    std::move(own.begin(), own.end(), std::back_inserter(options));
    return options;
}

SettledOptions settle_options(const std::vector<Generated>& units, const CodeOptions& given) {
    SettledOptions settled{common_ptxas_options(units), {}};
    const std::vector<Wish> wishes = list_wishes(units);
    for (const auto& [option, unit] : wishes) {
        if (has_option_named(given, code_option_name(option))) {
            continue;
        }
        const bool is_common = is_asked_by_all(option, units);
        const bool is_kept = is_common || is_strictest(option, wishes);
        // An input's own value must not stand in for one that is left out.
        if (const std::string_view word = is_kept ? option : usual_form(option);
            !word.empty() && !word.starts_with("-X")) {
            settled.options.emplace_back(word);
        }
        if (!is_common && option != "-lineinfo") {
            settled.warnings.push_back(fmt::format(
                "the link generates code with one set of options, and only some inputs, "
                "such as '{}', ask for {}; it applies to {} of them",
                unit, option, is_kept ? "all" : "none"));
        }
    }
    return settled;
}

} // namespace kiln
