#include "link/failure.hpp"

#include "base/text.hpp"
#include "image/host_libraries.hpp"
#include "image/units.hpp"
#include "types/names.hpp"

#include <algorithm>
#include <unordered_set>

namespace kiln {
namespace {

constexpr std::size_t most_listed = 10;

std::string quoted_list(std::vector<std::string> names) {
    const std::size_t count = names.size();
    names.resize(std::min(count, most_listed));
    return count == 0 ? ""
                      : fmt::format("'{}'{}", join(names, "', '"),
                                    count > most_listed ? " and the rest" : "");
}

/// A definition with the same C++ name has other parameters, or differs in extern "C".
std::string near_miss_hint(const MissingSymbol& missing, const LinkInputs& inputs) {
    const std::string wanted = plain_name(missing.name);
    const std::string_view before_arguments = std::string_view(wanted).substr(0, wanted.find('<'));
    const std::string_view last_word = before_arguments.substr(before_arguments.rfind(':') + 1);
    for (const LinkUnit& unit : inputs.units) {
        for (const LinkSymbol& symbol : unit.symbols()) {
            if (!symbol.is_defined || symbol.name == missing.name ||
                !contains(symbol.name, last_word) || plain_name(symbol.name) != wanted) {
                continue;
            }
            const bool both_mangled = symbol.name != wanted && missing.name != wanted;
            return fmt::format("'{}' defines '{}', so {}", unit.code.name, demangle(symbol.name),
                               both_mangled ? "the prototypes do not match"
                                            : "only one of the two is extern \"C\"");
        }
    }
    return {};
}

std::string hidden_definition_hint(const MissingSymbol& missing, const LinkInputs& inputs) {
    const std::string wanted = demangle(missing.name);
    for (const LinkUnit& unit : inputs.units) {
        if (unit.linkage && std::ranges::any_of(unit.linkage->hidden, [&](auto& name) {
                return demangle(name) == wanted;
            })) {
            return fmt::format("'{}' keeps its definition to itself: it is static there, or that "
                               "input was built without -rdc",
                               unit.code.name);
        }
    }
    return {};
}

std::string hint(const MissingSymbol& missing, const LinkInputs& inputs) {
    for (const std::string& text :
         {near_miss_hint(missing, inputs), hidden_definition_hint(missing, inputs),
          host_library_hint(plain_name(missing.name))}) {
        if (!text.empty()) {
            return text;
        }
    }
    if (!is_device_runtime_name(missing.name)) {
        return "no input exports it: add the source, object or library that defines it, built with "
               "-rdc";
    }
    return inputs.has_device_runtime()
               ? "CUDA's device runtime does not have it: call it from the host"
               : "it belongs to CUDA's device runtime: add libcudadevrt.a as an input";
}

/// An input that lacks a definition may be cut short, or be PTX from a build without -rdc.
std::string searched_inputs(const std::vector<MissingSymbol>& missing, const LinkInputs& inputs) {
    std::vector<std::string> names;
    for (const LinkUnit& unit : inputs.units) {
        if (unit.role != LinkUnit::Role::runtime && unit.code.name != missing.front().input) {
            names.push_back(unit.code.name);
        }
    }
    return quoted_list(names);
}

std::string_view quoted_after(std::string_view line, std::string_view mark) {
    const std::size_t at = line.find(mark);
    if (at == std::string_view::npos) {
        return {};
    }
    line.remove_prefix(at + mark.size());
    return line.substr(0, line.find('\''));
}

std::string user_of(std::string_view name, const Selection& selection) {
    for (const LinkUnit* unit : selection.units) {
        for (const LinkSymbol& symbol : unit->symbols()) {
            if (symbol.name == name) {
                return unit->code.name;
            }
        }
    }
    return {};
}

/// The first error in the log, or else its first line.
std::string first_complaint(const LinkerRun& run) {
    for (const Diagnostic& each : read_linker_log(run.log)) {
        if (each.severity == JITKILN_SEVERITY_ERROR) {
            return each.line == 0 ? each.text : fmt::format("line {}: {}", each.line, each.text);
        }
    }
    if (run.log.starts_with("ERROR 9: finish")) {
        return "this nvJitLink prints its reason and does not return it; see the log";
    }
    return run.log.empty() ? "it gave no reason" : run.log.substr(0, run.log.find('\n'));
}

/// Function bodies are parsed late, and LLVM's complaints about them name no input.
bool is_bitcode_error(std::string_view log) {
    return contains(log, "error: Unexpected end of file") ||
           contains(log, "error: Invalid abbrev") || contains(log, "error: Invalid record") ||
           contains(log, "error: Malformed block");
}

Error with_log(jitkiln_status status, std::string message, const LinkerRun& run) {
    Error error(status, std::move(message));
    error.log = run.log;
    error.diagnostics = read_linker_log(run.log);
    for (Diagnostic& each : error.diagnostics) {
        each.file = run.refused != nullptr ? run.refused->name : "";
    }
    return error;
}

} // namespace

Error undefined_symbols_error(const std::vector<MissingSymbol>& missing, const LinkInputs& inputs) {
    Error error(JITKILN_ERROR_LINK, "");
    std::vector<std::string> lines;
    for (const MissingSymbol& each : missing) {
        std::string text = fmt::format("undefined symbol '{}'", demangle(each.name));
        if (!each.input.empty()) {
            text += fmt::format(", used by '{}'", each.input);
        }
        if (lines.size() < most_listed) {
            text += "; " + hint(each, inputs);
            lines.push_back(text);
        }
        error.diagnostics.push_back({each.input, 0, JITKILN_SEVERITY_ERROR, std::move(text)});
    }
    if (missing.size() > most_listed) {
        lines.push_back(fmt::format("and {} more", missing.size() - most_listed));
    }
    if (const std::string searched = searched_inputs(missing, inputs); !searched.empty()) {
        lines.push_back("searched: " + searched);
    }
    for (std::size_t index = 0; index < std::min(inputs.left_out.size(), most_listed); ++index) {
        lines.push_back("not searched: " + inputs.left_out[index]);
    }
    error.message = join(lines, "\n");
    return error;
}

std::vector<MissingSymbol> missing_in_log(std::string_view log, const Selection& selection) {
    std::vector<MissingSymbol> missing;
    std::unordered_set<std::string_view> seen;
    for (const std::string_view line : split(log, '\n')) {
        for (const char* mark : {"Undefined reference to '", "Unresolved extern function '",
                                 "Unresolved extern variable '"}) {
            const std::string_view name = quoted_after(line, mark);
            if (!name.empty() && seen.insert(name).second) {
                missing.push_back({std::string(name), user_of(name, selection)});
            }
        }
    }
    return missing;
}

void check_inputs_were_read(const LinkerRun& run, const std::vector<const Image*>& inputs,
                            std::uint32_t linker_version) {
    const std::string version = cuda_version_text(linker_version);
    if (run.refused != nullptr && contains(run.log, "may need newer version")) {
        throw with_log(
            JITKILN_ERROR_BAD_IMAGE,
            fmt::format("'{}' is LTO-IR {}, which is newer than nvJitLink {} or damaged; "
                        "use a newer toolkit, or build the input with this one",
                        run.refused->name, list_units(*run.refused).at(0).code.at(0).version,
                        version),
            run);
    }
    if (run.refused != nullptr) {
        throw with_log(JITKILN_ERROR_LINK,
                       fmt::format("nvJitLink {} cannot use '{}': {}", version, run.refused->name,
                                   first_complaint(run)),
                       run);
    }
    for (const Image* input : inputs) {
        if (contains(run.log, input->name + ": parse ") ||
            contains(run.log, input->name + " (1, 0): parse ") ||
            (inputs.size() == 1 && is_bitcode_error(run.log))) {
            throw with_log(
                JITKILN_ERROR_BAD_IMAGE,
                fmt::format("'{}' is truncated or damaged: nvJitLink {} cannot parse its "
                            "LTO-IR",
                            input->name, version),
                run);
        }
    }
}

Error linker_error(const LinkerRun& run, const std::vector<const Image*>& inputs) {
    std::vector<std::string> names;
    for (const Image* input : inputs) {
        names.push_back(input->name);
    }
    return with_log(JITKILN_ERROR_LINK,
                    fmt::format("cannot link {}: {}", quoted_list(names), first_complaint(run)),
                    run);
}

std::string quoted_names(const std::vector<Image>& inputs) {
    std::vector<std::string> names;
    for (const Image& input : inputs) {
        names.push_back(input.name);
    }
    return quoted_list(names);
}

} // namespace kiln
