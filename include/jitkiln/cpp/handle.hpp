// SPDX-License-Identifier: Apache-2.0

// What all handles have in common, and how text is handed to the C API.
#pragma once

#include "error.hpp"

#include <utility>

namespace jitkiln {
inline namespace v1_1 {

/// A parameter that takes a `const char*`, a std::string or a std::filesystem::path without
/// copying it.
class CString {
public:
    CString(const char* text) noexcept : text_(text) {}
    CString(const std::string& text) : text_(text.c_str()) {
        if (text.find('\0') != std::string::npos) {
            detail::refuse("a name, path or option has a NUL character in it");
        }
    }
    template <class Path, class = decltype(std::declval<const Path&>().native().c_str())>
    CString(const Path& path) : CString(path.native()) {}

    const char* c_str() const noexcept { return text_; }

private:
    const char* text_;
};

namespace detail {

inline std::vector<const char*> c_strings(const std::vector<std::string>& texts) {
    return collect(texts.size(), [&](std::size_t i) { return CString(texts[i]).c_str(); });
}

/// Selects the constructor that leaves a handle empty.
struct Empty {};

/// One reference to an object of the C API. Using an empty one throws.
template <class Self, class Raw, Raw* (*Retain)(Raw*), void (*Release)(Raw*)>
class Handle {
public:
    Handle() noexcept = default;
    explicit Handle(Empty /*tag*/) noexcept {}
    Handle(const Handle& other) noexcept : raw_(Retain(other.raw_)) {}
    Handle(Handle&& other) noexcept : raw_(other.detach()) {}
    Handle& operator=(const Handle& other) noexcept {
        if (this != &other) {
            Release(std::exchange(raw_, Retain(other.raw_)));
        }
        return *this;
    }
    Handle& operator=(Handle&& other) noexcept {
        Release(std::exchange(raw_, other.detach()));
        return *this;
    }
    ~Handle() { Release(raw_); }

    /// Takes over the caller's reference.
    static Self adopt(Raw* raw) noexcept {
        Self self{Empty{}};
        static_cast<Handle&>(self).raw_ = raw;
        return self;
    }

    /// Adds a reference, and leaves the caller's alone.
    static Self retain(Raw* raw) noexcept { return adopt(Retain(raw)); }

    /// For calls of the C API. The reference stays with this handle.
    Raw* raw() const noexcept { return raw_; }

    /// Hands the reference to the caller, and leaves this handle empty.
    [[nodiscard]] Raw* detach() noexcept { return std::exchange(raw_, nullptr); }

    explicit operator bool() const noexcept { return raw_ != nullptr; }

private:
    Raw* raw_ = nullptr;
};

/// As `get`, for a function that returns a new reference.
template <class Object, class Function, class... Args>
Object make(Function function, Args... args) {
    return Object::adopt(detail::get<decltype(std::declval<Object>().raw())>(function, args...));
}

} // namespace detail
} // namespace v1_1
} // namespace jitkiln
