#include "build/front_end.hpp"

#include "base/executor.hpp"
#include "base/text.hpp"
#include "compile/messages.hpp"

#include <algorithm>

namespace kiln {
namespace {

using Result = std::shared_ptr<const CompileResult>;

const Diagnostic& first_error(const Error& error) {
    static const Diagnostic& none = *new Diagnostic{"", 0, JITKILN_SEVERITY_ERROR, "it fails"};
    const auto found =
        std::ranges::find(error.diagnostics, JITKILN_SEVERITY_ERROR, &Diagnostic::severity);
    return found != error.diagnostics.end() ? *found : none;
}

[[noreturn]] void fail_with_note(Error error, const std::string& note) {
    error.message += '\n' + note;
    error.log += fmt::format("jitkiln: note: {}\n", note);
    error.diagnostics.push_back({"", 0, JITKILN_SEVERITY_NOTE, note});
    throw error;
}

// One source, with what each front end has made of it so far.
class SourceCompile {
public:
    SourceCompile(Steps& steps, const CompileRequest& request, jitkiln_front_end setting,
                  TypeSources::value_type* types)
        : steps_(steps), request_(request), setting_(setting), types_(types) {}

    Result compile() {
        if (setting_ == JITKILN_FRONT_END_NVCC) {
            if (!has_nvcc()) {
                fail(JITKILN_ERROR_NO_TOOLKIT, "cannot compile '{}' with nvcc: {}", request_.name,
                     no_nvcc_);
            }
            if (!nvcc_accepts()) {
                throw Error(*nvcc_->refusal);
            }
            return by_nvcc("the program asks for it");
        }
        // This only saves a run of NVRTC that would fail.
        if (const auto sign = request_.exact ? std::nullopt : find_sign_of_host_code(request_);
            sign && has_nvcc() && nvcc_accepts()) {
            return by_nvcc(located(*sign));
        }
        const Result nvrtc = run(request_);
        if (nvrtc->refusal && request_.exact) {
            throw Error(*nvrtc->refusal);
        }
        if (!nvrtc->refusal && nvrtc->doubt.weight == Doubt::none) {
            return nvrtc;
        }
        const Diagnostic& cause =
            nvrtc->refusal ? first_error(*nvrtc->refusal) : nvrtc->doubt.cause;
        if (has_nvcc() && nvcc_accepts()) {
            return by_nvcc((nvrtc->refusal ? "NVRTC refuses it: " : "") + located(cause));
        }
        const Doubt::Weight most = has_nvcc() ? Doubt::serious : Doubt::tolerable;
        if (!nvrtc->refusal && nvrtc->doubt.weight <= most) {
            return with_reason(*nvrtc,
                               fmt::format("{}, but {}", located(cause),
                                           has_nvcc() ? "nvcc refuses the source" : no_nvcc_));
        }
        refuse(*nvrtc, cause);
    }

    /// For a source that NVRTC has compiled, and whose types must agree with those of `other`.
    Result move_to_nvcc(const std::string& other) {
        if (has_nvcc() && nvcc_accepts()) {
            return by_nvcc(fmt::format("its types must agree with those of {}", other));
        }
        fail(
            JITKILN_ERROR_CONFLICT,
            "only nvcc compiles {}, and only NVRTC '{}', but both test __CUDACC_RTC__ or use types "
            "that the two lay out differently. Make one front end take both: {}",
            other, request_.name, has_nvcc() ? located(first_error(*nvcc_->refusal)) : no_nvcc_);
    }

private:
    // Of the front ends that accept the source, the last that is tried makes the code.
    Result run(const CompileRequest& request) {
        Compiled compiled = compile_source(steps_, request, types_ != nullptr);
        if (types_ != nullptr && compiled.types) {
            *types_ = std::move(compiled.types);
        }
        return compiled.result;
    }

    bool has_nvcc() {
        if (setting_ == JITKILN_FRONT_END_NVRTC) {
            no_nvcc_ = "the program's front end is set to nvrtc";
        } else if (no_nvcc_.empty() && !found_) {
            found_ = find_nvcc(steps_.toolkit(), no_nvcc_);
        }
        return no_nvcc_.empty();
    }

    bool nvcc_accepts() {
        if (!nvcc_) {
            CompileRequest request = request_;
            request.nvcc = found_.value_or(Nvcc());
            nvcc_ = run(request);
        }
        return !nvcc_->refusal;
    }

    Result by_nvcc(std::string reason) const { return with_reason(*nvcc_, std::move(reason)); }

    static Result with_reason(CompileResult result, std::string reason) {
        result.front_end_reason = std::move(reason);
        return std::make_shared<const CompileResult>(std::move(result));
    }

    [[noreturn]] void refuse(const CompileResult& nvrtc, const Diagnostic& cause) {
        if (!has_nvcc()) {
            const Messages doubt{make_message(cause.severity, cause.text, cause.file, cause.line)};
            fail_with_note(
                nvrtc.refusal.value_or(compile_error(request_.name, doubt, {})),
                fmt::format("{}, but {}. Or keep the line from NVRTC with #ifndef __CUDACC_RTC__.",
                            nvrtc.refusal
                                ? "If this is host-only code, or needs the host's compiler or "
                                  "libraries, nvcc can compile it"
                                : "This source needs nvcc",
                            no_nvcc_));
        }
        // A mistake that both find is no matter of front ends, and NVRTC's errors have the advice.
        const auto is_at_cause = [&](const Diagnostic& other) {
            const std::string missing = other.text.substr(0, other.text.rfind(": No such file"));
            return other.severity == JITKILN_SEVERITY_ERROR &&
                   ((other.file == cause.file && other.line == cause.line) ||
                    contains(cause.text, fmt::format("open source file \"{}\"", missing)));
        };
        if (nvrtc.refusal && nvcc_->refusal->diagnostics.empty()) {
            fail_with_note(*nvrtc.refusal, nvcc_->refusal->message);
        }
        if (nvrtc.refusal && std::ranges::any_of(nvcc_->refusal->diagnostics, is_at_cause)) {
            throw Error(*nvrtc.refusal);
        }
        fail_with_note(*nvcc_->refusal,
                       fmt::format("These are nvcc's errors. NVRTC cannot take the source: {}",
                                   located(cause)));
    }

    Steps& steps_;
    const CompileRequest& request_;
    jitkiln_front_end setting_;
    TypeSources::value_type* types_; // null if they are not wanted
    std::optional<Nvcc> found_;
    std::string no_nvcc_; // why not
    Result nvcc_;
};

} // namespace

CompileResults compile_sources(Steps& steps, const std::vector<CompileRequest>& requests,
                               jitkiln_front_end setting, std::size_t threads, TypeSources* types) {
    if (types != nullptr) {
        types->insert(types->begin(), requests.size(), nullptr);
    }
    const auto source = [&](std::size_t i) {
        return SourceCompile(steps, requests[i], setting,
                             types != nullptr ? &(*types)[i] : nullptr);
    };
    CompileResults results(requests.size());
    parallel_for(requests.size(), threads,
                 [&](std::size_t i) { results[i] = source(i).compile(); });
    const auto depends_on = [](jitkiln_front_end front_end, const Result& result) {
        return result->front_end == front_end && result->depends_on_front_end;
    };
    const auto find = [&](jitkiln_front_end front_end) {
        return std::ranges::find_if(results,
                                    [&](const Result& r) { return depends_on(front_end, r); });
    };
    const auto leader = find(JITKILN_FRONT_END_NVCC);
    const bool has_leader = leader != results.end();
    if (!has_leader && find(JITKILN_FRONT_END_NVRTC) == results.end()) {
        return results;
    }
    const jitkiln_front_end owner =
        steps.settle_layouts(has_leader ? JITKILN_FRONT_END_NVCC : JITKILN_FRONT_END_NVRTC);
    if (has_leader && owner == JITKILN_FRONT_END_NVRTC) {
        fail(JITKILN_ERROR_CONFLICT,
             "this instance needs nvcc ({}), but NVRTC has compiled another of the family, and the "
             "two could lay out one type differently. Set the program's front end to nvcc",
             (*leader)->front_end_reason);
    }
    const std::string other = has_leader
                                  ? fmt::format("'{}'", requests[leader - results.begin()].name)
                                  : "another instance of the family";
    parallel_for(requests.size(), threads, [&](std::size_t i) {
        if (owner == JITKILN_FRONT_END_NVCC && depends_on(JITKILN_FRONT_END_NVRTC, results[i])) {
            results[i] = source(i).move_to_nvcc(other);
        }
    });
    return results;
}

} // namespace kiln
