// Source text as people save it. These functions are pure.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace kiln {

/// The text as NVRTC needs it: UTF-16 and UTF-32 become UTF-8, a byte order mark goes, and each
/// line ends in LF, so line numbers stay true. Latin-1 bytes stay, since string literals keep them
/// under nvcc. Nothing means that `bytes` will do as they are, which is quick to learn. An embedded
/// NUL throws JITKILN_ERROR_COMPILE, with `name` and the line.
std::optional<std::string> clean_text(std::string_view bytes, std::string_view name);

/// Throws JITKILN_ERROR_COMPILE if `text` holds a NUL, at which NVRTC would silently stop.
void refuse_nul(std::string_view text, std::string_view name);

/// For logs, which quote source lines: bytes that are not UTF-8 are read as Latin-1.
std::string valid_utf8(std::string_view bytes);

/// Writes each UTF-8 character beyond ASCII as a universal character name.
std::string with_escapes(std::string_view text);

} // namespace kiln
