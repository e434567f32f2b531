// The whole type of a parameter, a symbol or a constant, as a graph that may have cycles.
#pragma once

#include "base/fields.hpp"
#include "types/value_type.hpp"

#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace kiln {

struct Type;

struct Member {
    std::string name; // "" for a base, and for an anonymous struct or union
    const Type* type = nullptr;
    std::uint64_t offset = 0; // from the start of the type that has this member
    bool is_base = false;
    /// A bit-field is `bit_count` bits from bit `first_bit` (0 to 7, lowest first) of that byte on.
    std::uint32_t bit_count = 0;
    std::uint32_t first_bit = 0;
};

struct Enumerator {
    std::string name;
    std::int64_t value = 0; // to be cast if the enum's scalar is unsigned
    KILN_FIELDS(name, value)
};

/// One dimension of a span or an mdspan. The offsets are those of integers of the view's `index`.
struct Dimension {
    std::optional<std::uint64_t> fixed_extent;
    std::uint64_t extent_offset = 0; // unless the extent is fixed
    std::uint64_t stride_offset = 0; // only in JITKILN_ORDER_STRIDED; strides count elements
    KILN_FIELDS(fixed_extent, extent_offset, stride_offset)
};

/// Where the fields of a span or an mdspan lie. A span has one dimension, and is row-major.
struct View {
    std::uint64_t data_offset = 0;
    jitkiln_scalar index = JITKILN_SCALAR_NONE;
    jitkiln_order order = JITKILN_ORDER_NONE;
    std::vector<Dimension> dimensions;
    KILN_FIELDS(data_offset, index, order, dimensions)
};

/// Typedefs are resolved and qualifiers dropped. jitkiln_form says which fields each form has. Only
/// pointers and views lead to cycles, and every member and element lies within its owner's size.
struct Type {
    jitkiln_form form = JITKILN_FORM_UNKNOWN;
    std::string name;            // "" if it is not known
    std::uint64_t size = 0;      // 0 for void, a function or an incomplete type
    std::uint32_t alignment = 0; // every value is aligned at least so; 0 if that is not known
    jitkiln_scalar scalar = JITKILN_SCALAR_NONE;
    const Type* element = nullptr; // never null for a pointer, an array, a vector or a view
    bool element_is_const = false;
    std::uint64_t count = 0;
    std::vector<Member> members; // in the order of declaration, or of a tuple's indexes
    std::vector<Enumerator> enumerators;
    View view;
    /// False for a struct of which only the size is known. An empty struct has it true.
    bool has_members = false;
};

/// How many members and elements deep a value can be.
inline constexpr std::size_t deepest_type = 256;

/// Owns types, which keep their addresses. They are not changed once the pool is shared.
using TypePool = std::deque<Type>;

/// Adds a number. With no name it gets the usual C++ one.
Type& add_number(TypePool& pool, jitkiln_scalar scalar, std::string_view name = {});

/// Adds as much as a summary tells, which is all there is for code that was not built from source.
const Type& add_summarized(TypePool& pool, const ValueType& summary, std::uint64_t size);

/// Whether both lay out the same members alike, as far as each knows them. The names of the types
/// do not count, since one source may know more of a name than another.
bool are_equal(const Type& a, const Type& b);

/// Types that lead to each other, and some of them in an order that the user of this gives meaning.
struct TypeList {
    std::shared_ptr<const TypePool> pool;
    std::vector<const Type*> roots;
};

/// All that the roots lead to. Bundles hold these bytes, so their format only grows.
std::string write_types(std::span<const Type* const> roots);
/// Throws JITKILN_ERROR_BAD_IMAGE unless the types are as `Type` promises.
TypeList read_types(std::string_view bytes);

} // namespace kiln
