// Applying what the host says about specialization constants.
#pragma once

#include "binary/binary.hpp"
#include "types/compare.hpp"

namespace kiln {

/// Adds `more`, which wins where both have a name.
void merge_settings(SpecSettings& settings, const SpecSettings& more);

/// Adds the declared constants to the target's specs, and sets the defaults. Throws
/// JITKILN_ERROR_NOT_FOUND or JITKILN_ERROR_INVALID_ARGUMENT, naming the constant.
void apply_settings(Target& target, const SpecSettings& settings);

/// Throws JITKILN_ERROR_INVALID_ARGUMENT if two constants share a name or a byte.
void check_distinct(const std::vector<SpecConstant>& specs);

/// Puts the defaults that the host has set into the images, so that those are right on their own.
/// Where that cannot be done, as in LTO-IR, it sets Target::default_not_in_images.
void write_defaults(Target& target);

/// Throws JITKILN_ERROR_NOT_FOUND with the nearest names.
std::size_t find_spec(const std::vector<SpecConstant>& specs, std::string_view name);

/// As find_spec(), for many names.
class SpecIndex {
public:
    explicit SpecIndex(const std::vector<SpecConstant>& specs);
    bool contains(std::string_view name) const { return indexes_.contains(name); }
    std::size_t find(std::string_view name) const;

private:
    const std::vector<SpecConstant>& specs_;
    std::map<std::string_view, std::size_t> indexes_;
};

/// Throws JITKILN_ERROR_INVALID_ARGUMENT unless the constant accepts such a value.
void check_spec_type(const SpecConstant& spec, jitkiln_type given);

/// The same, and member by member if `given` tells its members. This may run the compiler.
void compare_spec(const Target& target, const SpecConstant& spec, jitkiln_type given,
                  SuitedTypes& suited);

/// The constant's bytes for a described value. This may run the compiler.
std::string convert_spec(const Target& target, const SpecConstant& spec, const jitkiln_value& value,
                         SuitedTypes& suited);

} // namespace kiln
