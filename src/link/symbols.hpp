// Which units are linked, and whether their symbols agree.
#pragma once

#include "link/inputs.hpp"

namespace kiln {

struct Occurrence {
    const LinkUnit* unit = nullptr;
    const LinkSymbol* symbol = nullptr;
};

/// It points into the inputs.
struct Selection {
    std::vector<const LinkUnit*> units; // in the order of the inputs
    std::unordered_map<std::string_view, Occurrence> definitions;
    std::vector<std::string> left_out; // why members with kernels are not among the units

    /// Whether the linkage of every unit is known.
    bool is_transparent() const;
    bool is_all_lto_ir() const;
    /// Whether machine code or PTX uses, or defines too, something that LTO-IR defines.
    bool reaches_into_lto_ir() const;
    /// LTO-IR with a weak definition that machine code or PTX replaces, or null. LTO does not see
    /// the strong one, and would optimize by the weak one.
    const LinkUnit* overridden_lto_ir() const;
};

/// Takes the members of archives that other units need, then those that have kernels and fit in.
/// Throws for a duplicate definition, and for a declaration that does not match its definition.
Selection select_units(const LinkInputs& inputs);

/// The declarations with no definition: first those that a kernel or an initializer leads to, and
/// then the rest.
struct Undefined {
    std::vector<Occurrence> reached;
    std::vector<Occurrence> unreached;
};
Undefined find_undefined(const Selection& selection);

} // namespace kiln
