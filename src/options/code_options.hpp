// The options for generating code, as nvJitLink spells them. Each input has its own, and a link
// takes one set for all. These functions are pure.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kiln {

using CodeOptions = std::vector<std::string>;

/// "-ftz" for "-ftz=1". Of options with one name, nvJitLink takes only one. Those that it hands on,
/// such as -Xptxas=-v, are their own name.
std::string_view code_option_name(std::string_view option);

/// Those of the options of a fatbin's entry that matter here.
CodeOptions read_entry_options(std::string_view text);

/// Whether they say -fmad=false.
bool forbids_fusing(const CodeOptions& options);

/// For an input that was compiled elsewhere. Its arithmetic stays as it was asked for, and in other
/// matters it follows the program unless it has a say.
CodeOptions with_program_options(CodeOptions own, const CodeOptions& program);

/// A unit for which the link generates code.
struct Generated {
    std::string_view name;
    const CodeOptions* options;
    bool is_lto_ir; // PTX has its divisions, roots and flushes to zero spelt out
};

struct SettledOptions {
    CodeOptions options;
    std::vector<std::string> warnings;
};

/// The options that all units have, so that one's --use_fast_math does not reach the others, and
/// the strictest of the rest. What `given` names is left to that.
SettledOptions settle_options(const std::vector<Generated>& units, const CodeOptions& given);

} // namespace kiln
