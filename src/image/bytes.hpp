// Bounds-checked access to the bytes of an image.
#pragma once

#include "base/error.hpp"

#include <cstring>

namespace kiln {

/// A part of the image called `name`. It owns neither the name nor the bytes.
class Bytes {
public:
    Bytes() = default;
    Bytes(std::string_view name, std::string_view data) : name_(name), data_(data) {}

    std::string_view name() const { return name_; }
    std::string_view view() const { return data_; }
    std::size_t size() const { return data_.size(); }

    /// `what` names the part for the error that says it lies out of bounds.
    Bytes part(std::uint64_t offset, std::uint64_t size, std::string_view what) const {
        if (offset > data_.size() || size > data_.size() - offset) {
            fail(JITKILN_ERROR_BAD_IMAGE,
                 "'{}' is truncated or damaged: {} takes {} bytes at offset {}, of {} that are "
                 "there",
                 name_, what, size, offset, data_.size());
        }
        return {name_, data_.substr(offset, size)};
    }

    template <class T>
    T read(std::uint64_t offset, std::string_view what = "a field") const {
        T value;
        std::memcpy(&value, part(offset, sizeof value, what).data_.data(), sizeof value);
        return value;
    }

    [[noreturn]] void damaged(std::string_view how) const {
        fail(JITKILN_ERROR_BAD_IMAGE, "'{}' is truncated or damaged: {}", name_, how);
    }

private:
    std::string_view name_;
    std::string_view data_;
};

} // namespace kiln
