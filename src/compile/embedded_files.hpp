#pragma once

#include <algorithm>
#include <span>
#include <string_view>

namespace kiln {

struct EmbeddedFile {
    std::string_view name;
    std::string_view bytes;
};

/// What the build puts into the library: the files of src/compile/headers by their names there, the
/// table of the host's macros, and the library that is preloaded into the host's preprocessor.
std::span<const EmbeddedFile> embedded_files();

/// The file must be one of them.
inline std::string_view embedded_file(std::string_view name) {
    return std::ranges::find(embedded_files(), name, &EmbeddedFile::name)->bytes;
}

} // namespace kiln
