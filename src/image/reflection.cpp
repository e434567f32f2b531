#include "image/reflection.hpp"

#include <fmt/core.h>

namespace kiln {

std::optional<std::string> excess_static_shared(const Reflection& reflection) {
    for (const KernelInfo& kernel : reflection.kernels) {
        if (kernel.static_shared_bytes > portable_shared_bytes) {
            return fmt::format("kernel '{}' uses too much shared data ({} bytes, of {})",
                               kernel.name, kernel.static_shared_bytes, portable_shared_bytes);
        }
    }
    return std::nullopt;
}

} // namespace kiln
