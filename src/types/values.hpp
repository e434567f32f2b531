// Checking a value that the host passes against the type that the device code declares.
#pragma once

#include "types/value_type.hpp"

#include <cstdint>
#include <string_view>

namespace kiln {

inline jitkiln_kind kind_of(jitkiln_type type) {
    return static_cast<jitkiln_kind>(type & 7U);
}

inline jitkiln_scalar scalar_of(jitkiln_type type) {
    return static_cast<jitkiln_scalar>(type >> 3U & 31U);
}

inline std::uint32_t size_of(jitkiln_type type) {
    return type >> 8U;
}

/// 0 for JITKILN_SCALAR_NONE.
std::uint32_t scalar_size(jitkiln_scalar scalar);

/// "float32"
const char* scalar_name(jitkiln_scalar scalar);

/// The type of one such number; one byte for JITKILN_SCALAR_NONE.
jitkiln_type type_of_scalar(jitkiln_scalar scalar);

/// Whether a value can be of this type: its kind, size and scalar agree.
bool is_valid_type(jitkiln_type type);

/// What a valid type tells, when the host declares a constant with it.
ValueType declared_type(jitkiln_type type);

/// By the rules of jitkiln_type.
bool accepts(const ValueType& declared, std::uint32_t size, jitkiln_type given);

/// "an 8-byte float"
std::string describe_value(jitkiln_type given);

/// "'float' (4 bytes)"
std::string describe_type(const ValueType& type, std::uint32_t size);

/// The bytes of a value that is written as jitkiln_program_set_spec_text says. Throws
/// JITKILN_ERROR_INVALID_ARGUMENT.
std::string parse_value(const ValueType& type, std::uint32_t size, std::string_view text);

} // namespace kiln
