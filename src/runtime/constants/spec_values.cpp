#include "runtime/constants/spec_values.hpp"

#include "binary/specs.hpp"
#include "types/values.hpp"

#include <algorithm>
#include <cstring>

namespace kiln {
namespace {

std::uint64_t next_serial() {
    static std::atomic<std::uint64_t> last{0};
    return last.fetch_add(1, std::memory_order_relaxed) + 1;
}

} // namespace

SpecLayout::SpecLayout(const std::vector<SpecConstant>& specs) : specs_(specs) {
    for (const SpecConstant& spec : specs) {
        offsets_.push_back(defaults_.bytes.size());
        defaults_.bytes += spec.default_value;
        live_ = live_ || kiln::is_live(spec);
    }
    defaults_.serial = next_serial();
}

std::vector<std::size_t> SpecLayout::live_among(const std::vector<std::string_view>& names) const {
    std::vector<bool> named(specs_.size(), names.empty());
    for (const std::string_view name : names) {
        named[find_spec(specs_, name)] = true;
    }
    std::vector<std::size_t> indexes;
    for (std::size_t i = 0; i < specs_.size(); ++i) {
        if (named[i] && kiln::is_live(specs_[i])) {
            indexes.push_back(i);
        }
    }
    return indexes;
}

bool SpecLayout::apply(const SpecChanges& changes, SpecValues& values,
                       std::vector<bool>* is_set) const {
    bool differs = false;
    for (std::size_t i = 0; i < changes.names.size(); ++i) {
        const std::size_t index = find_spec(specs_, changes.names[i]);
        const SpecConstant& spec = specs_[index];
        check_spec_type(spec, changes.types[i]);
        if (std::memcmp(&values.bytes[offsets_[index]], changes.values[i], spec.size) == 0) {
            continue;
        }
        if (spec.folded) {
            fail(JITKILN_ERROR_CONFLICT,
                 "specialization constant '{}' was folded into the binary, so another value needs "
                 "another build",
                 spec.name);
        }
        differs = true;
    }
    for (std::size_t i = 0; (differs || is_set != nullptr) && i < changes.names.size(); ++i) {
        const std::size_t index = find_spec(specs_, changes.names[i]);
        std::memcpy(&values.bytes[offsets_[index]], changes.values[i], specs_[index].size);
        if (is_set != nullptr) {
            (*is_set)[index] = true;
        }
    }
    if (differs) {
        values.serial = next_serial();
    }
    return differs;
}

void SpecLayout::inherit(const SpecValues& parent, OwnValues& own) const {
    bool differs = false;
    for (std::size_t i = 0; i < specs_.size(); ++i) {
        if (!own.is_set[i] && value(own.values, i) != value(parent, i)) {
            std::memcpy(&own.values.bytes[offsets_[i]], &parent.bytes[offsets_[i]], specs_[i].size);
            differs = true;
        }
    }
    if (differs) {
        own.values.serial = own.values.bytes == parent.bytes ? parent.serial : next_serial();
    }
}

void SpecLayout::check_same(const Target& ours, const Target& other) const {
    const auto [a, b] =
        std::mismatch(specs_.begin(), specs_.end(), other.specs.begin(), other.specs.end(),
                      [this](const SpecConstant& x, const SpecConstant& y) {
                          return x.name == y.name && x.type.kind == y.type.kind &&
                                 x.default_value == y.default_value && (live_ || !kiln::is_live(y));
                      });
    if (a != specs_.end() || b != other.specs.end()) {
        fail(JITKILN_ERROR_CONFLICT,
             "specialization constant '{}' differs between {} and {}; a module that serves both "
             "needs one type and one default for it",
             a != specs_.end() ? a->name : b->name, ours.architecture.name(),
             other.architecture.name());
    }
}

} // namespace kiln
