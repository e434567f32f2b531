// SPDX-License-Identifier: Apache-2.0

// Devices, streams and memory, for callers with no other CUDA binding.
#pragma once

#include "values.hpp"

#include <limits>

// CUstream and cudaStream_t are both pointers to this.
struct CUstream_st;

namespace jitkiln {
inline namespace v1_1 {

inline constexpr std::int32_t current_device = JITKILN_CURRENT_DEVICE;

struct DeviceInfo {
    std::string name;
    std::string architecture;
    std::uint64_t memory_bytes = 0;
    std::int32_t ordinal = 0;
    std::uint32_t multiprocessors = 0;
    std::uint32_t max_threads_per_block = 0;
    std::uint32_t max_threads_per_multiprocessor = 0;
    std::uint32_t max_shared_bytes_per_block = 0;
    std::uint32_t max_shared_bytes_per_multiprocessor = 0;
};

inline std::uint32_t driver_version() {
    return detail::get<std::uint32_t>(jitkiln_get_driver_version);
}

/// With no GPU this throws an error that says why.
inline std::int32_t device_count() {
    return detail::get<std::int32_t>(jitkiln_device_get_count);
}

inline bool has_device() noexcept {
    std::int32_t count = 0;
    return jitkiln_device_get_count(&count, nullptr) == JITKILN_OK && count > 0;
}

inline DeviceInfo device_info(std::int32_t device = current_device) {
    const auto info = detail::get_info<jitkiln_device_info>(jitkiln_device_get_info, device);
    return {info.name,
            info.architecture,
            info.memory_bytes,
            info.ordinal,
            info.multiprocessors,
            info.max_threads_per_block,
            info.max_threads_per_multiprocessor,
            info.max_shared_bytes_per_block,
            info.max_shared_bytes_per_multiprocessor};
}

/// Makes the device's primary context the calling thread's current one.
inline void set_device(std::int32_t device) {
    detail::call(jitkiln_device_set_current, device);
}

inline void synchronize(std::int32_t device = current_device) {
    detail::call(jitkiln_device_synchronize, device);
}

class Batch;
class Stream;

/// A stream that something else owns: a Stream, a cudaStream_t or a CUstream. The default is the
/// legacy default stream.
class StreamRef {
public:
    constexpr StreamRef(CUstream_st* stream = nullptr) noexcept : raw_(stream) {}
    StreamRef(const Stream& stream) noexcept;

    constexpr CUstream_st* raw() const noexcept { return raw_; }

    /// For a Stream, what tells whether its context still exists; else 0.
    constexpr std::uint64_t stamp() const noexcept { return stamp_; }
    /// As raw(), but throws if the context is gone.
    CUstream_st* checked() const {
        detail::call(jitkiln_stamp_check, stamp_);
        return raw_;
    }

    void synchronize() const { detail::call(jitkiln_stream_synchronize, checked()); }
    void wait(StreamRef other) const {
        detail::call(jitkiln_stream_wait, checked(), other.checked());
    }
    std::int32_t device() const {
        return detail::get<std::int32_t>(jitkiln_stream_get_device, checked());
    }

private:
    CUstream_st* raw_;
    std::uint64_t stamp_ = 0;
};

/// A new stream, destroyed with this object. Once its context is gone, using it throws.
class Stream {
public:
    explicit Stream(std::int32_t device = current_device, std::uint32_t flags = 0)
        : raw_(detail::get<void*>(jitkiln_stream_create, device, flags), Destroy{0}) {
        raw_.get_deleter().stamp = detail::get<std::uint64_t>(jitkiln_stream_get_stamp, raw());
    }

    CUstream_st* raw() const noexcept { return static_cast<CUstream_st*>(raw_.get()); }

    void synchronize() const { StreamRef(*this).synchronize(); }
    void wait(StreamRef other) const { StreamRef(*this).wait(other); }
    std::int32_t device() const { return StreamRef(*this).device(); }

private:
    friend class StreamRef;

    struct Destroy {
        void operator()(void* stream) const noexcept {
            if (jitkiln_stamp_check(stamp, nullptr) == JITKILN_OK) {
                jitkiln_stream_destroy(stream, nullptr);
            }
        }

        std::uint64_t stamp;
    };

    std::unique_ptr<void, Destroy> raw_;
};

inline StreamRef::StreamRef(const Stream& stream) noexcept
    : raw_(stream.raw()), stamp_(stream.raw_ ? stream.raw_.get_deleter().stamp : 0) {}

/// An array in device memory, freed with this object. It passes to a kernel as a T*. Offsets and
/// counts are in elements, and are checked. A call without them covers all of the buffer. Once its
/// context is gone, using it throws.
template <class T>
class Buffer {
    static_assert(detail::is_plain<T>, "the elements must be plain data");

public:
    Buffer() noexcept = default;

    /// The elements are not initialized.
    explicit Buffer(std::size_t count, std::int32_t device = current_device) : Buffer() {
        size_ = count;
        if (count > std::numeric_limits<std::size_t>::max() / sizeof(T)) {
            throw Error(JITKILN_ERROR_LIMIT, "a buffer of " + std::to_string(count) +
                                                 " elements is larger than any memory");
        }
        address_ = detail::get<std::uint64_t>(jitkiln_memory_allocate, device, size_bytes());
        stamp_ = detail::get<std::uint64_t>(jitkiln_memory_get_stamp, address_);
    }
    explicit Buffer(const std::vector<T>& values, std::int32_t device = current_device)
        : Buffer(values.size(), device) {
        write(values);
    }
    Buffer(Buffer&& other) noexcept
        : address_(std::exchange(other.address_, 0)), size_(std::exchange(other.size_, 0)),
          stamp_(std::exchange(other.stamp_, 0)) {}
    Buffer& operator=(Buffer&& other) noexcept {
        Buffer taken(std::move(other));
        std::swap(address_, taken.address_);
        std::swap(size_, taken.size_);
        std::swap(stamp_, taken.stamp_);
        return *this;
    }
    ~Buffer() {
        if (jitkiln_stamp_check(stamp_, nullptr) == JITKILN_OK) {
            jitkiln_memory_free(address_, nullptr);
        }
    }

    std::size_t size() const noexcept { return size_; }
    std::size_t size_bytes() const noexcept { return size_ * sizeof(T); }
    Address address() const noexcept { return Address(address_); }
    /// What tells whether its context still exists.
    std::uint64_t stamp() const noexcept { return stamp_; }

    /// A device pointer, which the host must not follow.
    T* data() const noexcept { return reinterpret_cast<T*>(address_); }

    void write(const std::vector<T>& values) { write(0, values.data(), all(values.size())); }
    void write(std::size_t offset, const T* from, std::size_t count) {
        detail::call(jitkiln_memory_write, at(offset, count), from, count * sizeof(T));
    }
    void write_async(std::size_t offset, const T* from, std::size_t count, StreamRef stream) {
        detail::call(jitkiln_memory_write_async, at(offset, count), from, count * sizeof(T),
                     stream.checked());
    }

    std::vector<T> read() const {
        std::vector<T> values(size_);
        read(0, values.data(), size_);
        return values;
    }
    void read(std::size_t offset, T* to, std::size_t count) const {
        detail::call(jitkiln_memory_read, at(offset, count), to, count * sizeof(T));
    }
    void read_async(std::size_t offset, T* to, std::size_t count, StreamRef stream) const {
        detail::call(jitkiln_memory_read_async, at(offset, count), to, count * sizeof(T),
                     stream.checked());
    }

    void copy_from(const Buffer& from) {
        detail::call(jitkiln_memory_copy, at(0, 0), from.at(0, 0), all(from.size_) * sizeof(T));
    }
    void copy_from_async(const Buffer& from, StreamRef stream) {
        detail::call(jitkiln_memory_copy_async, at(0, 0), from.at(0, 0),
                     all(from.size_) * sizeof(T), stream.checked());
    }

    void fill(const T& value) {
        detail::call(jitkiln_memory_fill, at(0, 0), std::addressof(value), sizeof(T), size_);
    }
    void fill_async(const T& value, StreamRef stream) {
        detail::call(jitkiln_memory_fill_async, at(0, 0), std::addressof(value), sizeof(T), size_,
                     stream.checked());
    }

private:
    friend class Batch;

    std::size_t all(std::size_t count) const {
        if (count != size_) {
            throw Error(JITKILN_ERROR_INVALID_ARGUMENT, "a buffer of " + std::to_string(size_) +
                                                            " elements cannot be filled from " +
                                                            std::to_string(count));
        }
        return count;
    }
    std::uint64_t at(std::size_t offset, std::size_t count) const {
        if (offset > size_ || count > size_ - offset) {
            throw Error(JITKILN_ERROR_INVALID_ARGUMENT,
                        std::to_string(count) + " elements at offset " + std::to_string(offset) +
                            " do not fit in a buffer of " + std::to_string(size_));
        }
        detail::call(jitkiln_stamp_check, stamp_);
        return address_ + offset * sizeof(T);
    }

    std::uint64_t address_ = 0;
    std::size_t size_ = 0;
    std::uint64_t stamp_ = 0;
};

template <class T>
struct Argument<Buffer<T>> {
    static T* convert(const Buffer<T>& buffer) noexcept { return buffer.data(); }
};

} // namespace v1_1
} // namespace jitkiln
