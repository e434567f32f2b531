// New values for specialization constants, as the C ABI passes them.
#pragma once

#include "binary/binary.hpp"
#include "types/compare.hpp"

#include <span>

namespace kiln {

struct SpecChanges {
    std::span<const char* const> names;
    const void* const* values = nullptr;
    const jitkiln_type* types = nullptr;
};

/// Changes whose records have been compared with the constants, and whose described values have
/// become bytes. Making these may run the compiler, so hold no lock that a launch needs.
class ConvertedSpecs {
public:
    ConvertedSpecs(const Target& target, const SpecChanges& given, SuitedTypes& suited);
    ConvertedSpecs(const ConvertedSpecs&) = delete;
    ConvertedSpecs& operator=(const ConvertedSpecs&) = delete;

    const SpecChanges& changes() const { return changes_; }

private:
    SpecChanges changes_;
    std::vector<std::string> bytes_; // these three stay empty unless a value is described
    std::vector<const void*> values_;
    std::vector<jitkiln_type> types_;
};

} // namespace kiln
