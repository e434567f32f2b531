// From the bytes of a source to the text that a compiler gets. These functions are pure.
#pragma once

#include "base/blob.hpp"

namespace kiln {

/// Sources are bytes, unless a byte order mark names UTF-16 or UTF-32. The text has no mark, and
/// its line ends are line feeds. Throws JITKILN_ERROR_COMPILE, with `name`.
Blob source_text(const Blob& bytes, std::string_view name);

/// Throws JITKILN_ERROR_COMPILE if there is a NUL, at which NVRTC would silently stop.
void refuse_nul(std::string_view text, std::string_view name);

/// With U+FFFD for each byte that is no part of a character.
std::string valid_utf8(std::string_view bytes);

/// The inside of a C string literal that holds these bytes.
std::string escaped(std::string_view bytes);

/// The directive that gives the next line this number and file.
std::string line_directive(std::size_t line, std::string_view file);

} // namespace kiln
