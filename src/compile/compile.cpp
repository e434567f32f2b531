#include "compile/compile.hpp"

#include "base/text.hpp"
#include "compile/advice.hpp"
#include "compile/encoding.hpp"
#include "compile/plan.hpp"
#include "image/image.hpp"
#include "image/linkage.hpp"
#include "image/prune.hpp"
#include "toolkit/nvrtc.hpp"
#include "types/names.hpp"

#include <algorithm>

namespace kiln {
namespace {

// Each run must change the plan, so this bound is only reached by chains of host functions that
// call one another, each of which takes up to three runs.
constexpr int most_runs = 128;

void check_architecture(const Toolkit& toolkit, Architecture target) {
    const nvrtc::Library& compiler = nvrtc::load(toolkit);
    const std::vector<std::uint32_t>& known = compiler.architectures;
    if (std::binary_search(known.begin(), known.end(), target.number)) {
        return;
    }
    std::vector<std::string> names;
    names.reserve(known.size());
    for (const std::uint32_t number : known) {
        names.push_back(Architecture{number, '\0', target.is_virtual}.name());
    }
    fail(JITKILN_ERROR_UNSUPPORTED, "NVRTC {} cannot compile for {}; it supports {}",
         cuda_version_text(compiler.version), target.name(), join(names, ", "));
}

// One run of NVRTC.
struct Attempt {
    NvrtcOutput output;
    Messages messages;
    Messages errors;

    bool is_better_than(const Attempt& other) const {
        const auto in_front_end = [](const Attempt& attempt) {
            return std::count_if(
                attempt.errors.begin(), attempt.errors.end(),
                [](const Message& error) { return error.stage != Stage::back_end; });
        };
        // An error that ends the run hides all after it, and NVRTC stops at 100.
        const bool was_cut_short = contains(output.log, "catastrophic error") ||
                                   (!errors.empty() && errors[0].stage == Stage::command_line);
        const bool both_at_limit = errors.size() >= 100 && other.errors.size() >= 100;
        return output.succeeded ||
               (!was_cut_short && (both_at_limit || in_front_end(*this) < in_front_end(other)));
    }
};

class Compilation {
public:
    Compilation(const Toolkit& toolkit, const CompileRequest& request, const NvrtcRunner& run)
        : toolkit_(toolkit), request_(request), run_(run), options_(request.options),
          plan_(toolkit, request, options_) {}

    CompileResult finish() {
        last_ = attempt(plan_);
        while (!last_.output.succeeded) {
            if (!follow_computed_include() && !improve()) {
                fail_with(last_.messages);
            }
        }
        CompileResult result;
        result.image = last_.output.image;
        if (result.image.empty()) {
            fail_with({make_message(JITKILN_SEVERITY_ERROR,
                                    "NVRTC made no code; check for an option such as "
                                    "-fdevice-syntax-only or -optix-ir")});
        }
        result.needs_link =
            plan_.relocatable && !request_.relocatable && request_.format != JITKILN_FORMAT_LTO_IR;
        if (request_.format != JITKILN_FORMAT_LTO_IR) {
            const Image image{request_.name, request_.format, result.image};
            check_calls(image);
            result.reflection = reflect(image);
            check_static_shared(result.reflection);
            if (!result.reflection.uses.empty() && !last_.output.ptx.empty()) {
                take_uses(result.reflection,
                          reflect({request_.name, JITKILN_FORMAT_PTX, Blob(last_.output.ptx)}));
            }
            if (request_.format == JITKILN_FORMAT_CUBIN && !request_.exact) {
                result.image =
                    drop_unused_variables(image, last_.output.ptx, result.reflection.symbols);
            }
        }
        add_names(result);
        add_log(result);
        for (const std::string& word : request_.watched_words) {
            const auto has = [&](const std::string& name) { return has_word(name, word); };
            if (plan_.sources.uses(word) || std::ranges::any_of(request_.names, has)) {
                result.seen_words.push_back(word);
            }
        }
        return result;
    }

private:
    Attempt attempt(const Plan& plan) {
        ++runs_;
        NvrtcInput input = plan.input();
        point_at_saved(input, request_.saved);
        Attempt result{run_ ? run_(input) : run_nvrtc(toolkit_, input), {}, {}};
        restore_names(result.output.log, request_.saved);
        result.messages = read_messages(result.output.log);
        std::copy_if(result.messages.begin(), result.messages.end(),
                     std::back_inserter(result.errors),
                     [](const Message& message) { return message.is_error(); });
        return result;
    }

    // These runs end at the #include, and have a bound of their own.
    bool follow_computed_include() {
        if (!plan_.sources.follow_computed_include(last_.errors)) {
            return false;
        }
        plan_.prelude.add_for(plan_.sources);
        --runs_;
        last_ = attempt(plan_);
        return true;
    }

    bool improve() {
        for (const Remedy& remedy : remedies()) {
            if (runs_ >= most_runs || (request_.exact && !remedy.is_for_exact_too) ||
                in_vain_.contains(&remedy)) {
                continue;
            }
            Plan plan = plan_;
            if (!remedy.apply(plan, last_.errors)) {
                continue;
            }
            Attempt next = attempt(plan);
            // What was added may hold a name that the source has too.
            if (remedy.is_guess && !request_.exact && !next.is_better_than(last_) &&
                plan.prelude.withdraw_clashes(next.errors)) {
                next = attempt(plan);
            }
            if (!remedy.is_guess || next.is_better_than(last_)) {
                plan_ = std::move(plan);
                last_ = std::move(next);
                return true;
            }
            in_vain_.insert(&remedy);
        }
        return false;
    }

    // NVRTC 12.4 lets this through, and later ones do not.
    void check_static_shared(const Reflection& reflection) const {
        if (plan_.nvrtc_version >= 12090 || request_.exact ||
            request_.architecture.suffix != '\0') {
            return;
        }
        if (const auto excess = excess_static_shared(reflection)) {
            fail_with({make_message(JITKILN_SEVERITY_ERROR, *excess)});
        }
    }

    // Device code that calls a host function would otherwise fail only in the link.
    void check_calls(const Image& image) const {
        if (!(plan_.host_code.has_left_out() || plan_.host_code.has_annotated()) ||
            !(plan_.relocatable || image.format == JITKILN_FORMAT_PTX)) {
            return;
        }
        Messages errors;
        for (const LinkSymbol& symbol : read_linkage(image).symbols) {
            if (!symbol.is_defined && plan_.host_code.was_left_out(plain_name(symbol.name))) {
                errors.push_back(make_message(
                    JITKILN_SEVERITY_ERROR, fmt::format("device code calls the host function '{}'",
                                                        demangle(symbol.name))));
            } else if (!symbol.is_defined &&
                       plan_.host_code.was_only_declared(plain_name(symbol.name), plan_.sources)) {
                errors.push_back(make_message(
                    JITKILN_SEVERITY_ERROR,
                    fmt::format(
                        "device code calls '{}', which has no __device__ and is not defined "
                        "in '{}'. A function with no annotation is private to its source: "
                        "mark it __device__ here and where it is defined",
                        demangle(symbol.name), request_.name)));
            }
        }
        if (!errors.empty()) {
            fail_with(errors);
        }
    }

    void add_names(CompileResult& result) {
        std::vector<SymbolInfo> symbols = result.reflection.symbols;
        if (request_.format == JITKILN_FORMAT_LTO_IR && plan_.names.needs_symbols()) {
            if (const Attempt ptx = attempt(plan_for_ptx()); ptx.output.succeeded) {
                symbols = reflect({request_.name, JITKILN_FORMAT_PTX, ptx.output.image}).symbols;
            }
        }
        if (const Messages errors = plan_.names.collect(last_.output, symbols, result);
            !errors.empty()) {
            fail_with(errors);
        }
        probe_remaining_kernels(result);
        for (KernelInfo& kernel : result.reflection.kernels) {
            const auto found = result.signatures.find(kernel.lowered_name);
            if (found != result.signatures.end() && found->second.size() == kernel.params.size()) {
                for (std::size_t i = 0; i < kernel.params.size(); ++i) {
                    kernel.params[i].type = found->second[i];
                }
            }
        }
    }

    Plan plan_for_ptx() const {
        Plan plan = plan_;
        plan.format = JITKILN_FORMAT_PTX;
        return plan;
    }

    // An extern "C" kernel that a macro defines shows only in the image, and its name tells
    // nothing.
    void probe_remaining_kernels(CompileResult& result) {
        std::optional<Plan> plan;
        for (const KernelInfo& kernel : result.reflection.kernels) {
            if (!kernel.params.empty() && !kernel.lowered_name.starts_with("_Z") &&
                !result.signatures.contains(kernel.lowered_name)) {
                if (!plan) {
                    plan = plan_for_ptx();
                    plan->names = NameExpressions({}, true);
                }
                plan->names.guess(kernel.lowered_name);
            }
        }
        for (int tries = 0; plan && tries < 2; ++tries) {
            const Attempt probed = attempt(*plan);
            if (probed.output.succeeded) {
                plan->names.collect(probed.output, {}, result);
                return;
            }
            if (!plan->names.mend(probed.errors) || plan->names.empty()) {
                return;
            }
        }
    }

    // The messages as the user should see them.
    Messages tidy(Messages messages) const {
        plan_.names.explain(messages);
        std::erase_if(messages, [&](const Message& message) {
            return !message.is_error() &&
                   (is_about_prelude(message) || plan_.host_code.has_caused(message));
        });
        return messages;
    }

    void add_log(CompileResult& result) const {
        Messages messages = tidy(last_.messages);
        if (request_.options.warnings_are_errors) {
            fail_on_warnings(messages);
        }
        const Messages notes = plan_.host_code.notes();
        messages.insert(messages.end(), notes.begin(), notes.end());
        if (plan_.raises_dialect) {
            messages.push_back(make_message(
                JITKILN_SEVERITY_NOTE,
                "compiled as C++17, since the standard headers of this toolkit need that"));
        }
        for (const std::string& note : request_.options.notes) {
            messages.push_back(make_message(JITKILN_SEVERITY_NOTE, note));
        }
        result.log = log_of(messages);
        result.diagnostics = diagnostics_of(messages);
    }

    void fail_on_warnings(Messages messages) const {
        bool has_any = false;
        for (Message& message : messages) {
            if (message.diagnostic.severity == JITKILN_SEVERITY_WARNING) {
                message.diagnostic.severity = JITKILN_SEVERITY_ERROR;
                has_any = true;
            }
        }
        if (has_any) {
            throw compile_error(request_.name, messages, {"-Werror makes each warning an error."});
        }
    }

    [[noreturn]] void fail_with(const Messages& raw) const {
        Messages messages = tidy(raw);
        std::vector<std::string> advice = plan_.host_code.explain(messages);
        if (advice.empty()) {
            advice = advise(messages, toolkit_, request_);
        }
        if (std::optional<std::string> line =
                advise_on_headers(messages, toolkit_, plan_.sources)) {
            advice.push_back(std::move(*line));
        }
        throw compile_error(request_.name, messages, advice);
    }

    const Toolkit& toolkit_;
    const CompileRequest& request_;
    const NvrtcRunner& run_;
    const NvrtcOptions options_;
    Plan plan_;
    Attempt last_;
    std::set<const Remedy*> in_vain_;
    int runs_ = 0;
};

} // namespace

CompileResult compile(const Toolkit& toolkit, const CompileRequest& request, FileTrace& trace) {
    struct Rules : HeaderRules {
        const NvrtcInput* input = nullptr;
        bool exact = false;
        bool is_in_memory(const std::string& path) const override {
            return input->headers.contains(path) || path == input->name ||
                   path.starts_with("__nv_");
        }
        Blob prepare(const std::string& path, const Blob& bytes) override {
            const auto clean = exact ? std::nullopt : clean_text(bytes.view(), path);
            return clean ? Blob(*clean) : bytes;
        }
    } rules;
    rules.exact = request.exact;
    const NvrtcRunner run = [&](const NvrtcInput& input) {
        NvrtcOutput output;
        rules.input = &input;
        trace_file_calls_of(toolkit.nvrtc);
        trace.with_rules(rules, [&] { output = run_nvrtc(toolkit, input); });
        return output;
    };
    check_architecture(toolkit, request.architecture);
    try {
        return Compilation(toolkit, request, run).finish();
    } catch (const HeaderChanged&) {
        return Compilation(toolkit, request, run).finish();
    }
}

} // namespace kiln
