#include "binary/specs.hpp"

#include "base/text.hpp"
#include "base/tokens.hpp"
#include "binary/describe.hpp"
#include "binary/lookup.hpp"
#include "binary/markers.hpp"
#include "binary/target_types.hpp"
#include "image/initial_values.hpp"
#include "types/convert.hpp"
#include "types/records.hpp"
#include "types/saved_value.hpp"

#include <algorithm>
#include <set>

namespace kiln {
namespace {

// The variables of a target, on which the host declares constants.
class DeclaredVariables {
public:
    explicit DeclaredVariables(const Target& target)
        : symbols_(target.reflection.symbols),
          index_(symbols_, target.lowered_names, target.ask_compiler),
          images_(target.images.begin(), target.images.end()) {}

    const SymbolInfo& find(const std::string& name) const {
        const SymbolInfo& variable = symbols_[index_.find(name)];
        if (variable.space != JITKILN_SPACE_CONSTANT) {
            fail(JITKILN_ERROR_INVALID_ARGUMENT, "'{}' is not a __constant__", variable.name);
        }
        if (variable.is_const) {
            fail(JITKILN_ERROR_INVALID_ARGUMENT,
                 "'{}' is const, so the compiler builds its value into the code; remove the const",
                 variable.name);
        }
        return variable;
    }

    const std::optional<std::string>& first_bytes(const std::string& lowered_name) {
        const auto [known, is_new] = bytes_.try_emplace(lowered_name);
        const auto defines = [&](const InitialValues& image) { return image.has(lowered_name); };
        if (const auto image = std::ranges::find_if(images_, defines);
            is_new && image != images_.end()) {
            known->second = image->of(lowered_name);
        }
        return known->second;
    }

private:
    const std::vector<SymbolInfo>& symbols_;
    NameIndex index_;
    std::vector<InitialValues> images_;
    std::map<std::string, std::optional<std::string>> bytes_;
};

// Puts the constant's name before the message of an error.
template <class Call>
auto about_spec(const std::string& name, const Call& call) {
    try {
        return call();
    } catch (Error& error) {
        error.message = fmt::format("specialization constant '{}': {}", name, error.message);
        throw;
    }
}

// The default stays empty if the image does not tell it.
SpecConstant declare(DeclaredVariables& variables, const SpecDeclaration& declaration) {
    const SymbolInfo variable =
        about_spec(declaration.name, [&] { return variables.find(declaration.symbol); });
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
    const std::optional<std::string>& bytes = variables.first_bytes(spec.symbol);
    if (bytes && bytes->size() == variable.size) {
        spec.default_value = bytes->substr(spec.offset, spec.size);
    }
    spec.folded = variables.first_bytes(folded_marker_name(spec.name)).has_value();
    return spec;
}

std::string default_of(const Target& target, const SpecConstant& spec, const SpecDefault& given) {
    SuitedTypes suited;
    if (given.type == JITKILN_TYPE_VALUE) {
        return convert_spec(target, spec, RestoredValue(given.value).get(), suited);
    }
    if (given.type != 0) {
        compare_spec(target, spec, given.type, suited);
        return given.value;
    }
    const std::string word(trim(given.value));
    if (spec.type.kind == JITKILN_KIND_INTEGER && spec.type.scalar != JITKILN_SCALAR_BOOL &&
        !word.empty() && !is_digit(word[0]) && std::ranges::all_of(word, is_word_letter) &&
        spec_type(target, spec).form == JITKILN_FORM_ENUM) {
        jitkiln_value name{};
        name.kind = JITKILN_VALUE_NAME;
        name.data = word.c_str();
        return convert_spec(target, spec, name, suited);
    }
    return about_spec(spec.name, [&] { return parse_value(spec.type, spec.size, given.value); });
}

void set_default(const Target& target, SpecConstant& spec, const SpecDefault& given) {
    std::string value = default_of(target, spec, given);
    if (spec.folded && value != spec.default_value) {
        fail(JITKILN_ERROR_CONFLICT,
             "specialization constant '{}' is folded into the input, so it can have no other value",
             spec.name);
    }
    spec.default_value = std::move(value);
}

} // namespace

void merge_settings(SpecSettings& settings, const SpecSettings& more) {
    std::set<std::string_view> names;
    for (const SpecDeclaration& declaration : more.declarations) {
        names.insert(declaration.name);
    }
    std::erase_if(settings.declarations,
                  [&](const SpecDeclaration& old) { return names.contains(old.name); });
    settings.declarations.insert(settings.declarations.end(), more.declarations.begin(),
                                 more.declarations.end());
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
    if (!settings.declarations.empty()) {
        DeclaredVariables variables(target);
        for (const SpecDeclaration& declaration : settings.declarations) {
            target.specs.push_back(declare(variables, declaration));
        }
    }
    check_distinct(target.specs);
    const SpecIndex index(target.specs);
    for (const auto& [name, value] : settings.defaults) {
        set_default(target, target.specs[index.find(name)], value);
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

void write_defaults(Target& target) {
    const auto& defaults = target.spec_settings.defaults;
    target.default_not_in_images.clear();
    if (defaults.empty()) {
        return;
    }
    if (!std::ranges::all_of(target.images, is_readable)) {
        target.default_not_in_images = defaults.begin()->first;
        return;
    }
    for (Image& image : target.images) {
        const InitialValues values(image);
        std::vector<ConstantBytes> changes;
        std::string_view first;
        for (const SpecConstant& spec : target.specs) {
            if (!spec.folded && defaults.contains(spec.name) && values.has(spec.symbol)) {
                first = changes.empty() ? std::string_view(spec.name) : first;
                changes.push_back({spec.symbol, spec.offset, spec.default_value});
            }
        }
        if (const std::optional<Blob> bytes =
                changes.empty() ? image.bytes : values.with(changes)) {
            image.bytes = *bytes;
        } else {
            target.default_not_in_images = first;
        }
    }
}

SpecIndex::SpecIndex(const std::vector<SpecConstant>& specs) : specs_(specs) {
    for (std::size_t i = 0; i < specs.size(); ++i) {
        indexes_.emplace(specs[i].name, i);
    }
}

std::size_t SpecIndex::find(std::string_view name) const {
    const auto found = indexes_.find(name);
    return found != indexes_.end() ? found->second : find_spec(specs_, name);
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
    fail(JITKILN_ERROR_NOT_FOUND, "there is no specialization constant '{}'{}", name,
         nearest_items(name, specs));
}

void check_spec_type(const SpecConstant& spec, jitkiln_type given) {
    if (!accepts(spec.type, spec.size, without_record(given))) {
        fail(JITKILN_ERROR_INVALID_ARGUMENT,
             "specialization constant '{}': the value is {}, but the constant is {}", spec.name,
             describe_value(without_record(given)), describe_type(spec.type, spec.size));
    }
}

void compare_spec(const Target& target, const SpecConstant& spec, jitkiln_type given,
                  SuitedTypes& suited) {
    check_spec_type(spec, given);
    if (needs_whole_type(spec.type, given)) {
        about_named("specialization constant", spec.name, "constant",
                    [&] { compare_value(spec_type(target, spec), given, suited); });
    }
}

std::string convert_spec(const Target& target, const SpecConstant& spec, const jitkiln_value& value,
                         SuitedTypes& suited) {
    if (is_raw_bytes(value) && value.count == spec.size) {
        return std::string(data_of(value));
    }
    std::string bytes(spec.size, '\0');
    about_named("specialization constant", spec.name, "constant", [&] {
        pack_value(value, spec_type(target, spec), bytes.data(), suited, spec.type.kind);
    });
    return bytes;
}

} // namespace kiln
