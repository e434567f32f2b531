#pragma once

#include <span>
#include <string_view>

namespace kiln {

struct EmbeddedHeader {
    std::string_view name;
    std::string_view text;
};

/// The files of src/compile/headers, which the build puts into the library.
std::span<const EmbeddedHeader> embedded_headers();

} // namespace kiln
