// SPDX-License-Identifier: Apache-2.0

// Page-locked host memory.
#pragma once

#include "device.hpp"

namespace jitkiln {
inline namespace v1_1 {

/// An array on the host that a stream copies to and from while the host goes on. It is freed with
/// this object, and ends with the context that it was made in.
template <class T>
class PinnedBuffer {
    static_assert(detail::is_plain<T>, "the elements must be plain data");

public:
    PinnedBuffer() noexcept = default;

    /// The elements are not initialized.
    explicit PinnedBuffer(std::size_t count) {
        if (count > std::numeric_limits<std::size_t>::max() / sizeof(T)) {
            throw Error(JITKILN_ERROR_LIMIT, "a pinned buffer of " + std::to_string(count) +
                                                 " elements is larger than any memory");
        }
        data_.reset(detail::get<void*>(jitkiln_pinned_allocate, count * sizeof(T)));
        data_.get_deleter() = {count,
                               detail::get<std::uint64_t>(jitkiln_memory_get_stamp,
                                                          reinterpret_cast<std::uint64_t>(data()))};
    }

    std::size_t size() const noexcept { return data_ ? data_.get_deleter().count : 0; }
    T* data() const noexcept { return static_cast<T*>(data_.get()); }
    T* begin() const noexcept { return data(); }
    T* end() const noexcept { return data() + size(); }
    T& operator[](std::size_t index) const noexcept { return data()[index]; }

private:
    struct Free {
        void operator()(void* data) const noexcept {
            if (jitkiln_stamp_check(stamp, nullptr) == JITKILN_OK) {
                jitkiln_pinned_free(data, nullptr);
            }
        }

        std::size_t count;
        std::uint64_t stamp;
    };

    std::unique_ptr<void, Free> data_{nullptr, Free{0, 0}};
};

} // namespace v1_1
} // namespace jitkiln
