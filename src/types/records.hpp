// The host's own structs, as bindings describe them. Each gets a jitkiln_type, so that a launch can
// tell by one number that it has checked such a value before.
#pragma once

#include "types/values.hpp"

#include <string>
#include <vector>

namespace kiln {

// Two kinds of jitkiln_type that jitkiln_kind does not name. They hold an index, and no size.
inline constexpr jitkiln_kind record_kind = 5;
inline constexpr jitkiln_kind record_pointer_kind = 6;

struct HostField {
    std::string name;
    std::uint64_t offset = 0;
    std::uint64_t count = 1;
    jitkiln_type element = 0;
    bool operator==(const HostField&) const = default;
};

struct HostRecord {
    std::string name;
    std::uint64_t size = 0;
    std::uint32_t flags = 0;
    std::vector<HostField> fields; // sorted, and apart
    std::uint64_t depth = 0;       // of the records within records
    bool operator==(const HostRecord&) const = default;
};

/// How deep records and described values can be nested.
inline constexpr std::size_t deepest_value = 64;

/// The fields may be in any order, overlap, and have a scalar as their element.
jitkiln_type define_record(HostRecord record);

/// For a record, or a pointer to one. Throws unless define_record() gave that type.
const HostRecord& record_of(jitkiln_type type);

inline bool has_record(jitkiln_type type) {
    return kind_of(type) == record_kind || kind_of(type) == record_pointer_kind;
}

/// A scalar or a type, as a type. 0 is one byte. Throws if it is neither.
jitkiln_type element_type(jitkiln_type element);

/// Of a type that element_type() gave.
std::uint64_t element_size(jitkiln_type type);

/// What a record is without its members: a struct of its size, or a pointer.
jitkiln_type without_record(jitkiln_type type);

/// "float32", or "'Particle' records of 16 bytes".
std::string describe_element(jitkiln_type type);

} // namespace kiln
