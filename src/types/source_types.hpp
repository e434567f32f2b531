// What the compiler tells about the types in one source.
#pragma once

#include "types/type.hpp"

#include <map>

namespace kiln {

struct Declared {
    /// A kernel's parameters with their names, or else one type with no name.
    std::vector<const Type*> types;
    std::vector<std::string> names;
};

struct SourceTypes {
    std::shared_ptr<const TypePool> pool;
    /// Kernels and variables by stable_name(), and a type that was asked for under `asked_type`.
    std::multimap<std::string, Declared, std::less<>> declared;
};

inline constexpr std::string_view asked_type = "?";

/// Equal for two compiles of one source, which lowered names are not where they are `static`.
std::string stable_name(std::string_view lowered_name);

/// Bundles hold these bytes.
std::string write_source_types(const SourceTypes& types);
/// Throws JITKILN_ERROR_BAD_IMAGE.
SourceTypes read_source_types(std::string_view bytes);

} // namespace kiln
