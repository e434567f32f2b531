// Binaries from code that is ready to load. This needs no toolkit.
#pragma once

#include "binary/binary.hpp"

namespace kiln {

/// A bundle, or a complete cubin, fatbin or PTX. Throws JITKILN_ERROR_BAD_IMAGE.
BinaryPtr open_binary(std::shared_ptr<Compiler> compiler, const std::string& name, Blob bytes);

/// A target for each piece of complete code in a cubin, fatbin or PTX; none for other images.
std::vector<Target> complete_targets(const Image& image);

} // namespace kiln
