#include "compile/nvrtc_options.hpp"

#include "base/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace kiln {
namespace {

// The #define line for a definition such as N=4; "" if it has to stay an option. NVRTC's own header
// tests some macros, and a value must not reach into the next line.
std::string as_directive(std::string_view name, std::string_view word) {
    const std::string_view head = word.substr(0, word.find('='));
    if (name.empty() || std::isalpha(static_cast<unsigned char>(name[0])) == 0 ||
        (head != name && head[name.size()] != '(') || name == "NDEBUG" ||
        name.starts_with("CUDA") || name.starts_with("JITKILN") ||
        word.find_first_of("\r\n") != std::string_view::npos || contains(word, "/*") ||
        contains(word, "R\"") || word.ends_with('\\')) {
        return {};
    }
    return fmt::format("#define {} {}\n", head, head == word ? "1" : word.substr(head.size() + 1));
}

} // namespace

NvrtcOptions::NvrtcOptions(const CompileOptions& options)
    : words(options.unknown), include_paths(options.include_paths),
      pre_includes(options.pre_includes) {
    include_paths.insert(include_paths.end(), options.system_paths.begin(),
                         options.system_paths.end());
    for (const auto& [name, definition] : options.macros) {
        if (!definition) {
            words.push_back("-U" + name);
            continue;
        }
        macros.push_back(name);
        if (const std::string directive = as_directive(name, *definition); directive.empty()) {
            words.push_back("-D" + *definition);
        } else {
            definitions += directive;
        }
    }
    for (const auto& [is_wanted, name] :
         {std::pair(options.relaxed_constexpr, "__CUDACC_RELAXED_CONSTEXPR__"),
          std::pair(options.extended_lambda, "__CUDACC_EXTENDED_LAMBDA__")}) {
        if (is_wanted && std::ranges::count(macros, name) == 0) {
            words.push_back(fmt::format("-D{}", name));
        }
    }
    for (const std::string& item : options.ptxas) {
        words.push_back("-Xptxas=" + item);
    }
    for (const std::string& item : options.cudafe) {
        words.push_back("-Xcudafe=" + item);
    }
    if (!options.dialect.empty()) {
        words.push_back("-std=" + options.dialect);
    }
    for (const NamedOption& option : options.others) {
        words.push_back(option.word());
    }
}

bool NvrtcOptions::has(std::string_view word) const {
    return std::find(words.begin(), words.end(), word) != words.end();
}

} // namespace kiln
