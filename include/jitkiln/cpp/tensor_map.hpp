// SPDX-License-Identifier: Apache-2.0

// A CUtensorMap for a buffer.
#pragma once

#include "device.hpp"

namespace jitkiln {
inline namespace v1_1 {

/// Passes to a kernel as a `const __grid_constant__ CUtensorMap`. The buffer holds a row-major
/// array of that `shape`, and must outlive the launches.
class TensorMap {
public:
    template <class T>
    TensorMap(const Buffer<T>& buffer, const std::vector<std::int64_t>& shape,
              const std::vector<std::uint32_t>& box, std::uint32_t swizzle_bytes = 0) {
        std::size_t left = buffer.size();
        for (const std::int64_t extent : shape) {
            left = extent > 0 ? left / static_cast<std::size_t>(extent) : left;
        }
        if (left == 0 || box.size() != shape.size()) {
            detail::refuse("the shape of a tensor map must fit in its buffer, and its box must "
                           "have as many dimensions");
        }
        detail::call(jitkiln_stamp_check, buffer.stamp());
        jitkiln_value array{};
        array.struct_size = sizeof array;
        array.kind = JITKILN_VALUE_ARRAY;
        array.element = detail::element_of<T, 0>();
        array.rank = static_cast<std::uint32_t>(shape.size());
        array.address = buffer.address().value;
        array.shape = shape.data();
        jitkiln_tensor_map_config config{};
        config.struct_size = sizeof config;
        config.box = box.data();
        config.swizzle_bytes = swizzle_bytes;
        detail::call(jitkiln_tensor_map_encode, &array, &config, bytes_.data());
    }

    const void* data() const noexcept { return bytes_.data(); }

private:
    std::array<unsigned char, JITKILN_TENSOR_MAP_BYTES> bytes_{};
};

} // namespace v1_1
} // namespace jitkiln
