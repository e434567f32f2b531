#include "binary/target_types.hpp"

#include "base/error.hpp"
#include "base/serial.hpp"

#include <mutex>

namespace kiln {

struct TargetTypes {
    std::mutex mutex;
    TypePool pool;
    std::map<std::string, const Type*> summarized;
};

namespace {

const Type& from_summary(const Target& target, const ValueType& summary, std::uint64_t size) {
    TargetTypes& types = *target.types;
    const std::lock_guard lock(types.mutex);
    const Type*& type = types.summarized[encode(summary, size)];
    return *(type = type != nullptr ? type : &add_summarized(types.pool, summary, size));
}

} // namespace

std::shared_ptr<TargetTypes> make_target_types() {
    return std::make_shared<TargetTypes>();
}

const Type& param_type(const Target& target, const KernelInfo& kernel, std::size_t index) {
    return from_summary(target, kernel.params.at(index).type, kernel.params[index].size);
}

const Type& symbol_type(const Target& target, const SymbolInfo& symbol) {
    return from_summary(target, {}, symbol.size);
}

const Type& spec_type(const Target& target, const SpecConstant& spec) {
    return from_summary(target, spec.type, spec.size);
}

const std::string& param_name(const Target& target, const KernelInfo& /*kernel*/,
                              std::size_t /*index*/) {
    return from_summary(target, {}, 0).name;
}

const Type& find_type(const Target& /*target*/, std::string_view name) {
    fail(JITKILN_ERROR_NOT_FOUND, "the binary does not know the type '{}'", name);
}

} // namespace kiln
