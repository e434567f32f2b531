// C++ names, mangled and as users write them.
#pragma once

#include "types/value_type.hpp"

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

/// A form in which the usual spellings of one name are equal: it drops a leading '&' or "::" and
/// needless blanks, and evens out `unsigned`/`unsigned int`, `const T`/`T const` and `4`/`4u`.
std::string comparable_name(std::string_view name);

/// The parameter types that a mangled function name tells; nothing for any other name. An enum and
/// a struct mangle alike, so both are of unknown kind, apart from CUDA's own types such as __half.
std::optional<std::vector<ValueType>> param_types(std::string_view lowered_name);

/// What the name of a type tells, in the demangler's spelling: "float const*".
ValueType describe_type(std::string_view type);

} // namespace kiln
