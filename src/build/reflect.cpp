#include "build/reflect.hpp"

#include "base/file.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "base/thread.hpp"
#include "build/identity.hpp"
#include "build/seen_files.hpp"
#include "compile/describe_types.hpp"
#include "types/library_types.hpp"

#include <algorithm>

namespace kiln {
namespace {

using CompileOutcome = Outcome<CompileResult>;

CompileOutcome run_front_end(Engine& engine, const CompileRequest& request,
                             const StepContext& context) {
    return request.nvcc.path.empty() ? engine.run<NvrtcStep>(request, context)
                                     : engine.run<NvccStep>(request, context);
}

std::optional<Blob> bytes_if_unchanged(const FileRead& file, const std::string& directory) try {
    Blob bytes(read_file(join_path(directory, file.path), limits::source_bytes));
    return bytes.digest() == file.content ? std::optional(bytes) : std::nullopt;
} catch (const Error&) {
    return std::nullopt;
}

// Copies of the headers that the user is likeliest to edit before the types are asked for.
std::map<std::string, Blob> copy_newest_headers(Reads reads, const Toolkit& toolkit,
                                                const std::string& directory) {
    std::erase_if(reads.files, [&](const FileRead& file) {
        return file.path.starts_with("/usr/") ||
               std::ranges::any_of(toolkit.include_paths, [&](const std::string& folder) {
                   return file.path.starts_with(folder);
               });
    });
    // A file that was changed a moment ago has no stamp yet.
    std::ranges::sort(reads.files, {}, [](const FileRead& file) {
        return std::pair(file.stamp.changed != 0, -file.stamp.changed);
    });
    constexpr std::size_t most_bytes = 1U << 20U;
    std::map<std::string, Blob> copies;
    std::size_t bytes = 0;
    for (auto file = reads.files.begin(); file != reads.files.end() && bytes < most_bytes; ++file) {
        if (const std::optional<Blob> copy = bytes_if_unchanged(*file, directory)) {
            bytes += copy->size();
            copies.emplace(file->path, *copy);
        }
    }
    return copies;
}

// It runs the front end that made the code, with the settings that the build had.
class CompilerTypeSource final : public TypeSource {
public:
    CompilerTypeSource(const Steps& steps, CompileRequest request, const CompileOutcome& compiled,
                       std::optional<CompileOutcome> ahead)
        : engine_(steps.engine()), context_(steps.context()), request_(std::move(request)),
          environment_(compiler_environment()), reads_(compiled.reads), ahead_(std::move(ahead)) {
        context_.stop = {};
        context_.on_run = {};
        request_.relocatable |= compiled.result->needs_link;
        if (compiled.cache != JITKILN_CACHE_OUTCOME_HIT || may_need_types(*compiled.result)) {
            copies_ = copy_newest_headers(reads_(), engine_->toolkit(), context_.directory);
        }
    }

    bool has_answered() const override { return answers_.find("") != nullptr; }

    void prepare(const std::stop_token& stop) const override {
        answers_.get("", stop, [&](const std::stop_token& shared) {
            Answer answer;
            try {
                answer = ask("", shared);
            } catch (const Error& error) {
                check_not_cancelled(shared);
                answer.why_not = error.message;
            }
            if (!answer.types) {
                warn(fmt::format("the types and parameter names in '{}' are not known, so its "
                                 "structs and variables are checked only by size: {}",
                                 request_.name, answer.why_not));
            }
            return answer;
        });
    }

    const SourceTypes* types() const override {
        const DeliverLog deliver(engine_->compiler().log());
        prepare({});
        const std::optional<SourceTypes>& types = answers_.find("")->types;
        return types ? &*types : nullptr;
    }

    void warn(const std::string& text) const override {
        engine_->compiler().log().write(JITKILN_SEVERITY_WARNING, "{}", text);
    }

    const Type* find(const std::string& name, std::string& why_not) const override {
        const DeliverLog deliver(engine_->compiler().log());
        const Answer& answer =
            answers_.get(name, {}, [&](const std::stop_token&) { return ask(name, {}); });
        why_not = answer.why_not;
        if (!answer.types) {
            return nullptr;
        }
        const auto found = answer.types->declared.find(asked_type);
        return found != answer.types->declared.end() ? found->second.types.at(0) : nullptr;
    }

private:
    struct Answer {
        std::optional<SourceTypes> types;
        std::string why_not;
    };

    static bool may_need_types(const CompileResult& result) {
        const auto is_plain = [](const KernelInfo& kernel) {
            return std::ranges::all_of(kernel.params, [](const Param& param) {
                TypePool pool;
                return add_by_name(pool, param.type.name) != nullptr;
            });
        };
        const Reflection& contents = result.reflection;
        return contents.kernels.empty() || !std::ranges::all_of(contents.kernels, is_plain) ||
               !std::ranges::all_of(contents.symbols, &SymbolInfo::is_const);
    }

    Answer ask(const std::string& type_name, const std::stop_token& stop) const {
        const Reads before = reads_();
        const auto difference_in = [&](const CompileOutcome& outcome) {
            return SeenFiles().add({before, outcome.reads()});
        };
        const bool is_ready = type_name.empty() && ahead_ && !difference_in(*ahead_);
        const CompileOutcome outcome = is_ready ? *ahead_ : run(type_name, before, stop);
        if (const std::optional<std::string> difference = difference_in(outcome)) {
            fail(JITKILN_ERROR_CONFLICT, "{} since the build; build again", *difference);
        }
        if (const std::optional<Error>& refusal = outcome.result->refusal) {
            const auto error = std::ranges::find(refusal->diagnostics, JITKILN_SEVERITY_ERROR,
                                                 &Diagnostic::severity);
            const bool is_brief = !type_name.empty() && error != refusal->diagnostics.end();
            return {std::nullopt, is_brief ? error->text : refusal->message};
        }
        return {read_source_types(outcome.result->types), ""};
    }

    CompileOutcome run(const std::string& type_name, const Reads& before,
                       const std::stop_token& stop) const {
        if (compiler_environment() != environment_) {
            fail(JITKILN_ERROR_CONFLICT,
                 "the compiler's environment variables have changed since the build; build again");
        }
        CompileRequest request = request_for_types(request_);
        request.type_name = type_name;
        for (const FileRead& file : before.files) {
            const auto copy = copies_.find(file.path);
            if (copy != copies_.end() && !bytes_if_unchanged(file, context_.directory)) {
                request.files_as_they_were.insert(*copy);
            }
        }
        StepContext context = context_;
        context.stop = stop;
        return run_front_end(*engine_, request, context);
    }

    std::shared_ptr<Engine> engine_;
    StepContext context_;
    CompileRequest request_;
    std::string environment_;
    std::function<Reads()> reads_; // of the compile
    std::optional<CompileOutcome> ahead_;
    std::map<std::string, Blob> copies_;
    mutable OncePerKey<std::string, Answer> answers_; // by the name of a type, or ""
};

// On two cores, which are often one core's two threads, each run slows the other by half.
bool has_spare_core(const EffectiveSettings& settings) {
    return parallel_steps(settings) >= 3;
}

// The run for the types, beside the compile. If it fails, the first need of them tries again.
class RunAhead {
public:
    RunAhead(const Steps& steps, const CompileRequest& request)
        : steps_(steps), request_(request) {}
    RunAhead(const RunAhead&) = delete;
    RunAhead& operator=(const RunAhead&) = delete;
    ~RunAhead() { stop_.request_stop(); }

    void start_if_useful() try {
        if (thread_.joinable() ||
            !steps_.context().types_ahead.value_or(seems_to_need_types(request_)) ||
            !has_spare_core(steps_.engine()->settings())) {
            return;
        }
        thread_ = start_thread([this] {
            try {
                StepContext context = steps_.context();
                const std::stop_callback follow(context.stop, [this] { stop_.request_stop(); });
                context.stop = stop_.get_token();
                context.on_run = {};
                outcome_ = run_front_end(*steps_.engine(), request_for_types(request_), context);
            } catch (...) {
                outcome_.reset();
            }
        });
    } catch (const std::system_error&) {
        return; // there is no thread to be had
    }

    std::optional<CompileOutcome> finish() {
        if (thread_.joinable()) {
            thread_.join();
        }
        return std::move(outcome_);
    }

private:
    const Steps& steps_;
    const CompileRequest& request_;
    std::stop_source stop_;
    std::optional<CompileOutcome> outcome_;
    std::jthread thread_; // last, so that it ends before what it uses
};

} // namespace

Compiled compile_source(Steps& steps, const CompileRequest& request, bool keeps_types) {
    RunAhead ahead(steps, request);
    StepContext context = steps.context();
    if (keeps_types) {
        context.on_run = [&] {
            ahead.start_if_useful();
            if (steps.context().on_run) {
                steps.context().on_run();
            }
        };
    }
    const CompileOutcome outcome = run_front_end(*steps.engine(), request, context);
    steps.note(outcome.cache, outcome.reads);
    if (!keeps_types || outcome.result->refusal) {
        return {outcome.result, nullptr};
    }
    // Code that turns out to need a link was compiled with other macros.
    return {outcome.result, std::make_shared<const CompilerTypeSource>(
                                steps, request, outcome,
                                outcome.result->needs_link ? std::nullopt : ahead.finish())};
}

} // namespace kiln
