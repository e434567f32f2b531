// Parsed options as NVRTC takes them. This is pure.
#pragma once

#include "options/options.hpp"

namespace kiln {

struct NvrtcOptions {
    explicit NvrtcOptions(const CompileOptions& options);

    bool has(std::string_view word) const;

    std::vector<std::string> words;         // with no include paths, unless they are exact
    std::vector<std::string> include_paths; // -I, then -isystem
    std::vector<std::string> pre_includes;
    /// Most -D options as #define lines, to be read after NVRTC's own header, which -DT=int breaks.
    std::string definitions;
    std::vector<std::string> macros; // the names that -D defines
};

} // namespace kiln
