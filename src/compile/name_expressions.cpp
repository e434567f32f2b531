#include "compile/name_expressions.hpp"

#include "base/text.hpp"
#include "compile/signature.hpp"
#include "types/names.hpp"

#include <algorithm>
#include <utility>

namespace kiln {
namespace {

// NVRTC compiles each name as such a line of a file of its own.
constexpr std::string_view name_file = "__nv_name_map";
constexpr std::string_view name_pragma = "#pragma nv_mangled_name ";

constexpr std::string_view appendix_name = "jitkiln/kernel-names";

std::string_view expression_of(const Message& message) {
    const std::string_view line = message.source_line;
    return is_about_name_expression(message) && line.starts_with(name_pragma)
               ? trim(line.substr(name_pragma.size()))
               : std::string_view();
}

std::string address_of(std::string_view name) {
    std::string text(trim(name));
    std::replace_if(
        text.begin(), text.end(), [](char letter) { return letter >= 0 && letter < ' '; }, ' ');
    // A cast, which picks one of several overloads, is an address as it stands.
    const std::string_view word = first_word(text);
    const bool is_address = text.starts_with('&') || text.starts_with('(') ||
                            word == "static_cast" || word == "reinterpret_cast" ||
                            word == "const_cast";
    return is_address ? text : '&' + text;
}

bool is_not_declared(const Message& error) {
    return error.says("is undefined") || error.says("has no member") || error.says("has no \"") ||
           error.says("must be a class or namespace name");
}

bool is_kernel(const Declaration& declaration, const Words& macros) {
    return declaration.kind == Declaration::function && declaration.owner == Declaration::none &&
           declaration.has_any(macros);
}

struct Kernel {
    Conditions conditions;
    bool is_nameable = true;
};

// By qualified name; more than one if they lie in different branches of an #if.
std::map<std::string, std::vector<Kernel>> find_kernels(const Sources& sources) {
    const Words macros = sources.spellings_of("__global__");
    std::map<std::string, std::vector<Kernel>> kernels;
    for (const Sources::Entry& entry : sources.entries()) {
        const auto is_in_text = [&](std::string_view word) {
            return contains(entry.file.text(), word);
        };
        if (!entry.is_included || std::none_of(macros.begin(), macros.end(), is_in_text)) {
            continue;
        }
        for (const Declaration& one : entry.file.declarations()) {
            if (is_kernel(one, macros) && !one.body.empty() && !one.name.empty()) {
                kernels[one.scope + std::string(one.name)].push_back(
                    {{entry.conditions.lines + one.conditions.lines,
                      entry.conditions.depth + one.conditions.depth},
                     !one.is_template && !one.is_qualified && !macros.contains(one.name)});
            }
        }
    }
    return kernels;
}

} // namespace

bool is_about_name_expression(const Message& message) {
    return message.diagnostic.file == name_file;
}

NameExpressions::NameExpressions(const std::vector<std::string>& names, bool are_optional)
    : are_optional_(are_optional) {
    for (const std::string& name : names) {
        std::string address = address_of(name);
        if (address == "&" || address.ends_with('\\')) {
            fail(JITKILN_ERROR_INVALID_ARGUMENT,
                 "'{}' is not the name of a kernel or a variable; write one like ns::scale<float>",
                 name);
        }
        names_.push_back({name, std::move(address), true, {}});
    }
}

bool NameExpressions::guess(std::string_view name) {
    std::string address = address_of(name);
    const bool is_new = std::none_of(names_.begin(), names_.end(),
                                     [&](const Name& known) { return known.address == address; });
    if (is_new) {
        names_.push_back({"", std::move(address), true, {}});
    }
    return is_new;
}

void NameExpressions::ask_if_const(const std::string& variable) {
    const std::string name = address_of(demangle(variable)).substr(1);
    names_.push_back({"", const_probe_expression(name), false, {}, variable});
}

void NameExpressions::guess_kernels(const Sources& sources, bool may_add_text) {
    for (const auto& [name, definitions] : find_kernels(sources)) {
        const Conditions& first = definitions[0].conditions;
        const bool is_overloaded =
            std::any_of(definitions.begin() + 1, definitions.end(), [&](const Kernel& other) {
                return other.conditions == first || other.conditions.depth == 0 || first.depth == 0;
            });
        if (is_overloaded || !definitions[0].is_nameable) {
            continue;
        }
        if (first.depth == 0) {
            guess(name);
        } else if (may_add_text) {
            // The same #if lines at the end of the source tell whether the kernel was compiled. If
            // not, the macro names a probe, which is harmless.
            const std::string macro = fmt::format("__JITKILN_KERNEL_{}", names_.size());
            appendix_ += fmt::format("#define {} ::__jitkiln::__nothing<>\n", macro);
            for (const Kernel& kernel : definitions) {
                appendix_ += fmt::format("{0}#undef {1}\n#define {1} {2}\n",
                                         kernel.conditions.lines, macro, name);
                for (std::size_t i = 0; i < kernel.conditions.depth; ++i) {
                    appendix_ += "#endif\n";
                }
            }
            guess(macro);
        }
    }
}

bool NameExpressions::mend(const Messages& errors) {
    std::map<std::string_view, Messages> by_expression;
    bool changed = false;
    for (const Message& error : errors) {
        by_expression[expression_of(error)].push_back(error);
        if (error.diagnostic.file == appendix_name && !appendix_.empty()) {
            appendix_.clear();
            changed = true;
        }
    }
    const bool are_probes_at_fault =
        std::any_of(errors.begin(), errors.end(),
                    [](const Message& error) { return error.diagnostic.file == probe_header; });
    changed |=
        0 < std::erase_if(names_, [&](const Name& name) {
            const auto found = by_expression.find(name.address);
            return found != by_expression.end() &&
                   (name.asked.empty() || (are_optional_ && is_not_declared(found->second[0])));
        });
    for (Name& name : names_) {
        if (const auto found = by_expression.find(name.address); found != by_expression.end()) {
            // The address of a __managed__ variable is no constant.
            if (name.refusals.empty() && found->second[0].says("must have a constant value")) {
                name.refusals = found->second;
                changed = true;
            }
        } else if (are_probes_at_fault || by_expression.contains(probe_expression(name.address))) {
            changed |= std::exchange(name.has_probe, false);
        }
    }
    return changed;
}

void NameExpressions::explain(Messages& messages) const {
    Messages kept;
    std::string last;
    for (Message& message : messages) {
        const std::string_view expression = expression_of(message);
        const auto name = std::find_if(names_.begin(), names_.end(), [&](const Name& one) {
            return one.address == expression && !one.asked.empty();
        });
        if (name != names_.end()) {
            // After the cause, NVRTC adds an error that only quotes the name.
            if (std::exchange(last, name->address) != name->address ||
                !message.says("Input name expression was")) {
                kept.push_back(make_message(message.diagnostic.severity,
                                            fmt::format("in the name expression '{}': {}",
                                                        name->asked, message.diagnostic.text)));
            }
        } else if (expression.empty() &&
                   (message.is_error() || message.diagnostic.file != appendix_name)) {
            kept.push_back(std::move(message));
        }
    }
    messages = std::move(kept);
}

void NameExpressions::fill(NvrtcInput& input) const {
    for (const Name& name : names_) {
        if (name.refusals.empty()) {
            input.names.push_back(name.address);
            if (name.has_probe) {
                input.names.push_back(probe_expression(name.address));
            }
        }
    }
    if (!appendix_.empty()) {
        input.text += fmt::format("\n#line 1 \"{}\"\n{}", appendix_name, appendix_);
    }
}

bool NameExpressions::needs_symbols() const {
    return std::any_of(names_.begin(), names_.end(),
                       [](const Name& name) { return !name.refusals.empty(); });
}

Messages NameExpressions::collect(const NvrtcOutput& output, const std::vector<SymbolInfo>& symbols,
                                  CompileResult& result) const {
    Messages errors;
    for (const Name& name : names_) {
        if (!name.refusals.empty()) {
            const Spelling wanted = comparable_name(name.address);
            const auto symbol =
                std::find_if(symbols.begin(), symbols.end(), [&](const SymbolInfo& one) {
                    return one.space == JITKILN_SPACE_MANAGED &&
                           comparable_name(one.name) == wanted;
                });
            if (symbol == symbols.end()) {
                errors.insert(errors.end(), name.refusals.begin(), name.refusals.end());
            } else {
                result.lowered_names[name.asked] = symbol->lowered_name;
            }
            continue;
        }
        const auto lowered = output.lowered_names.find(name.address);
        if (lowered == output.lowered_names.end() ||
            lowered->second.starts_with("_ZN9__jitkiln9__nothing")) {
            continue;
        }
        if (!name.variable.empty() && tells_const(lowered->second)) {
            result.const_variables.push_back(name.variable);
        }
        if (!name.asked.empty()) {
            result.lowered_names[name.asked] = lowered->second;
        }
        if (const auto probe = output.lowered_names.find(probe_expression(name.address));
            probe != output.lowered_names.end()) {
            if (std::optional<std::vector<ValueType>> types = read_signature(probe->second)) {
                result.signatures[lowered->second] = std::move(*types);
            }
        }
    }
    return errors;
}

} // namespace kiln
