#include "link/link.hpp"

#include "base/text.hpp"
#include "image/image.hpp"
#include "image/ptx_edits.hpp"
#include "link/failure.hpp"
#include "link/warnings.hpp"
#include "types/names.hpp"

#include <algorithm>
#include <unordered_set>

namespace kiln {
namespace {

/// Puts the options that the selected units agree on before those of the request.
void settle_code_options(LinkRequest& request, LinkInputs& inputs) {
    std::vector<Generated> generated;
    std::vector<Generated> finished;
    for (const LinkUnit* unit : select_units(inputs).units) {
        if (unit->role != LinkUnit::Role::runtime) {
            (unit->code.format == JITKILN_FORMAT_CUBIN ? finished : generated)
                .push_back({unit->code.name, &unit->options, unit->is_lto_ir()});
        }
    }
    // A link of machine code alone still needs -g to keep debug information.
    const SettledOptions settled =
        settle_options(generated.empty() ? finished : generated, request.options);
    request.options.insert(request.options.begin(), settled.options.begin(), settled.options.end());
    if (!generated.empty()) {
        inputs.warnings.insert(inputs.warnings.end(), settled.warnings.begin(),
                               settled.warnings.end());
    }
}

bool needs_device_runtime(const LinkInputs& inputs) {
    return !inputs.has_device_runtime() &&
           std::ranges::any_of(inputs.units, [](const LinkUnit& unit) {
               return std::ranges::any_of(unit.symbols(), [](auto& symbol) {
                   return !symbol.is_defined && is_device_runtime_name(symbol.name);
               });
           });
}

std::vector<MissingSymbol> as_missing(const std::vector<Occurrence>& occurrences) {
    std::vector<MissingSymbol> missing;
    missing.reserve(occurrences.size());
    for (const Occurrence& each : occurrences) {
        missing.push_back({each.symbol->name, each.unit->code.name});
    }
    return missing;
}

/// One attempt at a link whose inputs are all known.
class Link {
public:
    Link(const NvJitLink& api, const LinkRequest& request, const LinkInputs& inputs)
        : api_(api), request_(request), inputs_(inputs), selection_(select_units(inputs)),
          undefined_(find_undefined(selection_)) {}

    LinkResult run() const {
        check_units();
        check_undefined();
        std::vector<const Image*> images;
        for (const LinkUnit* unit : selection_.units) {
            images.push_back(&unit->code);
        }
        LinkerRun run = run_linker(api_, options(), images);
        // Under LTO an undefined variable gets only a warning, and is then made up.
        if (const auto missing = missing_in_log(run.log, selection_); !missing.empty()) {
            fail_undefined(missing, run.log);
        }
        if (!run.succeeded) {
            check_inputs_were_read(run, images, api_.version);
            throw linker_error(run, images);
        }
        if (request_.format == JITKILN_FORMAT_PTX && forbids_fusing(request_.options)) {
            run.image = forbid_fusing_in_ptx(run.image);
        }
        const Image image{"the linked code", request_.format, Blob(std::move(run.image))};
        check_output(read_linkage(image), run.log);
        const std::string log = apply_warning_options(request_, run.log);
        LinkResult result{
            image.bytes,     log, read_linker_log(log), reflect(image), selection_.is_all_lto_ir(),
            request_.options};
        hide_device_runtime(result.reflection);
        check_static_shared(result.reflection);
        for (const auto* reasons : {&inputs_.left_out, &selection_.left_out, &inputs_.warnings}) {
            for (const std::string& reason : *reasons) {
                result.log += "warning: " + reason + "\n";
                result.diagnostics.push_back({"", 0, JITKILN_SEVERITY_WARNING, reason});
            }
        }
        return result;
    }

private:
    void check_units() const {
        if (selection_.units.empty()) {
            fail(JITKILN_ERROR_LINK, "there is nothing to link: {}",
                 selection_.left_out.empty() ? "no input has a kernel, or uses an archive"
                                             : selection_.left_out.front());
        }
        for (const LinkUnit* unit : selection_.units) {
            if (request_.format == JITKILN_FORMAT_PTX && !unit->is_lto_ir()) {
                fail(JITKILN_ERROR_LINK,
                     "'{}' has no LTO-IR, and nothing else can be linked into PTX; build for {}",
                     unit->code.name, request_.architecture.as_real().name());
            }
        }
    }

    /// The linker of machine code prints its errors, so it must find none. It drops functions that
    /// nothing calls, but wants every variable. LTO alone logs its errors, and may drop more.
    void check_undefined() const {
        if (selection_.is_all_lto_ir() || !selection_.is_transparent()) {
            return;
        }
        std::vector<Occurrence> fatal = undefined_.reached;
        std::ranges::copy_if(undefined_.unreached, std::back_inserter(fatal),
                             [](const Occurrence& each) { return !each.symbol->is_code(); });
        if (!fatal.empty()) {
            fail_undefined(as_missing(fatal), "");
        }
    }

    /// nvJitLink can report success for code that is not whole.
    void check_output(const Linkage& output, const std::string& log) const {
        std::unordered_set<std::string_view> defined;
        std::vector<MissingSymbol> missing;
        for (const LinkSymbol& symbol : output.symbols) {
            const bool is_made_up =
                !symbol.is_code() && selection_.is_transparent() && is_undefined(symbol.name);
            if (!symbol.is_defined || is_made_up) {
                missing.push_back({symbol.name, ""});
            }
            defined.insert(symbol.name);
        }
        if (!missing.empty()) {
            fail_undefined(missing, log);
        }
        for (const auto& [name, definition] : selection_.definitions) {
            if (definition.symbol->kind == LinkSymbol::Kind::kernel && !defined.contains(name) &&
                definition.unit->role != LinkUnit::Role::runtime) {
                fail(JITKILN_ERROR_LINK, "nvJitLink dropped the kernel '{}' of '{}'",
                     demangle(name), definition.unit->code.name);
            }
        }
    }

    /// nvJitLink 12.4 and 12.6 let this through, and the driver would refuse the module.
    void check_static_shared(const Reflection& reflection) const {
        if (api_.version >= 12090 || target().suffix != '\0') {
            return;
        }
        if (const auto excess = excess_static_shared(reflection)) {
            Error error(JITKILN_ERROR_LINK,
                        fmt::format("cannot link {}: {}", quoted_names(request_.inputs), *excess));
            error.log = fmt::format("error: {}\n", *excess);
            throw error;
        }
    }

    /// Its dozens of kernels and variables are none of the user's business.
    void hide_device_runtime(Reflection& reflection) const {
        std::unordered_map<std::string_view, bool> is_only_runtimes;
        for (const LinkUnit* unit : selection_.units) {
            const auto note = [&](std::string_view name) {
                is_only_runtimes.try_emplace(name, true).first->second &=
                    unit->role == LinkUnit::Role::runtime;
            };
            for (const LinkSymbol& symbol : unit->symbols()) {
                note(symbol.name);
            }
            if (unit->linkage) {
                std::for_each(unit->linkage->hidden.begin(), unit->linkage->hidden.end(), note);
            }
        }
        const auto is_hidden = [&](const auto& item) {
            const auto found = is_only_runtimes.find(item.lowered_name);
            return found != is_only_runtimes.end() && found->second;
        };
        std::erase_if(reflection.kernels, is_hidden);
        std::erase_if(reflection.symbols, is_hidden);
    }

    bool is_undefined(std::string_view name) const {
        return std::ranges::any_of(
            undefined_.reached, [&](const Occurrence& each) { return each.symbol->name == name; });
    }

    /// ptxas stops at the first undefined function, so the list that was read is the fuller one.
    [[noreturn]] void fail_undefined(const std::vector<MissingSymbol>& missing,
                                     const std::string& log) const {
        const bool knows_better =
            selection_.is_transparent() && !log.empty() && is_undefined(missing.front().name);
        Error error = undefined_symbols_error(
            knows_better ? as_missing(undefined_.reached) : missing, inputs_);
        error.log = log;
        throw error;
    }

    /// Code for sm_90a makes the whole module sm_90a's, and PTX for a family that family's.
    Architecture target() const {
        Architecture narrowed = request_.architecture;
        for (const LinkUnit* unit : selection_.units) {
            const char suffix = unit->architecture.suffix;
            if (suffix == 'a' ||
                (suffix == 'f' && narrowed.is_virtual && narrowed.suffix == '\0')) {
                narrowed.suffix = suffix;
            }
        }
        return narrowed;
    }

    std::vector<std::string> options() const {
        const bool has_lto_ir = std::ranges::any_of(selection_.units, &LinkUnit::is_lto_ir);
        std::vector<std::string> words = request_.options;
        words.push_back("-arch=" + target().as_real().name());
        if (has_lto_ir) {
            words.emplace_back("-lto"); // without LTO-IR it is an error
        }
        if (has_lto_ir && selection_.reaches_into_lto_ir()) {
            words.emplace_back(keep_linkage_option);
        }
        if (request_.format == JITKILN_FORMAT_PTX) {
            words.emplace_back("-ptx");
        }
        return words;
    }

    const NvJitLink& api_;
    const LinkRequest& request_;
    const LinkInputs& inputs_;
    Selection selection_;
    Undefined undefined_;
};

/// Links LTO-IR that has been checked before without revealing it, which would take a sixth longer.
std::optional<LinkResult> try_quick_relink(const NvJitLink& api, const LinkRequest& request,
                                           const LinkInputs& inputs) {
    const bool is_plain = std::ranges::all_of(inputs.units, [](auto& unit) {
        return unit.is_lto_ir() && unit.role == LinkUnit::Role::required;
    });
    try {
        return is_plain ? std::optional(Link(api, request, inputs).run()) : std::nullopt;
    } catch (const Error&) {
        return std::nullopt; // the full link adds libcudadevrt.a, or finds better words
    }
}

LinkResult link_inputs(const Toolkit& toolkit, LinkRequest request, FileRecord& files) {
    const NvJitLink api = load_nvjitlink(toolkit);
    trace_file_calls_of(toolkit.nvjitlink);
    LinkInputs inputs;
    for (std::size_t i = 0; i < request.inputs.size(); ++i) {
        add_input(inputs, request.inputs[i],
                  i < request.input_options.size() ? request.input_options[i] : CodeOptions(),
                  request, api.version);
    }
    if (request.is_relink) {
        if (std::optional<LinkResult> result = try_quick_relink(api, request, inputs)) {
            return std::move(*result);
        }
    }
    for (LinkUnit& unit : inputs.units) {
        if (unit.is_lto_ir()) {
            reveal_lto_ir(unit, api, request.architecture);
        }
        check_has_code(unit);
    }
    if (needs_device_runtime(inputs)) {
        add_device_runtime(inputs, toolkit, files, request, api.version);
    }
    if (!request.input_options.empty()) {
        settle_code_options(request, inputs);
    }
    while (const LinkUnit* unit = select_units(inputs).overridden_lto_ir()) {
        take_out_of_lto(inputs.units[unit - inputs.units.data()], api, request);
    }
    try {
        return Link(api, request, inputs).run();
    } catch (const Error& error) {
        // What LTO-IR that was not revealed needs shows only now.
        const std::vector<MissingSymbol> missing = missing_in_log(error.log, {});
        if (inputs.has_device_runtime() || std::ranges::none_of(missing, [](const auto& each) {
                return is_device_runtime_name(each.name);
            })) {
            throw;
        }
    }
    add_device_runtime(inputs, toolkit, files, request, api.version);
    return Link(api, request, inputs).run();
}

bool may_name_file(std::string_view option) {
    return option.starts_with("-X") && (contains(option, "file") || contains(option, "optf") ||
                                        option.find_first_of("@/.") != std::string_view::npos);
}

} // namespace

LinkResult link(const Toolkit& toolkit, const LinkRequest& request, FileTrace& trace) {
    LinkResult result = link_inputs(toolkit, request, trace.record());
    trace.check();
    // nvJitLink runs on threads of its own, whose file calls only a worker's trace sees.
    if (trace.scope() == FileTrace::Scope::thread &&
        std::ranges::any_of(result.options, may_name_file)) {
        trace.record().forbid_caching("an option of a link in process may name a file");
    }
    return result;
}

} // namespace kiln
