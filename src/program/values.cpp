#include "program/values.hpp"

#include "base/text.hpp"

namespace kiln {

std::string describe_value(jitkiln_type given) {
    const std::uint32_t size = size_of(given);
    const char* article = size == 8 ? "an" : "a";
    switch (kind_of(given)) {
    case JITKILN_KIND_POINTER:
        return size == 8 ? "a pointer" : fmt::format("a {}-byte pointer", size);
    case JITKILN_KIND_INTEGER:
        return fmt::format("{} {}-byte integer", article, size);
    case JITKILN_KIND_FLOAT:
        return fmt::format("{} {}-byte float", article, size);
    case JITKILN_KIND_BYTES:
        return fmt::format("{} raw bytes", size);
    default:
        return fmt::format("of type {:#x}, which is no jitkiln_type", given);
    }
}

std::string describe_type(const ValueType& type, std::uint32_t size) {
    const std::string bytes = fmt::format("{} byte{}", size, size == 1 ? "" : "s");
    if (!type.name.empty()) {
        return fmt::format("'{}' ({})", type.name, bytes);
    }
    const bool known = type.kind != JITKILN_KIND_UNKNOWN && type.kind != JITKILN_KIND_BYTES;
    return known ? describe_value(JITKILN_TYPE(type.kind, size)) : bytes;
}

std::size_t find_spec(const std::vector<SpecConstant>& specs, std::string_view name) {
    if (name.starts_with("::")) {
        name.remove_prefix(2);
    }
    for (std::size_t i = 0; i < specs.size(); ++i) {
        if (specs[i].name == name) {
            return i;
        }
    }
    std::vector<std::string> names;
    names.reserve(specs.size());
    for (const SpecConstant& spec : specs) {
        names.push_back(spec.name);
    }
    fail(JITKILN_ERROR_NOT_FOUND, "there is no specialization constant '{}'{}", name,
         nearest_names(name, names));
}

void check_spec_type(const SpecConstant& spec, jitkiln_type given) {
    if (!accepts(spec.type.kind, spec.size, given)) {
        fail(JITKILN_ERROR_INVALID_ARGUMENT,
             "specialization constant '{}': the value is {}, but the constant is {}", spec.name,
             describe_value(given), describe_type(spec.type, spec.size));
    }
}

} // namespace kiln
