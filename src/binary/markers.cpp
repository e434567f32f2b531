#include "binary/markers.hpp"

#include "base/hash.hpp"
#include "base/text.hpp"
#include "binary/describe.hpp"
#include "image/initial_values.hpp"
#include "types/names.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <set>

namespace kiln {
namespace {

constexpr std::string_view folded_prefix = "jitkiln_folded_";

// In the images of release 1.0, whose bundles still open.
constexpr std::string_view old_shared_marker = "14jitkiln_detail17__uses_max_sharedI";

constexpr std::string_view spec_prefix = "__jitkiln_spec_";

// ns::__jitkiln_spec_radius<float [3], float, true>
struct Marker {
    std::string name;      // "ns::radius"
    std::string type;      // "float [3]"
    std::string item_type; // of an array's elements, or under an enum
};

// The types stay empty if their names are too long to demangle.
Marker read_marker(const SymbolInfo& symbol) {
    std::string name = symbol.name.substr(0, symbol.name.find('<'));
    const std::size_t scope = name.rfind(':') + 1;
    if (name.compare(scope, spec_prefix.size(), spec_prefix) != 0) {
        fail(JITKILN_ERROR_BAD_IMAGE, "cannot read the specialization constant behind {}",
             symbol.lowered_name);
    }
    name.erase(scope, spec_prefix.size());
    const std::vector<std::string> arguments = template_arguments(symbol.name);
    return arguments.size() == 3 ? Marker{name, arguments[0], arguments[1]} : Marker{name, {}, {}};
}

ValueType type_of(const Marker& marker) {
    if (marker.type.empty()) {
        return {};
    }
    ValueType type = describe_type(marker.type);
    const ValueType item = describe_type(marker.item_type);
    if (marker.type.ends_with(']') && !contains(marker.type, "(*)")) {
        return {type.name, JITKILN_KIND_STRUCT, JITKILN_SCALAR_NONE, item.scalar};
    }
    if (marker.type != marker.item_type) {
        return {type.name, JITKILN_KIND_INTEGER, item.scalar};
    }
    if (type.kind == JITKILN_KIND_UNKNOWN) {
        type.kind = JITKILN_KIND_STRUCT;
    }
    return type;
}

// One image's variables, for any number of look-ups.
struct Variables {
    using Index = std::multimap<std::string_view, const SymbolInfo*>;

    Variables(const Image& image, const Reflection& reflection) : values(image) {
        for (const SymbolInfo& symbol : reflection.symbols) {
            by_name.emplace(symbol.name, &symbol);
            by_lowered_name.emplace(symbol.lowered_name, &symbol);
        }
    }

    InitialValues values;
    Index by_name;
    Index by_lowered_name;
};

const SymbolInfo& variable_of(const Marker& marker, const Variables& variables) {
    const auto named = [](const std::string& name, const Variables::Index& index) {
        std::vector<const SymbolInfo*> found;
        for (auto [entry, end] = index.equal_range(name); entry != end; ++entry) {
            if (entry->second->space == JITKILN_SPACE_CONSTANT) {
                found.push_back(entry->second);
            }
        }
        return found;
    };
    std::vector<const SymbolInfo*> found = named(marker.name, variables.by_name);
    if (found.empty()) { // inside extern "C", the variable's name has no namespace
        found = named(marker.name.substr(marker.name.rfind(':') + 1), variables.by_lowered_name);
    }
    if (found.size() != 1) {
        fail(JITKILN_ERROR_LINK,
             "specialization constant '{}': {} __constant__ variables have this name, and one "
             "must; sources share a constant only outside unnamed namespaces",
             marker.name, found.size());
    }
    if (variables.by_lowered_name.count(found.front()->lowered_name) > 1) {
        fail(JITKILN_ERROR_LINK,
             "specialization constant '{}': another source has a static or const variable of this "
             "name, and the driver cannot tell the two apart; rename one",
             marker.name);
    }
    return *found.front();
}

SpecConstant read_spec(const Marker& marker, const Variables& variables) {
    const SymbolInfo& variable = variable_of(marker, variables);
    std::optional<std::string> value = variables.values.of(variable.lowered_name);
    if (!value) {
        fail(JITKILN_ERROR_UNSUPPORTED,
             "specialization constant '{}': its default holds an address, which is not known "
             "before the module is loaded; make it nullptr, and set the value from the host",
             marker.name);
    }
    SpecConstant spec;
    spec.name = marker.name;
    spec.symbol = variable.lowered_name;
    spec.size = static_cast<std::uint32_t>(value->size());
    spec.type = type_of(marker);
    spec.default_value = std::move(*value);
    if (spec.size == 0 || spec.size != variable.size || !is_consistent(spec.type, spec.size)) {
        fail(JITKILN_ERROR_LINK,
             "specialization constant '{}' is declared as '{}', but its variable has {} bytes; "
             "declare it alike in every source",
             spec.name, spec.type.name, variable.size);
    }
    return spec;
}

// What one source declared.
struct Declaration {
    Marker marker;
    std::optional<std::string> default_copy;
    std::shared_ptr<const Variables> variables;
};

void check_agreement(const Declaration& first, const Declaration& other) {
    const auto conflict = [&](const std::string& how) {
        fail(JITKILN_ERROR_LINK,
             "the declarations of specialization constant '{}' conflict: {}; declare it alike in "
             "every source, best in one header",
             first.marker.name, how);
    };
    if (first.marker.type != other.marker.type) {
        conflict(fmt::format("one is '{}' and another '{}'", first.marker.type, other.marker.type));
    }
    if (first.default_copy != other.default_copy) {
        conflict("their defaults differ");
    }
}

std::map<std::string, Declaration> read_declarations(const std::vector<Image>& images,
                                                     const std::vector<Reflection>& reflections) {
    std::map<std::string, Declaration> declarations;
    for (std::size_t i = 0; i < images.size(); ++i) {
        std::shared_ptr<const Variables> variables;
        for (const SymbolInfo& symbol : reflections[i].symbols) {
            if (is_spec_marker(symbol)) {
                if (!variables) {
                    variables = std::make_shared<const Variables>(images[i], reflections[i]);
                }
                const Declaration own{read_marker(symbol),
                                      variables->values.of(symbol.lowered_name), variables};
                check_agreement(declarations.emplace(own.marker.name, own).first->second, own);
            }
        }
    }
    return declarations;
}

} // namespace

bool is_spec_marker(const SymbolInfo& symbol) {
    return symbol.space == JITKILN_SPACE_CONSTANT && contains(symbol.lowered_name, spec_prefix);
}

std::string marked_spec_name(const SymbolInfo& marker) {
    return read_marker(marker).name;
}

std::string folded_marker_name(std::string_view spec_name) {
    return std::string(folded_prefix) + hash(spec_name).hex();
}

std::vector<SpecConstant> take_marked_specs(const std::vector<Image>& images,
                                            std::vector<Reflection>& reflections) {
    std::vector<SpecConstant> specs;
    std::set<std::string> variables;
    for (const auto& [name, declaration] : read_declarations(images, reflections)) {
        SpecConstant spec = read_spec(declaration.marker, *declaration.variables);
        if (!variables.insert(spec.symbol).second) {
            fail(JITKILN_ERROR_LINK,
                 "specialization constant '{}' shares the variable '{}' with another; declare "
                 "them outside extern \"C\"",
                 name, spec.symbol);
        }
        if (declaration.variables->by_lowered_name.contains(folded_marker_name(name))) {
            spec.folded = true;
            spec.symbol.clear();
        }
        specs.push_back(std::move(spec));
    }
    for (Reflection& reflection : reflections) {
        std::erase_if(reflection.symbols, [&](const SymbolInfo& symbol) {
            return variables.contains(symbol.lowered_name) || is_spec_marker(symbol) ||
                   contains(symbol.lowered_name, old_shared_marker) ||
                   symbol.lowered_name.starts_with(folded_prefix);
        });
    }
    return specs;
}

} // namespace kiln
