// SPDX-License-Identifier: Apache-2.0

// Names of template instances, spelled from C++ types and values.
#pragma once

#include <limits>
#include <string>
#include <string_view>
#include <type_traits>

namespace jitkiln {
inline namespace v1_1 {

/// Stands for a type among the arguments of `instance`.
template <class T>
struct Type {};

template <class T>
inline constexpr Type<T> type{};

namespace detail {

template <class T>
const char* signature_with() {
    return __PRETTY_FUNCTION__;
}

/// Device code has neither the host's unnamed namespaces nor its library's inline ones.
inline std::string without_host_namespaces(std::string name) {
    for (const std::string_view scope :
         {"{anonymous}::", "(anonymous namespace)::", "<unnamed>::", "__cxx11::", "__1::"}) {
        for (std::size_t at = 0; (at = name.find(scope, at)) != std::string::npos;) {
            const bool inside_a_word = scope[0] == '_' && (at == 0 || name[at - 1] != ':');
            if (inside_a_word) {
                ++at;
            } else {
                name.erase(at, scope.size());
            }
        }
    }
    return name;
}

} // namespace detail

/// T as C++ text, with aliases resolved. Device code must declare a type of that name.
template <class T>
std::string type_name() {
    // GCC and Clang both end the signature with "T = NAME]".
    const std::string_view signature = detail::signature_with<T>();
    const std::size_t start = signature.find("T = ") + 4;
    return detail::without_host_namespaces(
        std::string(signature.substr(start, signature.size() - start - 1)));
}

namespace detail {

template <class T>
std::string digits(T value) {
    static_assert(sizeof(T) <= sizeof(long long), "give a 128-bit template argument as text");
    if constexpr (std::is_signed_v<T>) {
        // A literal has no sign, and the least value's magnitude does not fit.
        const auto wide = static_cast<long long>(value);
        return wide == std::numeric_limits<long long>::min() ? std::to_string(wide + 1) + " - 1"
                                                             : std::to_string(wide);
    } else {
        return std::to_string(static_cast<unsigned long long>(value)) + "u";
    }
}

template <class T>
std::string spell(Type<T> /*type*/) {
    return type_name<T>();
}

/// Numbers keep their type, which a `template <auto>` parameter can tell.
template <class T>
std::string spell(const T& value) {
    if constexpr (std::is_same_v<T, bool>) {
        return value ? "true" : "false";
    } else if constexpr (std::is_enum_v<T>) {
        return "(" + type_name<T>() + ")(" + digits(static_cast<std::underlying_type_t<T>>(value)) +
               ")";
    } else if constexpr (std::is_integral_v<T>) {
        const bool is_literal = std::is_same_v<T, int> && value != std::numeric_limits<T>::min();
        return is_literal ? digits(value) : "(" + type_name<T>() + ")(" + digits(value) + ")";
    } else {
        static_assert(std::is_convertible_v<const T&, std::string_view>,
                      "a template argument is a jitkiln::type<T>, an integer, an enum or text");
        return std::string(std::string_view(value));
    }
}

} // namespace detail

/// The name of a template's instance. `Types` come first, then `arguments`, each of which is a
/// type<T>, a bool, an integer, an enum, or text that is taken as it is. Both of these give
/// "tile<float, 32>":
///
///   instance<float>("tile", 32)        instance("tile", type<float>, 32)
template <class... Types, class... Arguments>
std::string instance(std::string_view name, const Arguments&... arguments) {
    std::string text = std::string(name) + "<";
    [[maybe_unused]] const char* separator = "";
    ((text += separator + type_name<Types>(), separator = ", "), ...);
    ((text += separator + detail::spell(arguments), separator = ", "), ...);
    return text + ">";
}

} // namespace v1_1
} // namespace jitkiln
