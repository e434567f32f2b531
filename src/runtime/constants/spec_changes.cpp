#include "runtime/constants/spec_changes.hpp"

#include "base/sized_struct.hpp"
#include "binary/specs.hpp"
#include "types/records.hpp"

namespace kiln {

ConvertedSpecs::ConvertedSpecs(const Target& target, const SpecChanges& given, SuitedTypes& suited)
    : changes_(given) {
    const std::size_t count = given.names.size();
    for (std::size_t i = 0; i < count; ++i) {
        const jitkiln_type type = given.types[i];
        if (given.names[i] == nullptr || given.values[i] == nullptr) {
            fail(JITKILN_ERROR_INVALID_ARGUMENT,
                 "the name or the value of specialization constant {} is NULL", i + 1);
        }
        if (!has_record(type) && scalar_of(type) == JITKILN_SCALAR_NONE &&
            type != JITKILN_TYPE_VALUE) {
            continue; // the usual case, which needs no search for the name here
        }
        const SpecConstant& spec = target.specs[find_spec(target.specs, given.names[i])];
        if (type != JITKILN_TYPE_VALUE) {
            compare_spec(target, spec, type, suited);
            continue;
        }
        if (bytes_.empty()) {
            bytes_.resize(count);
            values_.assign(given.values, given.values + count);
            types_.assign(given.types, given.types + count);
            changes_ = {given.names, values_.data(), types_.data()};
        }
        const auto* const value = static_cast<const jitkiln_value*>(given.values[i]);
        bytes_[i] = convert_spec(target, spec, take(value, "values[i]"), suited);
        values_[i] = bytes_[i].data();
        types_[i] = JITKILN_TYPE_BYTES(spec.size);
    }
}

} // namespace kiln
