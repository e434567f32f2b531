// Filling in a target's tables from its images.
#pragma once

#include "binary/binary.hpp"
#include "image/image.hpp"

namespace kiln {

/// Whether the image shows its kernels and variables, as a cubin and PTX do.
inline bool is_readable(const Image& image) {
    return image.format == JITKILN_FORMAT_CUBIN || image.format == JITKILN_FORMAT_PTX;
}

/// One for each image, and an empty one for those that are not readable.
std::vector<Reflection> reflect_images(const std::vector<Image>& images);

/// Sets the target's reflection, typed by its signatures, and the constants that JITKILN_SPEC
/// declares. `reflections` are those of its images. Throws if declarations conflict.
void describe(Target& target, std::vector<Reflection> reflections);

/// Sets what a loadable target needs of a driver and a device. With an input for sm_100a, a link
/// for sm_100f gives code that runs only on sm_100a, and the target must say so.
void describe_code(Target& target, const Code& code);

/// Whether a value of that type can have `size` bytes.
bool is_consistent(const ValueType& type, std::uint32_t size);

/// Adds a warning of jitkiln's own to the target's log and diagnostics.
void warn(Target& target, Log& log, const std::string& text);

} // namespace kiln
