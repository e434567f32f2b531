// An `#include MACRO`, whose header only the preprocessor can name.
//
// It is made to ask for a header whose name holds the place of the #include and the value of the
// macro. NVRTC misses that header and says so. It is then supplied, with an ordinary #include of
// that value in it, which is looked up as if it stood in that place. These functions are pure.
#pragma once

#include "compile/messages.hpp"
#include "compile/source_file.hpp"

namespace kiln {

/// To be read before a file that ask_for_computed_includes has changed.
inline constexpr std::string_view computed_include_macros =
    "#define __JITKILN_TEXT(...) #__VA_ARGS__\n"
    "#define __JITKILN_INCLUDE(file, line, ...) "
    "<__jitkiln_include/file/line/__JITKILN_TEXT(__VA_ARGS__)>\n";

/// `number` tells the file from the others.
void ask_for_computed_includes(SourceFile& file, std::size_t number);

struct ComputedInclude {
    std::string asked; // the name by which NVRTC wants it
    std::size_t file = 0;
    std::uint32_t line = 0;
    std::string value; // with its quotes or brackets
};

/// If the error is that NVRTC has missed such a header.
std::optional<ComputedInclude> read_computed_include(const Message& error);

} // namespace kiln
