// SPDX-License-Identifier: Apache-2.0

// How C++ values become kernel arguments and specialization values.
#pragma once

#include "records.hpp"

#include <algorithm>
#include <array>
#include <type_traits>

namespace jitkiln {
inline namespace v1_1 {

/// A value of which only the size is checked, as in `launch(config, AsBytes(value))`.
template <class T>
struct AsBytes {
    constexpr explicit AsBytes(const T& bytes) : value(bytes) {}

    T value;
};

/// Specialize this to pass a type of your own as something else, such as a tensor as its pointer.
template <class T>
struct Argument {
    static const T& convert(const T& value) noexcept { return value; }
};

// The bytes of a nullptr_t need not be zero.
template <>
struct Argument<std::nullptr_t> {
    static void* convert(std::nullptr_t) noexcept { return nullptr; }
};

namespace detail {

// Not is_trivially_copyable, which __half2 fails although nvcc passes it as bytes.
template <class T>
inline constexpr bool is_plain = std::is_trivially_destructible_v<T> && !std::is_polymorphic_v<T>;

template <class T>
struct Elements {
    using Type = std::remove_all_extents_t<T>;
};
template <class T, std::size_t Count>
struct Elements<std::array<T, Count>> : Elements<T> {};

template <class T>
inline constexpr bool is_bytes = false;
template <class T>
inline constexpr bool is_bytes<AsBytes<T>> = true;

template <class T>
constexpr jitkiln_type unchecked_type() {
    if constexpr (std::is_pointer_v<T>) {
        return JITKILN_TYPE_POINTER_TO(scalar_of<std::remove_cv_t<std::remove_pointer_t<T>>>());
    } else if constexpr (std::is_same_v<T, Address>) {
        return JITKILN_TYPE_POINTER;
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
        return JITKILN_TYPE(JITKILN_KIND_INTEGER, sizeof(T), JITKILN_SCALAR_NONE);
    } else if constexpr (std::is_class_v<T> && scalar_of<T>() != JITKILN_SCALAR_NONE) {
        return JITKILN_TYPE(JITKILN_KIND_FLOAT, sizeof(T), scalar_of<T>());
    } else if constexpr (!is_bytes<T> &&
                         (std::is_class_v<T> || std::is_union_v<T> || std::is_array_v<T>)) {
        return JITKILN_TYPE(JITKILN_KIND_STRUCT, sizeof(T),
                            scalar_of<std::remove_cv_t<typename Elements<T>::Type>>());
    } else if constexpr (std::is_floating_point_v<T> || (!is_bytes<T> && sizeof(T) == 2)) {
        // _Float16 and __bf16 are the built-in types of two bytes that no trait knows.
        return JITKILN_TYPE(JITKILN_KIND_FLOAT, sizeof(T), JITKILN_SCALAR_NONE);
    } else {
        return JITKILN_TYPE_BYTES(sizeof(T));
    }
}

template <class T>
constexpr bool check_plain() {
    static_assert(is_plain<T>, "this type owns host memory or has virtual functions, so its bytes "
                               "mean nothing on the device; copy its data to a jitkiln::Buffer");
    static_assert(!std::is_same_v<T, long double>, "device code has no long double");
    return true;
}

template <class T>
constexpr jitkiln_type checked_type() {
    static_assert(check_plain<T>());
    static_assert(sizeof(T) < (1U << 24U), "a value must be smaller than 16 MiB");
    return unchecked_type<T>();
}

/// Whether T is, or points to, a struct that its checked_type() tells only the size of.
template <class T>
constexpr bool needs_record() {
    if constexpr (std::is_pointer_v<T>) {
        return is_record<std::remove_cv_t<std::remove_pointer_t<T>>>();
    } else {
        return !is_bytes<T> && is_record<T>() &&
               unchecked_type<T>() == JITKILN_TYPE_STRUCT(sizeof(T));
    }
}

/// The checked_type(), with the members of a struct.
template <class T>
jitkiln_type whole_type() {
    [[maybe_unused]] constexpr jitkiln_type plain = checked_type<T>();
    if constexpr (needs_record<T>()) {
        return element_of<T, 1>();
    } else {
        return plain;
    }
}

template <class T>
decltype(auto) convert(const T& value) {
    return Argument<T>::convert(value);
}

template <class T>
using Converted = std::remove_cv_t<
    std::remove_reference_t<decltype(Argument<T>::convert(std::declval<const T&>()))>>;

} // namespace detail

/// The type that a T is passed as.
template <class T>
inline constexpr jitkiln_type
    type_of = detail::checked_type<detail::Converted<std::remove_cv_t<T>>>();

/// Named specialization values, to be set in one step. It holds copies. Setting a name again
/// replaces its value, and allocates nothing if the size is the same.
class Specs {
public:
    Specs() = default;
    Specs(const Specs& other) {
        for (std::size_t i = 0; i < other.size(); ++i) {
            set(other.names_[i], other.values_[i], other.types_[i],
                other.entries_[i]->value.size());
        }
    }
    Specs(Specs&&) noexcept = default;
    Specs& operator=(const Specs& other) { return this == &other ? *this : *this = Specs(other); }
    Specs& operator=(Specs&&) noexcept = default;
    ~Specs() = default;

    template <class T>
    Specs& set(CString name, const T& value) {
        const auto& converted = detail::convert(value);
        using Passed = detail::Converted<T>;
        return set(name, std::addressof(converted), detail::whole_type<Passed>(), sizeof(Passed));
    }

    Specs& set(CString name, const void* value, jitkiln_type type) {
        if ((type & 7U) > JITKILN_KIND_STRUCT) {
            detail::refuse("this type does not tell its size; give the value itself");
        }
        return set(name, value, type, type >> 8U);
    }

    /// The arrays that the C API takes. They are valid until the next change.
    const char* const* names() const noexcept { return names_.data(); }
    const void* const* values() const noexcept { return values_.data(); }
    const jitkiln_type* types() const noexcept { return types_.data(); }
    std::size_t size() const noexcept { return entries_.size(); }

private:
    struct Entry {
        std::string name;
        std::vector<unsigned char> value;
    };

    Specs& set(CString name, const void* value, jitkiln_type type, std::size_t length) {
        if (!name.c_str() || !value) {
            detail::refuse("a specialization value and its name must not be null");
        }
        const std::size_t index = find_or_add(name.c_str());
        const auto* bytes = static_cast<const unsigned char*>(value);
        entries_[index]->value.assign(bytes, bytes + length);
        values_[index] = entries_[index]->value.data();
        types_[index] = type;
        return *this;
    }

    std::size_t find_or_add(const char* name) {
        const auto found = std::find_if(entries_.begin(), entries_.end(),
                                        [&](const auto& entry) { return entry->name == name; });
        const auto index = static_cast<std::size_t>(found - entries_.begin());
        if (index == size()) {
            // entries_ grows last, so size() stays true if an allocation fails.
            names_.resize(index + 1);
            values_.resize(index + 1);
            types_.resize(index + 1);
            entries_.push_back(std::make_unique<Entry>(Entry{name, {}}));
            names_[index] = entries_[index]->name.c_str();
        }
        return index;
    }

    std::vector<std::unique_ptr<Entry>> entries_;
    std::vector<const char*> names_;
    std::vector<const void*> values_;
    std::vector<jitkiln_type> types_;
};

namespace detail {

/// Calls one of the set_specs functions.
template <class Function, class Raw>
void set_specs(Function function, Raw* raw, const Specs& specs) {
    detail::call(function, raw, specs.names(), specs.values(), specs.types(), specs.size());
}

/// The same with a single value.
template <class Function, class Raw, class T>
void set_spec(Function function, Raw* raw, const char* name, const T& value) {
    const auto& converted = detail::convert(value);
    const void* const address = std::addressof(converted);
    const jitkiln_type type = whole_type<Converted<T>>();
    detail::call(function, raw, &name, &address, &type, std::size_t{1});
}

/// Describes `size` bytes that hold objects of the type T.
template <class T>
jitkiln_value data_value(const void* data, std::size_t size) {
    using Item = std::remove_cv_t<typename Elements<T>::Type>;
    jitkiln_value value{};
    value.struct_size = sizeof value;
    value.kind = JITKILN_VALUE_DATA;
    value.data = data;
    value.count = size;
    if constexpr (!is_bytes<Item>) {
        value.element = element_of<Item, 1>();
        value.count = size / sizeof(Item);
    }
    return value;
}

/// The bytes of an object, or of the elements of a vector.
struct Bytes {
    template <class T>
    explicit Bytes(const T& value)
        : data(std::addressof(value)), size(sizeof(T)), described(data_value<T>(data, size)) {
        static_assert(check_plain<T>());
        static_assert(std::is_same_v<Converted<T>, T>, "write the address that this stands for");
        static_assert(!std::is_pointer_v<T>,
                      "give an offset and a size to write what a pointer points to, or a "
                      "jitkiln::Address to write a device pointer");
    }
    template <class T, class Allocator>
    explicit Bytes(const std::vector<T, Allocator>& values)
        : data(values.data()), size(values.size() * sizeof(T)),
          described(data_value<T>(data, size)) {
        static_assert(is_plain<T>, "the elements must be plain data");
    }

    const void* data;
    std::size_t size;
    jitkiln_value described;
};

/// Gives `bytes`, if a value of that size covers all of the variable.
inline std::size_t whole(const char* symbol, std::size_t symbol_size, std::size_t bytes) {
    if (symbol_size != bytes) {
        throw Error(JITKILN_ERROR_INVALID_ARGUMENT,
                    "symbol '" + std::string(symbol) + "' has " + std::to_string(symbol_size) +
                        " bytes, but the value has " + std::to_string(bytes) +
                        "; give an offset to work on a part");
    }
    return bytes;
}

} // namespace detail
} // namespace v1_1
} // namespace jitkiln
