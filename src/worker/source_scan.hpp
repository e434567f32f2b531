// What can be told from source text without running the preprocessor. These functions are pure.
#pragma once

#include "compile/nvrtc_run.hpp"

#include <optional>

namespace kiln {

/// "__DATE__", "__TIME__" or "__TIMESTAMP__", if the text has one outside comments and literals.
std::optional<std::string> find_clock_macro(std::string_view text);

/// Why the output depends on more than the input and the headers, as the end of a sentence such as
/// "it uses __TIME__"; "" if it does not.
std::string find_impurity(const NvrtcInput& input);

/// Whether the options make NVRTC read or write precompiled headers.
bool has_pch_option(const std::vector<std::string>& options);

/// The first include or __has_include that memory may not serve, also in a branch that is not
/// taken. Nothing means that NVRTC will look for no header on disk.
std::optional<std::string> find_disk_include(const NvrtcInput& input);

struct LeadingInclude {
    std::string name; // "" if a macro gives it
    /// The offset of the first line after it that is outside every #if.
    std::size_t end = 0;
};

/// The includes among the directives that come before any code.
std::vector<LeadingInclude> find_leading_includes(std::string_view text);

} // namespace kiln
