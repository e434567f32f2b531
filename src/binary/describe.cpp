#include "binary/describe.hpp"

#include "binary/markers.hpp"
#include "image/image.hpp"
#include "types/values.hpp"

#include <algorithm>

namespace kiln {
namespace {

// Images that are not linked yet may each define one inline or template item.
template <class Item>
void remove_repeats(std::vector<Item>& items) {
    const auto key = [](const Item& item) { return std::tie(item.name, item.lowered_name); };
    std::stable_sort(items.begin(), items.end(),
                     [&](const Item& a, const Item& b) { return key(a) < key(b); });
    items.erase(std::unique(items.begin(), items.end(),
                            [&](const Item& a, const Item& b) { return key(a) == key(b); }),
                items.end());
}

// A signature may come from a declaration that the linked definition does not match. The image is
// right about sizes, so such a signature is of no use.
void apply_signature(KernelInfo& kernel, const std::vector<ValueType>& types) {
    const bool matches = std::equal(
        types.begin(), types.end(), kernel.params.begin(), kernel.params.end(),
        [](const ValueType& type, const Param& param) { return is_consistent(type, param.size); });
    for (std::size_t i = 0; matches && i < types.size(); ++i) {
        kernel.params[i].type = types[i];
    }
}

} // namespace

bool is_consistent(const ValueType& type, std::uint32_t size) {
    if (type.scalar != JITKILN_SCALAR_NONE && scalar_size(type.scalar) != size) {
        return false;
    }
    return type.kind != JITKILN_KIND_POINTER || size == sizeof(std::uint64_t);
}

std::vector<Reflection> reflect_images(const std::vector<Image>& images) {
    std::vector<Reflection> reflections;
    reflections.reserve(images.size());
    for (const Image& image : images) {
        reflections.push_back(is_readable(image) ? reflect(image) : Reflection());
    }
    return reflections;
}

void describe(Target& target, std::vector<Reflection> reflections) {
    target.specs = take_marked_specs(target.images, reflections);
    Reflection& all = target.reflection = std::move(reflections.front());
    for (std::size_t i = 1; i < reflections.size(); ++i) {
        std::ranges::move(reflections[i].kernels, std::back_inserter(all.kernels));
        std::ranges::move(reflections[i].symbols, std::back_inserter(all.symbols));
        all.has_writable_state |= reflections[i].has_writable_state;
    }
    if (reflections.size() > 1) {
        remove_repeats(all.kernels);
        remove_repeats(all.symbols);
    }
    for (SymbolInfo& symbol : all.symbols) {
        symbol.is_const |= target.const_variables.contains(symbol.lowered_name) ||
                           target.const_variables.contains(symbol.name);
    }
    for (KernelInfo& kernel : all.kernels) {
        const auto signature = target.signatures.find(kernel.lowered_name);
        if (signature != target.signatures.end()) {
            apply_signature(kernel, signature->second);
        }
    }
}

void describe_code(Target& target, const Code& code) {
    Architecture& label = target.architecture;
    target.cuda_version = label.is_virtual ? code.cuda_version : 0;
    // sm_90 and sm_90a run on the same devices.
    if (code.architecture.suffix != '\0' && label.suffix != 'a' &&
        (label.is_virtual || label.number > 90)) {
        label.suffix = code.architecture.suffix;
    }
}

void warn(Target& target, Log& log, const std::string& text) {
    target.log += fmt::format("warning: {}\n", text);
    target.diagnostics.push_back({"", 0, JITKILN_SEVERITY_WARNING, text});
    log.write(JITKILN_SEVERITY_WARNING, "{}", text);
}

} // namespace kiln
