// Finding a part of a type by its name or its path. These throw a Mismatch.
#pragma once

#include "types/type.hpp"

namespace kiln {

/// Whether its own members count as its owner's, as those of a base or an anonymous union do.
inline bool is_transparent(const Member& member) {
    return member.name.empty() && member.type->has_members;
}

/// With its offset from the start of `type`.
Member find_member(const Type& type, std::string_view name);

/// The part at a path such as "grid.dx" or "[2].x", with its offset from the start of `type`. Its
/// name is the path as a Mismatch has it.
Member follow_path(const Type& type, std::string_view path);

} // namespace kiln
