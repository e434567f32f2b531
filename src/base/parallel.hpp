#pragma once

#include <cstddef>
#include <functional>

namespace kiln {

/// Runs body(0) to body(count - 1) on at most `width` threads, of which the caller is one. After a
/// failure no more are begun, and the one with the lowest index is thrown.
void parallel_for(std::size_t count, std::size_t width,
                  const std::function<void(std::size_t)>& body);

} // namespace kiln
