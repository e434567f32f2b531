// Turning a described value into the bytes of a device type. All of this throws a Mismatch for a
// value that does not suit, and an Error for a description that makes no sense.
#pragma once

#include "types/compare.hpp"
#include "types/mismatch.hpp"

namespace kiln {

/// Whether the type word of a value tells more than `summary` can be checked against, so that the
/// whole type is needed. Asking for that may run the compiler.
bool needs_whole_type(const ValueType& summary, jitkiln_type given);

/// Whether a description is nothing but bytes, which suit any type of their size.
inline bool is_raw_bytes(const jitkiln_value& value) {
    return value.kind == JITKILN_VALUE_DATA && value.element == 0;
}

/// The bytes of DATA.
std::string_view data_of(const jitkiln_value& value);

/// Value `index` of a SEQUENCE or a MAPPING.
jitkiln_value item_of(const jitkiln_value& value, std::size_t index);

/// Whether the value is one number, or the name of one.
bool is_lone_number(const jitkiln_value& value);

/// The number that a type is an array of, through any dimensions; else null.
const Type* number_in(const Type& type);

/// Writes all bytes of `type`, with zeros for its padding. `kind` is what a summary tells of a type
/// of unknown form.
void pack_value(const jitkiln_value& value, const Type& type, char* to, SuitedTypes& suited,
                jitkiln_kind kind = JITKILN_KIND_UNKNOWN);

/// Fills `to` with numbers of that scalar. This throws an Error and no Mismatch.
void pack_numbers(const jitkiln_value& value, jitkiln_scalar scalar, std::span<char> to);

/// As pack_value(), for a member of the value at `owner`, which may be a bit-field.
void pack_member(const jitkiln_value& value, const Member& member, char* owner,
                 SuitedTypes& suited);

} // namespace kiln
