// The values of a module's specialization constants, side by side in one string.
#pragma once

#include "runtime/constants/spec_changes.hpp"

namespace kiln {

struct SpecValues {
    std::string bytes;
    /// Equal serials mean equal bytes, which spares a launch the comparison. Never 0.
    std::uint64_t serial = 0;
};

/// The values of a module or a kernel handle. Those that were not set on it follow its parent's.
struct OwnValues {
    SpecValues values;
    std::vector<bool> is_set;
};

class SpecLayout {
public:
    /// `specs` must outlive the layout.
    explicit SpecLayout(const std::vector<SpecConstant>& specs);

    const std::vector<SpecConstant>& specs() const { return specs_; }
    OwnValues defaults() const { return {defaults_, std::vector<bool>(specs_.size())}; }
    std::uint32_t offset(std::size_t spec) const { return offsets_[spec]; }
    std::string_view value(const SpecValues& values, std::size_t spec) const {
        return std::string_view(values.bytes).substr(offsets_[spec], specs_[spec].size);
    }

    /// Whether kernels read any constant from memory, so that launches must see to its value.
    bool is_live() const { return live_; }

    /// The sorted indexes of those of `names` that kernels read from memory; no names means all.
    std::vector<std::size_t> live_among(const std::vector<std::string_view>& names) const;

    /// Makes all of the changes, or throws and makes none. Whether any value is new. Marks the
    /// constants in `is_set`, if that is given. The changes are those of a ConvertedSpecs.
    bool apply(const SpecChanges& changes, SpecValues& values,
               std::vector<bool>* is_set = nullptr) const;

    /// Takes the parent's values for the constants that were not set.
    void inherit(const SpecValues& parent, OwnValues& own) const;

    /// Throws unless another target of the program declares the same constants.
    void check_same(const Target& ours, const Target& other) const;

private:
    const std::vector<SpecConstant>& specs_;
    std::vector<std::uint32_t> offsets_;
    SpecValues defaults_;
    bool live_ = false;
};

inline bool is_live(const SpecConstant& spec) {
    return !spec.folded && !spec.symbol.empty();
}

} // namespace kiln
