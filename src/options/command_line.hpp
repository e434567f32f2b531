// Splits the words of an nvcc or NVRTC command line into options.
#pragma once

#include "base/fields.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kiln {

/// What becomes of an option.
enum class OptionUse {
    unknown,     // goes to NVRTC as it was typed
    nvrtc,       // NVRTC has it too
    translated,  // NVRTC lacks it, or reads it differently
    whole_build, // about targets and linking
    host_only,
    include_path, // not an option at all: its value is one path, whatever it holds
};

/// An error that applies only if the code has a certain word.
struct Refusal {
    std::string word;
    std::string message;
    KILN_FIELDS(word, message)
};

struct Option {
    std::string name; // the short name, such as "-std"; "" if it is unknown
    OptionUse use = OptionUse::unknown;
    std::string value;
    std::vector<std::string> words; // as they were typed
    /// In `-DX=a -O3`, C++ could take `-O3` for a subtraction, but only if the code has that name.
    std::optional<Refusal> second_reading{};
    KILN_FIELDS(name, use, value, words, second_reading)

    std::string typed() const;
};

/// A word may hold several options, but one that can be read in two ways is refused with
/// JITKILN_ERROR_INVALID_ARGUMENT. To tell that of a path, it is looked for in `directory`. With
/// `exact`, a word is neither trimmed nor split.
std::vector<Option> read_command_line(const std::vector<std::string>& words, bool exact = false,
                                      const std::string& directory = ".");

/// For a path that was given apart from the options.
Option include_path_option(const std::string& path);

/// What an option of the host compiler can change in device code under nvcc.
enum class HostEffect { none, macros, types };
HostEffect host_effect(std::string_view word);

/// Whether it is one of NVRTC's own ways to choose a target, relocatable code or LTO. These are
/// jitkiln's to set, even where it translates nothing.
bool is_nvrtc_build_option(const Option& option);

/// The items of a list such as `-v,-O2` or `"-v -O2"`. A backslash keeps a comma.
std::vector<std::string> split_list(std::string_view value, std::string_view separators);

std::string_view unquote(std::string_view text);

} // namespace kiln
