// Options as people type them for nvcc. These functions are pure.
#pragma once

#include "base/architecture.hpp"
#include "options/command_line.hpp"

#include <map>
#include <optional>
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
    /// Options that would give a wrong result if the compiler meets a certain word.
    std::vector<Refusal> refusals;
};

struct MacroOption {
    std::string name;
    std::optional<std::string> definition; // what follows -D, such as "F(x)=x"; none for -U
    KILN_FIELDS(name, definition)
};

/// An option that NVRTC and nvcc both know.
struct NamedOption {
    std::string name; // the short one, such as "-fmad"
    std::optional<std::string> value;
    KILN_FIELDS(name, value)

    std::string word() const { return value ? name + "=" + *value : name; }
};

/// What a list of options says about one compile, for either front end. Targets and -rdc are left
/// to the request. With exact NVRTC behaviour nothing is translated, and every word is `unknown`.
struct CompileOptions {
    std::vector<MacroOption> macros; // in order, and only the last -D or -U of each name
    std::vector<std::string> include_paths;
    std::vector<std::string> system_paths; // -isystem
    std::vector<std::string> pre_includes;
    std::string dialect;              // such as "c++17"; "" if none was asked for
    std::vector<std::string> ptxas;   // the items of -Xptxas
    std::vector<std::string> cudafe;  // the items of -Xcudafe
    std::vector<NamedOption> others;  // the last of each name, but every -diag-* option
    std::vector<std::string> unknown; // words, for the compiler to take or refuse
    /// The host compiler's options that can change what device code means under nvcc. None of them
    /// loads a plugin, runs a program or names a file.
    std::vector<std::string> host;
    /// One of those changes types, as -funsigned-char does. The rest change macros or what is
    /// legal.
    bool host_changes_types = false;
    bool relaxed_constexpr = false;
    bool extended_lambda = false;
    bool warnings_are_errors = false;
    /// Whether the image will hold the path of the working directory, as with -lineinfo and -G.
    bool records_directory = false;
    std::vector<std::string> notes; // a line for each option that was dropped
    std::vector<Option> typed;      // for messages
    KILN_FIELDS(macros, include_paths, system_paths, pre_includes, dialect, ptxas, cudafe, others,
                unknown, host, host_changes_types, relaxed_constexpr, extended_lambda,
                warnings_are_errors, records_directory, notes, typed)

    /// Whether `others` has an option of that name.
    bool has(std::string_view name) const;
};

/// These take what read_command_line() gives. They throw JITKILN_ERROR_INVALID_ARGUMENT, which
/// names the option.
BuildOptions read_build_options(const std::vector<Option>& options, bool exact);
CompileOptions read_compile_options(const std::vector<Option>& options, bool exact);

struct LinkOptions {
    std::vector<std::string> words; // as nvJitLink spells them, and only the last of repeats
    bool lto = false;
};

/// Refuses the options that would undo what a link promises.
LinkOptions read_link_options(const std::vector<std::string>& words);

} // namespace kiln
