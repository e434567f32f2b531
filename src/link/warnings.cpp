#include "link/warnings.hpp"

#include "base/text.hpp"
#include "link/linker.hpp"

#include <algorithm>

namespace kiln {
namespace {

constexpr std::string_view no_stack_warning = "-suppress-stack-size-warning";

} // namespace

bool is_about_warnings(std::string_view option) {
    return option == "-w" || option == "-Werror" || option == no_stack_warning ||
           option == "-suppress-arch-warning";
}

std::string apply_warning_options(const LinkRequest& request, std::string_view log) {
    const auto has = [&](std::string_view option) {
        return std::ranges::count(request.options, option) != 0;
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
