// The options that a user gives the link, written for nvJitLink or for nvlink.
#include "base/error.hpp"
#include "options/code_options.hpp"
#include "options/options.hpp"

#include <algorithm>
#include <set>

namespace kiln {
namespace {

std::string as_for_nvjitlink(const std::string& option) {
    constexpr std::pair<std::string_view, std::string_view> spellings[] = {
        {"-v", "-verbose"},
        {"--verbose", "-verbose"},
        {"--debug", "-g"},
        {"--maxrregcount", "-maxrregcount"},
        {"--disable-warnings", "-w"},
        {"--warning-as-error", "-Werror"},
        {"--suppress-arch-warning", "-suppress-arch-warning"},
        {"--suppress-stack-size-warning", "-suppress-stack-size-warning"}};
    const std::string_view name = code_option_name(option);
    for (const auto& [nvlinks, ours] : spellings) {
        if (name == nvlinks) {
            return std::string(ours) + option.substr(name.size());
        }
    }
    return option;
}

} // namespace

LinkOptions read_link_options(const std::vector<std::string>& words) {
    std::vector<std::string> kept;
    std::set<std::string> names;
    std::for_each(words.rbegin(), words.rend(), [&](const std::string& given) {
        std::string option = as_for_nvjitlink(given);
        if (option.starts_with("-X") || names.emplace(code_option_name(option)).second) {
            kept.push_back(std::move(option));
        }
    });
    LinkOptions result{{kept.rbegin(), kept.rend()}};
    result.lto = std::erase(result.words, "-lto") + std::erase(result.words, "-dlto") > 0;
    for (const std::string& option : result.words) {
        const std::string_view name = std::string_view(option).substr(0, option.find('='));
        if (name == "-arch" || name == "-ptx" || name == "-r") {
            fail(JITKILN_ERROR_INVALID_ARGUMENT,
                 "the link option '{}' is not taken: the program's targets and output decide that",
                 option);
        }
        if (name == "-kernels-used" || name == "-variables-used" ||
            name == "-optimize-unused-variables") {
            fail(JITKILN_ERROR_INVALID_ARGUMENT,
                 "the link option '{}' is not taken: with it nvJitLink replaces variables that the "
                 "host writes by their initial values",
                 option);
        }
    }
    return result;
}

} // namespace kiln
