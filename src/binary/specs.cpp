#include "binary/specs.hpp"

#include "binary/describe.hpp"
#include "binary/lookup.hpp"
#include "binary/markers.hpp"
#include "binary/values.hpp"
#include "image/image.hpp"

#include <algorithm>
#include <set>

namespace kiln {
namespace {

const SymbolInfo& declared_variable(const Target& target, const SpecDeclaration& declaration) {
    try {
        const NameIndex symbols(target.reflection.symbols, target.lowered_names);
        const SymbolInfo& variable = target.reflection.symbols[symbols.find(declaration.symbol)];
        if (variable.space != JITKILN_SPACE_CONSTANT) {
            fail(JITKILN_ERROR_INVALID_ARGUMENT, "'{}' is not a __constant__", variable.name);
        }
        if (variable.is_const) {
            fail(JITKILN_ERROR_INVALID_ARGUMENT,
                 "'{}' is const, so the compiler builds its value into the code; remove the const",
                 variable.name);
        }
        return variable;
    } catch (Error& error) {
        error.message =
            fmt::format("specialization constant '{}': {}", declaration.name, error.message);
        throw;
    }
}

std::optional<std::string> first_bytes(const Target& target, const std::string& lowered_name) {
    const auto defines = [&](const Image& image) {
        const std::vector<SymbolInfo> symbols = reflect(image).symbols;
        return std::any_of(symbols.begin(), symbols.end(), [&](const SymbolInfo& symbol) {
            return symbol.lowered_name == lowered_name;
        });
    };
    for (const Image& image : target.images) {
        if (target.images.size() == 1 || (is_readable(image) && defines(image))) {
            return initial_value(image, lowered_name);
        }
    }
    return std::nullopt;
}

// The default stays empty if the image does not tell it.
SpecConstant declare(const Target& target, const SpecDeclaration& declaration) {
    const SymbolInfo& variable = declared_variable(target, declaration);
    const std::uint64_t rest = variable.size - std::min(declaration.offset, variable.size);
    const std::uint64_t size = declaration.type == 0 ? rest : size_of(declaration.type);
    if (size == 0 || size > rest) {
        fail(
            JITKILN_ERROR_INVALID_ARGUMENT,
            "specialization constant '{}': {} bytes at offset {} are not within '{}', which has {}",
            declaration.name, size, declaration.offset, variable.name, variable.size);
    }
    SpecConstant spec;
    spec.name = declaration.name;
    spec.symbol = variable.lowered_name;
    spec.offset = static_cast<std::uint32_t>(declaration.offset);
    spec.size = static_cast<std::uint32_t>(size);
    spec.type = declared_type(declaration.type);
    const std::optional<std::string> bytes = first_bytes(target, spec.symbol);
    if (bytes && bytes->size() == variable.size) {
        spec.default_value = bytes->substr(spec.offset, spec.size);
    }
    spec.folded = first_bytes(target, folded_marker_name(spec.name)).has_value();
    return spec;
}

void set_default(SpecConstant& spec, const SpecDefault& given) {
    if (given.type != 0) {
        check_spec_type(spec, given.type);
    }
    std::string value = given.type != 0 ? given.value : parse_spec_text(spec, given.value);
    if (spec.folded && value != spec.default_value) {
        fail(JITKILN_ERROR_CONFLICT,
             "specialization constant '{}' is folded into the input, so it can have no other value",
             spec.name);
    }
    spec.default_value = std::move(value);
}

} // namespace

void merge_settings(SpecSettings& settings, const SpecSettings& more) {
    for (const SpecDeclaration& declaration : more.declarations) {
        std::erase_if(settings.declarations,
                      [&](const SpecDeclaration& old) { return old.name == declaration.name; });
        settings.declarations.push_back(declaration);
    }
    for (const auto& [name, value] : more.defaults) {
        settings.defaults.insert_or_assign(name, value);
    }
}

void check_distinct(const std::vector<SpecConstant>& specs) {
    std::set<std::string_view> names;
    std::vector<const SpecConstant*> placed;
    for (const SpecConstant& spec : specs) {
        if (!names.insert(spec.name).second) {
            fail(JITKILN_ERROR_INVALID_ARGUMENT,
                 "there are two specialization constants called '{}'; give one another name",
                 spec.name);
        }
        if (!spec.symbol.empty()) {
            placed.push_back(&spec);
        }
    }
    std::sort(placed.begin(), placed.end(), [](const SpecConstant* a, const SpecConstant* b) {
        return std::tie(a->symbol, a->offset) < std::tie(b->symbol, b->offset);
    });
    for (std::size_t i = 1; i < placed.size(); ++i) {
        const SpecConstant& a = *placed[i - 1];
        const SpecConstant& b = *placed[i];
        if (a.symbol == b.symbol && b.offset - a.offset < a.size) {
            fail(JITKILN_ERROR_INVALID_ARGUMENT,
                 "the specialization constants '{}' ({} bytes at offset {}) and '{}' (at offset "
                 "{}) overlap",
                 a.name, a.size, a.offset, b.name, b.offset);
        }
    }
}

void apply_settings(Target& target, const SpecSettings& settings) {
    for (const SpecDeclaration& declaration : settings.declarations) {
        target.specs.push_back(declare(target, declaration));
    }
    check_distinct(target.specs);
    for (const auto& [name, value] : settings.defaults) {
        set_default(target.specs[find_spec(target.specs, name)], value);
    }
    for (const SpecConstant& spec : target.specs) {
        if (spec.default_value.size() != spec.size) {
            fail(JITKILN_ERROR_INVALID_ARGUMENT,
                 "specialization constant '{}' needs a default from the program, since its "
                 "variable starts with addresses, which are not known before the module is loaded",
                 spec.name);
        }
    }
}

} // namespace kiln
