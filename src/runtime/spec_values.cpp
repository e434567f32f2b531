#include "runtime/spec_values.hpp"

#include "binary/values.hpp"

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

bool SpecLayout::apply(const SpecChanges& changes, SpecValues& values) const {
    bool differs = false;
    for (std::size_t i = 0; i < changes.names.size(); ++i) {
        if (changes.names[i] == nullptr || changes.values[i] == nullptr) {
            fail(JITKILN_ERROR_INVALID_ARGUMENT,
                 "the name or the value of specialization constant {} is NULL", i + 1);
        }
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
    if (!differs) {
        return false;
    }
    for (std::size_t i = 0; i < changes.names.size(); ++i) {
        const std::size_t index = find_spec(specs_, changes.names[i]);
        std::memcpy(&values.bytes[offsets_[index]], changes.values[i], specs_[index].size);
    }
    values.serial = next_serial();
    return true;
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
