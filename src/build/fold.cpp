#include "build/fold_kit.hpp"

#include "base/text.hpp"
#include "binary/describe.hpp"
#include "binary/hardware.hpp"
#include "binary/markers.hpp"
#include "build/ptx_constants.hpp"
#include "build/shared_memory.hpp"
#include "image/image.hpp"

#include <algorithm>
#include <set>

namespace kiln {
namespace {

// NVRTC puts what has no linkage, as in an unnamed namespace, into a namespace of this name.
bool is_local(std::string_view lowered_name) {
    return contains(lowered_name, "_INTERNAL_") || contains(lowered_name, "_GLOBAL__N");
}

std::set<std::string> declared_in_lto_ir(const LinkRequest& link, const Reflection& linked) {
    std::set<std::string> names;
    for (const SymbolInfo& symbol : linked.symbols) {
        const auto holds_marker = [&](const Image& input) {
            return is_readable(input) && contains(input.bytes.view(), symbol.lowered_name);
        };
        if (is_spec_marker(symbol) &&
            std::none_of(link.inputs.begin(), link.inputs.end(), holds_marker)) {
            names.insert(marked_spec_name(symbol));
        }
    }
    return names;
}

// Bytes serve for any type, since the optimizer reads them as whatever type the code loads.
std::string definition(const std::string& variable, std::string_view value) {
    constexpr std::size_t widest = 256;
    const std::size_t alignment = std::min(value.size() & -value.size(), widest);
    return fmt::format("extern __constant__ const unsigned char __align__({}) {}[{}] = {{{}}};\n",
                       alignment, variable, value.size(), byte_list(value));
}

// LTO-IR whose strong const definitions replace the inline variables of JITKILN_SPEC.
Image compile_definitions(const Target& variant, const FoldKit& kit, Steps& steps) {
    std::string text = "namespace jitkiln_detail { extern \"C\" {\n";
    for (const SpecConstant& spec : variant.specs) {
        if (!spec.folded) {
            continue;
        }
        text += definition(folded_marker_name(spec.name), "\1");
        if (const auto found = kit.replaceable.find(spec.name); found != kit.replaceable.end()) {
            text += definition(found->second, spec.default_value);
        }
    }
    CompileRequest request;
    request.name = "folded-constants.cu";
    request.text = Blob(text + "}}\n");
    request.options.unknown = {"-minimal"}; // which halves the time
    request.architecture = kit.link.architecture;
    request.format = JITKILN_FORMAT_LTO_IR;
    request.relocatable = true;
    request.exact = true;
    return {request.name, request.format, steps.run<CompileStep>(request)->image};
}

// Sets the variant's image, and gives what the image holds.
Reflection link_variant(Target& variant, const FoldKit& kit, Steps& steps) {
    std::vector<const SpecConstant*> rewritten;
    for (const SpecConstant& spec : variant.specs) {
        if (spec.folded && !kit.replaceable.contains(spec.name)) {
            rewritten.push_back(&spec);
        }
    }
    LinkRequest request = kit.link;
    request.is_relink = true;
    request.inputs.push_back(compile_definitions(variant, kit, steps));
    Image& image = variant.images.front();
    if (!rewritten.empty()) {
        request.format = JITKILN_FORMAT_PTX;
        Image ptx{image.name, JITKILN_FORMAT_PTX, steps.run<LinkStep>(request)->image};
        for (const SpecConstant* spec : rewritten) {
            ptx.bytes = Blob(fold_in_ptx(ptx, spec->symbol, spec->offset, spec->default_value));
        }
        if (image.format == JITKILN_FORMAT_PTX) {
            image = std::move(ptx);
            return reflect(image);
        }
        request.inputs = {std::move(ptx)};
        request.format = JITKILN_FORMAT_CUBIN;
        request.lto = false;
    }
    const std::shared_ptr<const LinkResult> linked = steps.run<LinkStep>(request);
    image.bytes = linked->image;
    return linked->reflection;
}

// That a strong definition wins over an inline one is how nvJitLink behaves, not what it promises.
void check_replaced(const std::vector<SpecConstant>& wanted, const std::vector<SpecConstant>& got,
                    const FoldKit& kit) {
    for (const SpecConstant& spec : wanted) {
        const auto is_replaced = [&](const SpecConstant& other) {
            return other.name == spec.name && other.default_value == spec.default_value;
        };
        if (spec.folded && kit.replaceable.contains(spec.name) &&
            std::none_of(got.begin(), got.end(), is_replaced)) {
            fail(JITKILN_ERROR_UNSUPPORTED,
                 "cannot fold '{}': this nvJitLink did not replace the constant's definition",
                 spec.name);
        }
    }
}

void set_folded(SpecConstant& spec, const std::string& value, const FoldKit* kit) {
    if (value.size() != spec.size) {
        fail(JITKILN_ERROR_INVALID_ARGUMENT, "cannot fold {} bytes into '{}', which has {}",
             value.size(), spec.name, spec.size);
    }
    if (spec.folded && value != spec.default_value) {
        fail(JITKILN_ERROR_CONFLICT, "'{}' is folded already, so it can have no other value",
             spec.name);
    }
    spec.folded = true;
    spec.default_value = value;
    if (kit != nullptr && kit->replaceable.contains(spec.name)) {
        spec.symbol.clear();
    }
}

} // namespace

std::shared_ptr<const FoldKit> make_fold_kit(const Target& target, LinkRequest link,
                                             const LinkResult& linked, const StepContext& context) {
    if (target.specs.empty() || !link.lto) {
        return nullptr;
    }
    FoldKit kit;
    const std::set<std::string> declared = declared_in_lto_ir(link, linked.reflection);
    for (const SpecConstant& spec : target.specs) {
        if (declared.contains(spec.name) && !is_local(spec.symbol)) {
            kit.replaceable.emplace(spec.name, spec.symbol);
        }
    }
    kit.reaches_ptx = linked.is_all_lto_ir;
    if (kit.replaceable.empty() && !kit.reaches_ptx) {
        return nullptr;
    }
    kit.link = std::move(link);
    kit.link.options = linked.options;
    kit.link.input_options.clear();
    kit.time_limit = context.time_limit;
    kit.memory_limit = context.memory_limit;
    return std::make_shared<const FoldKit>(std::move(kit));
}

std::string fold_obstacle(const Target& target, std::size_t spec) {
    const SpecConstant& constant = target.specs.at(spec);
    const FoldKit* kit = target.fold_kit.get();
    if (constant.folded || (kit != nullptr && kit->replaceable.contains(constant.name))) {
        return {};
    }
    if (kit == nullptr || !kit->reaches_ptx) {
        return fmt::format(
            "'{}' may be read by code that was not linked from LTO-IR, such as a "
            "cubin, PTX, the device runtime, or a source that was built with no nvJitLink",
            constant.name);
    }
    if (!initial_value(target.images.front(), constant.symbol)) {
        return fmt::format("the variable that holds '{}' starts with addresses", constant.name);
    }
    return {};
}

Target fold_target(const Target& target, const FoldValues& values, Steps& steps) {
    Target variant = target;
    bool is_new = false;
    for (const auto& [index, value] : values) {
        if (const std::string obstacle = fold_obstacle(target, index); !obstacle.empty()) {
            fail(JITKILN_ERROR_UNSUPPORTED, "cannot fold: {}", obstacle);
        }
        is_new = is_new || !target.specs[index].folded;
        set_folded(variant.specs[index], value, target.fold_kit.get());
    }
    if (is_new) {
        const FoldKit& kit = *target.fold_kit;
        std::vector<SpecConstant> specs = variant.specs;
        describe(variant, {link_variant(variant, kit, steps)});
        check_replaced(specs, variant.specs, kit);
        variant.specs = std::move(specs);
        variant.reflection.has_writable_state &= target.reflection.has_writable_state;
    }
    return variant;
}

BinaryPtr fold(const Binary& binary, std::size_t target, const FoldValues& values,
               const std::stop_token& stop) {
    const Target& original = binary.targets().at(target);
    StepContext context{.directory = "/", .stop = stop}; // a fold reads no file of the user's
    if (original.fold_kit) {
        context.time_limit = original.fold_kit->time_limit;
        context.memory_limit = original.fold_kit->memory_limit;
    }
    Steps steps(binary.compiler()->engine(), std::move(context));
    std::vector<Target> variant;
    variant.push_back(fold_target(original, values, steps));
    if (find_hardware(original.architecture.number) != nullptr) {
        check_shared_fit(variant.front(), original.architecture.number);
    }
    return std::make_shared<const Binary>(binary.compiler(), std::move(variant), binary.output(),
                                          steps.cache());
}

} // namespace kiln
