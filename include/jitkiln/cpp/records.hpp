// SPDX-License-Identifier: Apache-2.0

// Describes a C++ type to the library, which compares it with the device's. An aggregate tells the
// types of its members by what it takes from values that convert to anything, and their offsets by
// where it puts them.
#pragma once

#include "handle.hpp"
#include "names.hpp"

#include <algorithm>
#include <cstring>
#include <memory>
#include <new>
#include <tuple>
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

/// One construction of an aggregate, in which the lowest bit of each member is `bit`.
struct Trial {
    struct Member {
        jitkiln_type element;
        std::size_t size;
    };
    unsigned char bit = 0;
    std::vector<Member> members;
    bool has_all = true;
};

/// Initializes one member, and notes its type. An aggregate it leaves to take one for each of its
/// own members.
template <int Depth>
struct Probe {
    template <class T>
    static constexpr bool is_member =
        !std::is_aggregate_v<T> || std::is_union_v<T> || std::is_empty_v<T>;

    // An enum with one enumerator may not count 1 among its values.
    template <class T, std::enable_if_t<is_member<T> && is_harmless<T>(), int> = 0>
    __attribute__((no_sanitize("enum"))) operator T() && {
        using Plain = std::remove_cv_t<T>;
        if constexpr (std::is_empty_v<T> || !std::is_trivially_copy_constructible_v<T>) {
            trial->has_all = trial->has_all && std::is_empty_v<T>;
            return T{};
        } else {
            trial->members.push_back({element_of<Plain, Depth>(), sizeof(T)});
            Plain value{};
            std::memset(static_cast<void*>(std::addressof(value)), 0, sizeof(T));
            std::memcpy(static_cast<void*>(std::addressof(value)), &trial->bit, 1);
            return std::as_const(value);
        }
    }
    // Without this, a constructor that takes anything would be given the probe.
    template <class T, std::enable_if_t<is_member<T> && !is_harmless<T>(), long> = 0>
    operator T() && = delete;

    Trial* trial;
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
void construct(void* room, Trial& trial, std::index_sequence<I...> /*indexes*/) {
    ::new (room) T{ProbeAt<Depth, I>{&trial}...};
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

struct Members {
    Fields fields;
    bool is_partial = true;
    std::vector<std::string> names; // which the fields point into
};

/// What the room holds before a construction.
inline constexpr unsigned char untouched = 0xa5;

/// Each member begins at a bit in which the two constructions differ. Gives no fields if the
/// differences do not match the members.
inline Members locate(const Trial& trial, const unsigned char* first, const unsigned char* second,
                      std::size_t size) {
    std::vector<std::size_t> offsets;
    for (std::size_t at = 0; at < size; ++at) {
        for (int bits = first[at] ^ second[at]; bits != 0; bits &= bits - 1) {
            offsets.push_back(at);
        }
    }
    if (offsets.empty() || offsets.size() != trial.members.size()) {
        return {};
    }
    // A member such as an optional may be made from a probe of its content, and holds more.
    const auto is_written = [&](std::size_t begin, std::size_t end) {
        return std::any_of(first + begin, first + end, [](auto byte) { return byte != untouched; });
    };
    Members found{{}, !trial.has_all || is_written(0, offsets[0]), {}};
    Fields& fields = found.fields;
    offsets.push_back(size);
    for (std::size_t i = 0; i < trial.members.size(); ++i) {
        const auto [element, whole] = trial.members[i];
        const std::size_t taken = std::min(whole, offsets[i + 1] - offsets[i]);
        found.is_partial = found.is_partial || is_written(offsets[i] + taken, offsets[i + 1]);
        if (taken == 0) {
            continue; // a bit-field that shares its byte with the next
        }
        if (taken < whole || (i > 0 && offsets[i - 1] == offsets[i])) { // a bit-field too
            fields.push_back(
                {sizeof(jitkiln_field), nullptr, offsets[i], taken, JITKILN_TYPE_BYTES(1)});
        } else if (!fields.empty() && fields.back().element == element &&
                   offsets[i] == fields.back().offset + fields.back().count * whole) {
            ++fields.back().count;
        } else {
            fields.push_back({sizeof(jitkiln_field), nullptr, offsets[i], 1, element});
        }
    }
    return found;
}

template <class T, int Depth>
Members aggregate_members() {
    using Indexes = std::make_index_sequence<probe_count<T>()>;
    // A variable can be far larger than the stack. One place keeps the padding alike.
    struct Room {
        alignas(T) unsigned char bytes[sizeof(T)];
    };
    const auto room = std::make_unique<Room>();
    std::memset(room->bytes, untouched, sizeof(T));
    Trial zeros;
    construct<T, Depth>(room.get(), zeros, Indexes());
    const std::vector<unsigned char> first(room->bytes, room->bytes + sizeof(T));
    Trial ones;
    ones.bit = 1;
    construct<T, Depth>(room.get(), ones, Indexes());
    Members members = locate(ones, first.data(), room->bytes, sizeof(T));
    members.is_partial = members.is_partial || takes_more<T, Indexes>;
    return members;
}

namespace tuples {

using std::get;

/// Whether T holds the types that are its template arguments, as a tuple or a pair does.
template <class T, class = void>
inline constexpr bool is_tuple = false;
template <template <class...> class Tuple, class First, class... Rest>
inline constexpr bool is_tuple<
    Tuple<First, Rest...>,
    std::enable_if_t<
        std::tuple_size<Tuple<First, Rest...>>::value == 1 + sizeof...(Rest) &&
        std::is_same_v<decltype(get<0>(std::declval<Tuple<First, Rest...>&>())), First&>>> = true;

/// The fields are named by index, since libraries differ in the order of a tuple's elements.
template <class T, int Depth, std::size_t... I>
Members members_of(std::index_sequence<I...> /*indexes*/) {
    const auto tuple = std::make_unique<T>();
    Members members{{}, false, {std::to_string(I)...}};
    const auto add = [&](const std::string& name, auto&& element) {
        using Element = std::remove_cv_t<std::remove_reference_t<decltype(element)>>;
        const std::size_t offset = reinterpret_cast<std::uintptr_t>(std::addressof(element)) -
                                   reinterpret_cast<std::uintptr_t>(tuple.get());
        if (offset >= sizeof(T)) {
            members.is_partial = true;
        } else if (!std::is_empty_v<Element>) {
            members.fields.push_back(
                {sizeof(jitkiln_field), name.c_str(), offset, 1, element_of<Element, Depth>()});
        }
    };
    (add(members.names[I], get<I>(*tuple)), ...);
    return members;
}

} // namespace tuples

template <class T, int Depth>
Members members_of() {
    if constexpr (is_complex<T>) {
        const jitkiln_type part = element_of<typename T::value_type, Depth>();
        return {{{sizeof(jitkiln_field), nullptr, 0, 2, part}}, false, {}};
    } else if constexpr (is_harmless<T>()) {
        if constexpr (!Probe<Depth>::template is_member<T>) {
            return aggregate_members<T, Depth>();
        } else if constexpr (tuples::is_tuple<T>) {
            return tuples::members_of<T, Depth>(std::make_index_sequence<std::tuple_size_v<T>>());
        }
    }
    return {};
}

template <class T, int Depth>
jitkiln_type define_record() {
    const Members members = members_of<T, Depth>();
    return get<jitkiln_type>(jitkiln_record_define, type_name<T>().c_str(), sizeof(T),
                             members.fields.data(), members.fields.size(),
                             members.is_partial ? std::uint32_t{JITKILN_RECORD_PARTIAL} : 0U);
}

template <class T, int Depth>
jitkiln_type record_of() {
    static const jitkiln_type record = define_record<T, Depth>();
    return record;
}

} // namespace detail
} // namespace v1_1
} // namespace jitkiln
