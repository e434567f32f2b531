#include "link/link_options.hpp"

#include "base/text.hpp"
#include "link/linker.hpp"

#include <algorithm>
#include <set>

namespace kiln {
namespace {

constexpr std::string_view no_stack_warning = "-suppress-stack-size-warning";

std::string as_for_nvjitlink(const std::string& option) {
    constexpr std::pair<std::string_view, std::string_view> spellings[] = {
        {"-v", "-verbose"},
        {"--verbose", "-verbose"},
        {"--debug", "-g"},
        {"--maxrregcount", "-maxrregcount"},
        {"--disable-warnings", "-w"},
        {"--warning-as-error", "-Werror"},
        {"--suppress-arch-warning", "-suppress-arch-warning"},
        {"--suppress-stack-size-warning", no_stack_warning}};
    const std::string_view name = code_option_name(option);
    for (const auto& [nvlinks, ours] : spellings) {
        if (name == nvlinks) {
            return std::string(ours) + option.substr(name.size());
        }
    }
    return option;
}

} // namespace

LinkRequest with_checked_options(LinkRequest request) {
    std::vector<std::string> kept;
    std::set<std::string> names;
    std::for_each(request.options.rbegin(), request.options.rend(), [&](const std::string& given) {
        std::string option = as_for_nvjitlink(given);
        if (option.starts_with("-X") || names.emplace(code_option_name(option)).second) {
            kept.push_back(std::move(option));
        }
    });
    request.options.assign(kept.rbegin(), kept.rend());
    request.lto |= std::erase(request.options, "-lto") + std::erase(request.options, "-dlto") > 0;
    for (const std::string& option : request.options) {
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
    return request;
}

bool is_about_warnings(std::string_view option) {
    return option == "-w" || option == "-Werror" || option == no_stack_warning ||
           option == "-suppress-arch-warning";
}

std::string apply_warning_options(const LinkRequest& request, std::string_view log) {
    const auto has = [&](std::string_view option) {
        return std::count(request.options.begin(), request.options.end(), option) != 0;
    };
    std::string kept;
    for (const std::string_view line : split(log, '\n')) {
        const bool is_hidden =
            has("-w") || (has(no_stack_warning) && contains(line, "Stack size for entry"));
        if (!line.empty() && (!is_hidden || read_linker_log(line).empty())) {
            kept.append(line) += '\n';
        }
    }
    if (std::vector<Diagnostic> warnings = read_linker_log(kept);
        has("-Werror") && !warnings.empty()) {
        Error error(JITKILN_ERROR_LINK,
                    fmt::format("cannot link {}: {}; -Werror makes each warning an error",
                                quoted_names(request.inputs), warnings.front().text));
        for (Diagnostic& warning : warnings) {
            warning.severity = JITKILN_SEVERITY_ERROR;
        }
        error.log = std::move(kept);
        error.diagnostics = std::move(warnings);
        throw error;
    }
    return kept;
}

} // namespace kiln
