// Filling device memory with a value of any size, which the driver does only for 1, 2 and 4 bytes.
#pragma once

#include "toolkit/driver.hpp"

namespace kiln {

/// The bytes that `count` values cover. Throws if there can be no such fill.
std::size_t fill_size(cu::Address to, std::string_view value, std::size_t count);

/// The stream's context is current, and fill_size() has given more than 0.
cu::Result start_fill(const Driver& api, cu::Address to, std::string_view value, std::size_t count,
                      cu::Stream stream);

} // namespace kiln
