// SPDX-License-Identifier: Apache-2.0

// Describes a C++ type to the library, which compares it with the device's. An aggregate tells the
// types of its members by what it takes from values that convert to anything.
#pragma once

#include "handle.hpp"
#include "names.hpp"

#include <memory>
#include <new>
#include <type_traits>

// CUDA's own types, named without its headers.
struct __half;
struct __nv_bfloat16;
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;
struct __nv_fp8_e8m0;

namespace jitkiln {
inline namespace v1_1 {

/// A device address that is held in an integer, such as a CUdeviceptr. It passes as any pointer.
struct Address {
    constexpr Address() noexcept = default;
    constexpr explicit Address(std::uint64_t address) noexcept : value(address) {}

    std::uint64_t value = 0;
};

namespace detail {

template <class T>
constexpr jitkiln_scalar scalar_of() {
    if constexpr (std::is_enum_v<T>) {
        return scalar_of<std::underlying_type_t<T>>();
    } else if constexpr (std::is_integral_v<T>) {
        jitkiln_scalar scalar = std::is_signed_v<T> ? JITKILN_SCALAR_INT8 : JITKILN_SCALAR_UINT8;
        for (std::size_t size = 1; size < sizeof(T); size *= 2) {
            scalar += JITKILN_SCALAR_INT16 - JITKILN_SCALAR_INT8;
        }
        return std::is_same_v<T, bool> ? JITKILN_SCALAR_BOOL : scalar;
    } else {
        return std::is_same_v<T, float>           ? JITKILN_SCALAR_FLOAT32
               : std::is_same_v<T, double>        ? JITKILN_SCALAR_FLOAT64
               : std::is_same_v<T, __half>        ? JITKILN_SCALAR_FLOAT16
               : std::is_same_v<T, __nv_bfloat16> ? JITKILN_SCALAR_BFLOAT16
               : std::is_same_v<T, __nv_fp8_e4m3> ? JITKILN_SCALAR_FLOAT8_E4M3
               : std::is_same_v<T, __nv_fp8_e5m2> ? JITKILN_SCALAR_FLOAT8_E5M2
               : std::is_same_v<T, __nv_fp8_e8m0> ? JITKILN_SCALAR_FLOAT8_E8M0
                                                  : JITKILN_SCALAR_NONE;
    }
}

/// Later members are not compared, which bounds the time that the host's compiler takes.
inline constexpr std::size_t most_members = 128;

template <class T, class = void>
inline constexpr bool is_complete = false;
template <class T>
inline constexpr bool is_complete<T, std::void_t<char[sizeof(T)]>> = true;

/// Whether T is a class whose members may be known, and no number such as __half.
template <class T>
constexpr bool is_record() {
    if constexpr ((std::is_class_v<T> || std::is_union_v<T>)&&!std::is_same_v<T, Address>) {
        if constexpr (scalar_of<T>() == JITKILN_SCALAR_NONE) {
            return is_complete<T>;
        }
    }
    return false;
}

template <class T, class = void>
inline constexpr bool is_complex = false;
template <class T>
inline constexpr bool
    is_complex<T, std::void_t<typename T::value_type, decltype(std::declval<const T&>().imag())>> =
        std::is_floating_point_v<typename T::value_type> &&
        sizeof(T) == 2 * sizeof(typename T::value_type);

template <class T, class = void>
inline constexpr bool has_constant_default = false;
template <class T>
inline constexpr bool has_constant_default<T, std::enable_if_t<(static_cast<void>(T{}), true)>> =
    true;

/// Whether making a T runs none of the user's code, which may be for the device alone.
template <class T>
constexpr bool is_harmless() {
    if constexpr (std::is_array_v<T> || !is_complete<T>) {
        return false;
    } else if constexpr (std::is_trivially_default_constructible_v<T>) {
        return std::is_trivially_destructible_v<T>;
    } else if constexpr (sizeof(T) <= 4096 && std::is_trivially_destructible_v<T>) {
        return has_constant_default<T>;
    } else {
        return false;
    }
}

/// `Depth` is how many more pointers are followed, since a struct may point to its own type.
template <class T, int Depth>
jitkiln_type record_of();

template <class T, int Depth>
jitkiln_type element_of() {
    using Pointee = std::remove_cv_t<std::remove_pointer_t<T>>;
    if constexpr (std::is_pointer_v<T> && Depth > 0 && is_record<Pointee>()) {
        return JITKILN_TYPE_POINTER_TO_RECORD((record_of<Pointee, Depth - 1>()));
    } else if constexpr (std::is_pointer_v<T>) {
        return JITKILN_TYPE_POINTER_TO(scalar_of<Pointee>());
    } else if constexpr (std::is_same_v<T, Address>) {
        return JITKILN_TYPE_POINTER;
    } else if constexpr (is_record<T>()) {
        return record_of<T, Depth>();
    } else if constexpr (scalar_of<T>() != JITKILN_SCALAR_NONE) {
        return static_cast<jitkiln_type>(scalar_of<T>());
    } else {
        return JITKILN_TYPE_BYTES(sizeof(T));
    }
}

using Fields = std::vector<jitkiln_field>;

template <class T, int Depth>
void add_field(Fields& fields) {
    if constexpr (is_complex<T>) {
        add_field<typename T::value_type, Depth>(fields);
        add_field<typename T::value_type, Depth>(fields);
    } else if constexpr (!std::is_empty_v<T>) {
        const jitkiln_type element = element_of<T, Depth>();
        if (fields.empty() || fields.back().element != element) {
            fields.push_back({sizeof(jitkiln_field), nullptr, 0, 0, element});
        }
        ++fields.back().count;
    }
}

/// Initializes one member, and notes its type. An aggregate it leaves to take one for each of its
/// own members.
template <int Depth>
struct Probe {
    template <class T>
    static constexpr bool is_member =
        !std::is_aggregate_v<T> || std::is_union_v<T> || std::is_empty_v<T>;

    template <class T, std::enable_if_t<is_member<T> && is_harmless<T>(), int> = 0>
    operator T() && {
        add_field<std::remove_cv_t<T>, Depth>(*fields);
        return T{};
    }
    // Without this, a constructor that takes anything would be given the probe.
    template <class T, std::enable_if_t<is_member<T> && !is_harmless<T>(), long> = 0>
    operator T() && = delete;

    Fields* fields;
};

template <int Depth, std::size_t>
using ProbeAt = Probe<Depth>;

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-braces"
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#pragma GCC diagnostic ignored "-Wconversion"

template <class T, class Indexes, class = void>
inline constexpr bool takes_probes = false;
template <class T, std::size_t... I>
inline constexpr bool
    takes_probes<T, std::index_sequence<I...>, std::void_t<decltype(T{ProbeAt<0, I>{}...})>> = true;

template <class T, class Indexes, class = void>
inline constexpr bool takes_more = false;
template <class T, std::size_t... I>
inline constexpr bool
    takes_more<T, std::index_sequence<I...>, std::void_t<decltype(T{ProbeAt<0, I>{}..., {}})>> =
        true;

template <class T, int Depth, std::size_t... I>
void probe(Fields& fields, std::index_sequence<I...> /*indexes*/) {
    // A variable can be far larger than the stack.
    struct Room {
        alignas(T) unsigned char bytes[sizeof(T)];
    };
    const std::unique_ptr<Room> room(new Room);
    ::new (static_cast<void*>(room.get())) T{ProbeAt<Depth, I>{&fields}...};
}

#pragma GCC diagnostic pop

/// The most probes that T takes, which is at least `Known`. Small structs are the quickest.
template <class T, std::size_t Known = 0, std::size_t Step = 1, bool Grows = true>
constexpr std::size_t probe_count() {
    if constexpr (Step == 0 || Known >= most_members) {
        return Known;
    } else if constexpr (takes_probes<T, std::make_index_sequence<Known + Step>>) {
        return probe_count < T, Known + Step, Grows ? Known + Step : Step / 2, Grows > ();
    } else {
        return probe_count<T, Known, Step / 2, false>();
    }
}

template <class T, int Depth>
jitkiln_type define_record() {
    Fields fields;
    bool is_partial = true;
    if constexpr (is_complex<T>) {
        add_field<T, Depth>(fields);
        is_partial = false;
    } else if constexpr (!Probe<Depth>::template is_member<T>) {
        if constexpr (is_harmless<T>()) {
            using Indexes = std::make_index_sequence<probe_count<T>()>;
            if constexpr (Indexes::size() > 0) {
                probe<T, Depth>(fields, Indexes());
                is_partial = takes_more<T, Indexes>;
            }
        }
    }
    const std::uint32_t flags =
        JITKILN_RECORD_NO_OFFSETS | (is_partial ? std::uint32_t{JITKILN_RECORD_PARTIAL} : 0U);
    return get<jitkiln_type>(jitkiln_record_define, type_name<T>().c_str(), sizeof(T),
                             fields.data(), fields.size(), flags);
}

template <class T, int Depth>
jitkiln_type record_of() {
    static const jitkiln_type record = define_record<T, Depth>();
    return record;
}

} // namespace detail
} // namespace v1_1
} // namespace jitkiln
