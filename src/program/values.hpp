// Checking a value that the host passes against the type that the device code declares.
#pragma once

#include "program/binary.hpp"

namespace kiln {

inline jitkiln_kind kind_of(jitkiln_type type) {
    return static_cast<jitkiln_kind>(type & 0xffU);
}

inline std::uint32_t size_of(jitkiln_type type) {
    return type >> 8U;
}

/// Sizes must agree. Kinds must too, unless the value is raw bytes or the declared kind is unknown.
inline bool accepts(jitkiln_kind kind, std::uint32_t size, jitkiln_type given) {
    const jitkiln_kind offered = kind_of(given);
    if (size_of(given) != size || offered < JITKILN_KIND_POINTER || offered > JITKILN_KIND_BYTES) {
        return false;
    }
    return offered == kind || offered == JITKILN_KIND_BYTES || kind == JITKILN_KIND_UNKNOWN;
}

/// Whether a value can be of this type: it has a kind and a size, which is 8 for a pointer.
inline bool is_valid_type(jitkiln_type type) {
    const jitkiln_kind kind = kind_of(type);
    return kind == JITKILN_KIND_POINTER
               ? type == JITKILN_TYPE_POINTER
               : kind > JITKILN_KIND_POINTER && kind <= JITKILN_KIND_BYTES && size_of(type) != 0;
}

/// "an 8-byte float"
std::string describe_value(jitkiln_type given);

/// "'float' (4 bytes)"
std::string describe_type(const ValueType& type, std::uint32_t size);

/// Throws JITKILN_ERROR_NOT_FOUND with the nearest names.
std::size_t find_spec(const std::vector<SpecConstant>& specs, std::string_view name);

/// Throws JITKILN_ERROR_INVALID_ARGUMENT unless the constant accepts such a value.
void check_spec_type(const SpecConstant& spec, jitkiln_type given);

} // namespace kiln
