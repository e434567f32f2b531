#include "build/pass.hpp"

#include "base/text.hpp"
#include "binary/describe.hpp"
#include "binary/lookup.hpp"
#include "binary/markers.hpp"
#include "binary/specs.hpp"
#include "binary/values.hpp"
#include "build/fold_kit.hpp"
#include "build/front_end.hpp"
#include "image/units.hpp"

#include <algorithm>
#include <utility>

namespace kiln {
namespace {

template <class Range, class Test>
bool any(const Range& range, Test test) {
    return std::any_of(range.begin(), range.end(), test);
}

template <class T>
void append(std::vector<T>& items, const std::vector<T>& more) {
    items.insert(items.end(), more.begin(), more.end());
}

void add_lowered_names(Target& target, const std::map<std::string, std::string>& more) {
    for (const auto& [expression, lowered] : more) {
        const std::string& known = target.lowered_names.emplace(expression, lowered).first->second;
        if (known != lowered) {
            fail(JITKILN_ERROR_INVALID_ARGUMENT,
                 "the name '{}' is ambiguous: it is {} in one source and {} in another; rename "
                 "one, or look them up by those lowered names",
                 expression, known, lowered);
        }
    }
}

// Before the link a name may be only declared, so there it is enough that a source knows it.
void check_names(const Target& target, const std::vector<std::string>& names, bool is_linked) {
    const NameIndex kernels(target.reflection.kernels, target.lowered_names);
    const NameIndex symbols(target.reflection.symbols, target.lowered_names);
    for (const std::string& name : names) {
        if ((!is_linked && target.lowered_names.contains(name)) ||
            any(target.specs, [&](const SpecConstant& spec) { return spec.name == name; })) {
            continue;
        }
        if (const NameIndex& index = kernels.matches(name).empty() ? symbols : kernels;
            !index.matches(name).empty()) {
            index.find(name); // which refuses an ambiguous one
            continue;
        }
        std::vector<std::string> known;
        for (const KernelInfo& kernel : target.reflection.kernels) {
            known.push_back(kernel.name);
        }
        for (const SymbolInfo& symbol : target.reflection.symbols) {
            known.push_back(symbol.name);
        }
        fail(JITKILN_ERROR_NOT_FOUND, "no source or input defines the name '{}'{}", name,
             nearest_names(name, known));
    }
}

void fold_defaults(Target& target, const TargetTask& task) {
    FoldValues values;
    for (const std::string& name : task.recipe.program.folded_specs) {
        const std::size_t index = find_spec(target.specs, name);
        values.emplace(index, target.specs[index].default_value);
    }
    if (!values.empty()) {
        target = fold_target(target, values, task.steps);
    }
}

class PassRun {
public:
    PassRun(const TargetTask& task, const SharedMacros& macros)
        : task_(task), recipe_(task.recipe), macros_(macros),
          is_virtual_(task.goal.architecture.is_virtual) {
        target_.architecture = task.goal.architecture;
        for (const Target* input : input_targets(task)) {
            append(inputs_, input->images);
            for (const CodeOptions& own : input->image_options) {
                input_options_.push_back(with_program_options(own, recipe_.options.code_options));
            }
            input_options_.resize(inputs_.size(), recipe_.options.code_options);
            add_lowered_names(target_, input->lowered_names);
            target_.signatures.insert(input->signatures.begin(), input->signatures.end());
            target_.const_variables.insert(input->const_variables.begin(),
                                           input->const_variables.end());
            merge_settings(target_.spec_settings, input->spec_settings);
        }
        append(inputs_, recipe_.images);
        input_options_.resize(inputs_.size(), recipe_.options.code_options);
        merge_settings(target_.spec_settings, recipe_.program.specs);
        is_lone_source_ = recipe_.sources.size() == 1 && inputs_.empty();
    }

    Pass run() && {
        try {
            recipe_.program.output == JITKILN_OUTPUT_LOADABLE ? make_loadable() : stop_early();
        } catch (Error& error) {
            if (any(recipe_.sources,
                    [](const Source& source) { return source.options.records_directory; }) &&
                contains(error.log, "Parsing error")) {
                error.message +=
                    fmt::format("\nUnless inline assembly is at fault: {}.", quoted_path_advice);
            }
            throw;
        }
        return {std::move(target_), traced_max_shared_};
    }

private:
    jitkiln_format code_format() const {
        return is_virtual_ ? JITKILN_FORMAT_PTX : JITKILN_FORMAT_CUBIN;
    }

    void compile_sources(jitkiln_format format, bool relocatable) {
        format_ = format;
        std::vector<CompileRequest> requests;
        for (const Source& source : recipe_.sources) {
            CompileRequest request;
            request.name = source.name;
            request.text = source.text;
            request.headers = recipe_.program.headers;
            request.options = source.options;
            request.names = task_.order.names;
            request.names_are_optional = !is_lone_source_;
            request.preamble =
                preamble(source.mentions_max_shared ? macros_.mentioned : macros_.others);
            request.architecture = target_.architecture;
            request.format = format;
            request.relocatable = relocatable;
            request.exact = recipe_.program.exact;
            request.saved = source.saved;
            for (const SpecDeclaration& declaration : target_.spec_settings.declarations) {
                request.variables.push_back(declaration.symbol);
            }
            requests.push_back(std::move(request));
        }
        compiled_ =
            kiln::compile_sources(task_.steps, requests, recipe_.program.front_end, task_.threads);
        for (std::size_t i = 0; i < compiled_.size(); ++i) {
            const std::vector<std::string>& consts = compiled_[i]->const_variables;
            const std::vector<std::string>& declared = requests[i].variables;
            if (const auto refused = std::find_first_of(declared.begin(), declared.end(),
                                                        consts.begin(), consts.end());
                refused != declared.end()) {
                fail(JITKILN_ERROR_INVALID_ARGUMENT,
                     "'{}' cannot hold a specialization constant: it is const in '{}', so the "
                     "compiler builds its value into the code; remove the const",
                     *refused, requests[i].name);
            }
        }
    }

    // Makes the sources' code, then the inputs, the target's images.
    void take_images() {
        for (std::size_t i = 0; i < compiled_.size(); ++i) {
            const CompileResult& result = *compiled_[i];
            target_.images.push_back({recipe_.sources[i].name, format_, result.image});
            target_.image_options.push_back(recipe_.sources[i].build.code_options);
            target_.log += result.log;
            append(target_.diagnostics, result.diagnostics);
            add_lowered_names(target_, result.lowered_names);
            target_.signatures.insert(result.signatures.begin(), result.signatures.end());
            target_.const_variables.insert(result.const_variables.begin(),
                                           result.const_variables.end());
            for (const SymbolInfo& symbol : result.reflection.symbols) {
                if (symbol.is_const) {
                    target_.const_variables.insert(symbol.lowered_name);
                }
            }
        }
        append(target_.images, inputs_);
        append(target_.image_options, input_options_);
        if (!compiled_.empty()) {
            report_unheeded_options();
        }
    }

    void report_unheeded_options() {
        const std::uint32_t number = target_.architecture.number;
        if (const auto asked = recipe_.options.asked_for.find(number);
            asked != recipe_.options.asked_for.end()) {
            warn(target_, recipe_.program.compiler->log(),
                 fmt::format(
                     "{} is compiled with __CUDA_ARCH__ at {}0, not at {}0 as the options ask",
                     target_.architecture.name(), number, asked->second));
        }
        if (format_ != JITKILN_FORMAT_LTO_IR) {
            return;
        }
        for (const std::string& option : recipe_.options.lost_in_lto) {
            const std::string text = fmt::format(
                "ignored the option '{}': LTO, which specialization constants use too, lacks it",
                option);
            target_.log += fmt::format("note: {}\n", text);
            target_.diagnostics.push_back({"", 0, JITKILN_SEVERITY_NOTE, text});
        }
    }

    // Without LTO, constants still work in symbol mode.
    bool can_keep_lto_ir() const { return !task_.steps.toolkit().nvjitlink.empty(); }

    bool expects_specs() const {
        return !target_.spec_settings.declarations.empty() ||
               !target_.spec_settings.defaults.empty() || !recipe_.program.folded_specs.empty() ||
               any(recipe_.sources, [](const Source& source) { return source.mentions_spec; });
    }

    bool compiled_specs() const {
        return any(compiled_, [](const auto& result) {
            return any(result->reflection.symbols, is_spec_marker);
        });
    }

    void make_loadable() {
        bool links = !is_lone_source_ || recipe_.options.relocatable ||
                     !recipe_.program.link_options.empty();
        // Only LTO can link to PTX.
        bool lto =
            recipe_.options.lto || (links && is_virtual_) ||
            any(inputs_, [&](const Image& x) { return needs_lto(x, target_.architecture); }) ||
            (expects_specs() && can_keep_lto_ir());
        if (!lto) {
            compile_sources(code_format(), links);
            links = links || compiled_.front()->needs_link;
            // What only the compile could show: a header on disk that uses JITKILN_SPEC, say.
            lto = (links && is_virtual_) || (compiled_specs() && can_keep_lto_ir());
        }
        if (lto) {
            compile_sources(JITKILN_FORMAT_LTO_IR, true);
        }
        take_images();
        if (links || lto) {
            link(lto);
        } else {
            target_.image_options.clear();
            finish(compiled_.front()->reflection);
        }
        if (!is_lone_source_) {
            check_names(target_, task_.order.names, true);
        }
        fold_defaults(target_, task_);
    }

    void link(bool lto) {
        LinkRequest request;
        request.inputs = std::move(target_.images);
        request.input_options = std::exchange(target_.image_options, {});
        // With no source, the program's options can be meant only for the link.
        request.options = recipe_.sources.empty() ? recipe_.options.code_options : CodeOptions();
        append(request.options, recipe_.options.link_options);
        request.architecture = target_.architecture;
        request.format = code_format();
        request.lto = lto;
        const std::shared_ptr<const LinkResult> linked = task_.steps.run<LinkStep>(request);
        target_.images = {{request.inputs.front().name, request.format, linked->image}};
        target_.log += linked->log;
        append(target_.diagnostics, linked->diagnostics);
        finish(linked->reflection);
        target_.fold_kit = make_fold_kit(target_, request, *linked, task_.steps.context());
        if (linked->is_all_lto_ir && !is_virtual_) {
            request.options = linked->options;
            request.input_options.clear();
            look_for_state(std::move(request));
        }
    }

    // Writable state rules out folded variants and copies of the module. In a cubin every constexpr
    // looks like state, and only PTX shows whether code can write to it.
    void look_for_state(LinkRequest request) {
        Reflection& reflection = target_.reflection;
        if (reflection.has_writable_state && (target_.fold_kit || task_.order.needs_uses)) {
            request.format = JITKILN_FORMAT_PTX;
            request.is_relink = true;
            const std::shared_ptr<const LinkResult> ptx = task_.steps.run<LinkStep>(request);
            reflection.has_writable_state = ptx->reflection.has_writable_state;
            take_uses(reflection, ptx->reflection);
        }
    }

    void finish(const Reflection& reflection) {
        if (is_virtual_) {
            target_.cuda_version = list_code(target_.images.front()).front().cuda_version;
        }
        traced_max_shared_ = any(reflection.symbols, is_max_shared_marker);
        std::vector<Reflection> reflections;
        reflections.push_back(reflection);
        describe(target_, std::move(reflections));
        apply_settings(target_, target_.spec_settings);
    }

    void stop_early() {
        for (const Image& input : inputs_) {
            list_units(input); // a damaged input is refused now, and not by a later link
        }
        const bool to_lto_ir = recipe_.program.output == JITKILN_OUTPUT_LTO_IR;
        compile_sources(to_lto_ir ? JITKILN_FORMAT_LTO_IR : code_format(), true);
        take_images();
        describe(target_, reflect_images(target_.images));
        // What other images hide is checked by the program that links them.
        if (std::all_of(target_.images.begin(), target_.images.end(), is_readable)) {
            apply_settings(target_, target_.spec_settings);
        }
        if (std::all_of(inputs_.begin(), inputs_.end(), is_readable)) {
            check_names(target_, task_.order.names, false);
        }
    }

    const TargetTask& task_;
    const Recipe& recipe_;
    SharedMacros macros_;
    bool is_virtual_;
    bool is_lone_source_ = false;
    std::vector<Image> inputs_;
    std::vector<CodeOptions> input_options_; // for each of those
    std::vector<std::shared_ptr<const CompileResult>> compiled_;
    jitkiln_format format_ = JITKILN_FORMAT_CUBIN; // of what is in compiled_
    Target target_;
    bool traced_max_shared_ = false;
};

} // namespace

std::vector<const Target*> input_targets(const TargetTask& task) {
    const Architecture wanted = task.goal.architecture;
    std::vector<const Target*> chosen;
    for (const auto& [name, bundle] : task.recipe.bundles) {
        const bool is_portable = bundle.output == JITKILN_OUTPUT_LTO_IR;
        const auto best = best_target(bundle.targets, [&](const Target& target) {
            const Architecture has =
                is_portable ? target.architecture.as_virtual() : target.architecture;
            return has.runs_on(wanted.number) && (has.is_virtual || !wanted.is_virtual);
        });
        if (!best) {
            std::vector<std::string> offered;
            for (const Target& target : bundle.targets) {
                offered.push_back(target.architecture.name());
            }
            fail(JITKILN_ERROR_BAD_IMAGE, "'{}' has code for {}, but the target is {}", name,
                 join(offered, ", "), wanted.name());
        }
        chosen.push_back(&bundle.targets[*best]);
    }
    return chosen;
}

Pass run_pass(const TargetTask& task, const SharedMacros& macros) {
    return PassRun(task, macros).run();
}

Target adopt_complete(const TargetTask& task) {
    Target target = *task.goal.complete;
    check_names(target, task.order.names, true);
    apply_settings(target, task.recipe.program.specs);
    merge_settings(target.spec_settings, task.recipe.program.specs);
    fold_defaults(target, task);
    return target;
}

} // namespace kiln
