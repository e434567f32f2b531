// Splits the words of an nvcc or NVRTC command line into options. This is pure.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kiln {

/// What becomes of an option.
enum class OptionUse {
    unknown,     // goes to NVRTC as it was typed
    nvrtc,       // NVRTC has it too, and the last one wins
    nvrtc_list,  // NVRTC has it too, and all of them count
    translated,  // NVRTC lacks it, or reads it differently
    whole_build, // about targets and linking
    host_only,
};

struct Option {
    std::string_view name; // the short name, such as "-std"; "" if it is unknown
    OptionUse use = OptionUse::unknown;
    std::string value;
    std::vector<std::string> words; // as they were typed

    std::string typed() const;
};

/// With `exact`, a word is neither trimmed nor split. Throws JITKILN_ERROR_INVALID_ARGUMENT.
std::vector<Option> read_command_line(const std::vector<std::string>& words, bool exact);

/// Whether it is one of NVRTC's own ways to choose a target, relocatable code or LTO. These are
/// jitkiln's to set, even where it translates nothing.
bool is_nvrtc_build_option(const Option& option);

/// The items of a list such as `-v,-O2` or `"-v -O2"`. A backslash keeps a comma.
std::vector<std::string> split_list(std::string_view value, std::string_view separators);

std::string_view unquote(std::string_view text);

} // namespace kiln
