// Checking and reading device code. These functions are pure, need no toolkit, and accept any
// bytes. A fault is JITKILN_ERROR_BAD_IMAGE, with the image's name.
#pragma once

#include "image/reflection.hpp"

#include <optional>

namespace kiln {

/// Tells the format by content. Nothing means none of them, as for CUDA C++.
std::optional<jitkiln_format> detect_format(std::string_view bytes);

/// One piece of code in an image. A fatbin, an object or an archive holds several.
struct Code {
    jitkiln_format format = JITKILN_FORMAT_CUBIN; // a cubin, PTX or LTO-IR
    Architecture architecture;                    // the number is 0 if the code does not tell
    bool is_complete = false;       // loadable as it is: linked, or PTX with nothing unresolved
    std::uint32_t cuda_version = 0; // the oldest CUDA that reads this PTX or LTO-IR; 0 if unknown
    /// On its own and uncompressed. LTO-IR cannot be taken out of a fatbin, so that comes as a
    /// fatbin which holds nothing else.
    Blob bytes;
};

/// Checks the structure and bounds of the image, and lists its code. For a fatbin, an object or an
/// archive that means unpacking all of it; image/units.hpp unpacks only what is asked for.
std::vector<Code> list_code(const Image& image);

/// Whether some object or fatbin in the image has only LTO-IR for `target`, so that a link needs
/// LTO.
bool needs_lto(const Image& image, Architecture target);

/// Reads a cubin or PTX. Parameter types come from mangled names where those tell.
Reflection reflect(const Image& image);

} // namespace kiln
