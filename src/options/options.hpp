// Options as people type them for nvcc. These functions are pure.
#pragma once

#include "base/architecture.hpp"

#include <map>
#include <vector>

namespace kiln {

/// What a list of options says about the build as a whole, and not about one compile.
struct BuildOptions {
    std::vector<Architecture> targets;      // -arch, -code and -gencode; none for -arch=native
    bool relocatable = false;               // -rdc=true, -dc
    bool lto = false;                       // -dlto
    std::vector<std::string> libraries;     // -l, without host libraries such as cudart and m
    std::vector<std::string> library_paths; // -L
    /// What shapes the code that a link generates, as nvJitLink spells it: -lineinfo,
    /// -maxrregcount, -Xptxas and the floating-point options.
    std::vector<std::string> code_options;
    std::vector<std::string> link_options; // -Xnvlink, and what shapes the link's log, such as -w
    std::vector<std::string> lost_in_lto;  // the names of options that LTO-IR does not carry
    /// The virtual architecture that -gencode or -arch gave a target, if it is another, by numbers.
    std::map<std::uint32_t, std::uint32_t> asked_for;
    /// Whether the image will hold the path of the working directory, as with -lineinfo and -G.
    bool records_directory = false;
};

/// Throws JITKILN_ERROR_INVALID_ARGUMENT, which names the option.
BuildOptions read_build_options(const std::vector<std::string>& words, bool exact);

/// What a list of options says about one compile. Targets and -rdc are left to the request.
struct CompileOptions {
    std::vector<std::string> words;         // for NVRTC, with no include paths unless `exact`
    std::vector<std::string> include_paths; // -I, then -isystem
    std::vector<std::string> pre_includes;
    /// Most -D options as #define lines, to be read after NVRTC's own header, which -DT=int breaks.
    std::string definitions;
    std::vector<std::string> macros; // the names that -D defines
    std::vector<std::string> notes;  // a line for each option that was dropped
    bool warnings_are_errors = false;

    bool has(std::string_view word) const;
};

/// Throws JITKILN_ERROR_INVALID_ARGUMENT, which names the option.
CompileOptions read_compile_options(const std::vector<std::string>& words, bool exact);

} // namespace kiln
