// The DWARF entries in PTX that was compiled with -G. This is pure, and accepts any text.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace kiln::dwarf {

enum class Tag : std::uint64_t {
    array = 0x01,
    class_type = 0x02,
    enumeration = 0x04,
    parameter = 0x05,
    member = 0x0d,
    pointer = 0x0f,
    reference = 0x10,
    structure = 0x13,
    function_type = 0x15,
    alias = 0x16,
    union_type = 0x17,
    inheritance = 0x1c,
    subrange = 0x21,
    base_type = 0x24,
    const_type = 0x26,
    enumerator = 0x28,
    function = 0x2e,
    variable = 0x34,
    volatile_type = 0x35,
    restrict_type = 0x37,
    rvalue_reference = 0x42,
};

enum class Encoding : std::uint64_t {
    none = 0,
    boolean = 2,
    floating = 4,
    signed_integer = 5,
    signed_char = 6,
    unsigned_integer = 7,
    unsigned_char = 8,
};

/// Of an entry's attributes, those that tell about types.
struct Entry {
    Tag tag{};
    std::string name;
    std::string linkage_name;
    const Entry* type = nullptr; // null stands for void
    std::uint64_t size = 0;
    Encoding encoding = Encoding::none;
    std::uint64_t count = 0;
    std::int64_t value = 0;
    std::optional<std::uint64_t> offset; // of a member, unless it is static
    std::uint64_t bit_count = 0;
    std::optional<std::uint64_t> first_bit; // of a bit-field, from the start of its struct
    std::vector<const Entry*> children;
};

/// The entries point to each other, so the vector can be moved but not copied. It is empty if the
/// PTX has no debug information. Throws JITKILN_ERROR_BAD_IMAGE.
std::vector<Entry> read_entries(std::string_view ptx);

} // namespace kiln::dwarf
