// C++ names, mangled and as users write them.
#pragma once

#include "types/value_type.hpp"

#include <compare>
#include <optional>
#include <vector>

namespace kiln {

/// LTO tells the equal static names of several sources apart: "count", "count$2".
std::string_view without_lto_suffix(std::string_view name);

/// With the parameter list. A name that is not mangled comes back as it is. Of one that has more
/// than 1,024 letters only the outline is told: "ns::scale<...>".
std::string demangle(std::string_view lowered_name);

/// "ns::scale<float>": no return type, no parameter list, and none of the prefixes and namespaces
/// that compilers invent for `static` names and unnamed namespaces.
std::string plain_name(std::string_view lowered_name);

/// Whether a compiler gave the name a scope of its own, as for `static` and unnamed namespaces.
bool is_local_name(std::string_view lowered_name);

/// A form in which the usual spellings of one name are equal: it drops a leading '&' or "::" and
/// needless blanks, and evens out `unsigned`/`unsigned int`, `const T`/`T const` and `16u`/`0x10u`.
struct Spelling {
    std::string text; // with its integers bare: "k<16>"
    /// The type of each integer. Where a template's parameter is `auto`, that tells instances
    /// apart.
    std::vector<std::string> integer_types;

    auto operator<=>(const Spelling&) const = default;
};
Spelling comparable_name(std::string_view name);

/// {"int", "A<1, 2>"} for "Pair<int, A<1, 2>>".
std::vector<std::string> template_arguments(std::string_view name);

/// The parameter types that a mangled function name tells; nothing for any other name. An enum and
/// a struct mangle alike, so both are of unknown kind, apart from CUDA's own types such as __half.
std::optional<std::vector<ValueType>> param_types(std::string_view lowered_name);

/// What the name of a type tells, in the demangler's spelling: "float const*".
ValueType describe_type(std::string_view type);

/// What a type consists of, if it is one of CUDA's vector types, a std::array, or an array of
/// those.
jitkiln_scalar element_of_type(std::string_view type);

} // namespace kiln
