// Makes the key of each step, and runs it in the pool when the cache asks for that.
#include "base/serial.hpp"
#include "build/identity.hpp"
#include "build/settings.hpp"
#include "build/state.hpp"
#include "options/options.hpp"

#include <algorithm>

namespace kiln {
namespace {

// A value that is made on first use. Threads that race each make one, and the first is kept: a
// mutex would not survive a fork, and would tie one thread to another's cancellation.
template <class T>
class Lazy {
public:
    Lazy() = default;
    Lazy(const Lazy&) = delete;
    Lazy& operator=(const Lazy&) = delete;
    ~Lazy() { delete value_.load(); }

    template <class Make>
    const T& get(const Make& make) {
        const T* value = value_.load();
        if (value == nullptr) {
            auto made = std::make_unique<const T>(make());
            if (value_.compare_exchange_strong(value, made.get())) {
                value = made.release();
            }
        }
        return *value;
    }

private:
    std::atomic<const T*> value_{nullptr};
};

// One step, apart from the type of its result.
struct Task {
    std::string subject;
    std::function<Digest()> request_key;
    std::uint64_t Counters::*runs = nullptr; // null if the step is not counted
    bool may_use_device_runtime = false;
};

template <class Result>
using Run = std::function<Step<Result>(Pool&, const StepSettings&)>;

class CachingEngine final : public Engine {
public:
    explicit CachingEngine(std::shared_ptr<CompilerState> state)
        : state_(std::move(state)), settings_(fill_in(state_->settings())) {}

    const Toolkit& toolkit() override {
        return toolkit_.get([this] { return state_->toolkit(settings_.toolkit); });
    }

    const ToolkitFacts& facts(const StepContext& context) override {
        return facts_.get([&] {
            const Task task{"the look at the toolkit", [] { return hash("facts"); }};
            const auto run = [](Pool& pool, const StepSettings& settings) {
                return Step<ToolkitFacts>{pool.examine_toolkit(settings), {}};
            };
            return *perform<ToolkitFacts>(task, context, run).result;
        });
    }

    Outcome<CompileResult> compile(const CompileRequest& request,
                                   const StepContext& context) override {
        const auto key = [&] {
            // Without the directory, a build in one folder is a hit in another whose files agree.
            const bool recorded = request.options.records_directory;
            return hash(encode(std::string_view("compile"), request,
                               recorded ? context.directory : std::string()));
        };
        const Task task{
            fmt::format("the compile of '{}' for {}", request.name, request.architecture.name()),
            key, &Counters::compiles};
        return perform<CompileResult>(task, context, [&](Pool& pool, const StepSettings& settings) {
            return pool.compile(settings, request);
        });
    }

    Outcome<LinkResult> link(const LinkRequest& request, const StepContext& context) override {
        const Task task{fmt::format("the link for {}", request.architecture.name()),
                        [&] { return hash(encode(std::string_view("link"), request)); },
                        &Counters::links, true};
        return perform<LinkResult>(task, context, [&](Pool& pool, const StepSettings& settings) {
            return pool.link(settings, request);
        });
    }

private:
    void count(const Task& task, std::uint64_t Counters::*counter) {
        if (task.runs != nullptr) {
            state_->count(counter);
        }
    }

    // Runs the step into `outcome`, and gives what the cache needs but for the result's bytes.
    template <class Result>
    Built execute(const Task& task, const StepContext& context, const Run<Result>& run,
                  const std::function<bool()>& should_stop, Outcome<Result>& outcome) {
        Built built;
        built.libraries = toolkit_libraries(toolkit());
        const std::shared_ptr<Pool> pool =
            state_->pool(toolkit(), hash(encode(built.libraries, compiler_environment())));
        const bool is_outdated = settings_.in_process && !are_loaded_in_process(built.libraries);
        std::vector<std::string> absent;
        if (task.may_use_device_runtime) {
            add_device_runtime(toolkit(), built.libraries, absent);
        }

        count(task, task.runs);
        Step<Result> step;
        try {
            step =
                run(*pool, {toolkit(), context.directory, context.time_limit, context.memory_limit,
                            settings_.worker_count, settings_.in_process, should_stop});
        } catch (const Error&) {
            state_->forget_toolkit();
            throw;
        }

        built.reads = step.reads;
        built.reads.absent.insert(built.reads.absent.end(), absent.begin(), absent.end());
        if (is_outdated) {
            built.reads.uncacheable = "the toolkit was replaced after this process loaded it";
        }
        outcome.result = std::make_shared<const Result>(std::move(step.result));
        outcome.reads = [reads = std::make_shared<const Reads>(std::move(step.reads))] {
            return *reads;
        };
        return built;
    }

    Query query(const Task& task, const StepContext& context) {
        // However long a step may take, a build that hangs must not hold up others for ever.
        constexpr double longest_wait = 600;
        const Digest& start = toolkit_key_.get([this] { return toolkit_key(toolkit()); });
        return {hash(encode(start, compiler_environment(), task.request_key())), task.subject,
                context.directory, std::min(context.time_limit, longest_wait),
                context.cancel.get()};
    }

    template <class Result>
    Outcome<Result> perform(const Task& task, const StepContext& context, const Run<Result>& run) {
        if (context.cancel) {
            context.cancel->check();
        }
        Outcome<Result> outcome;
        if (settings_.cache_mode == JITKILN_CACHE_OFF) {
            const auto is_cancelled = [&] { return context.cancel && context.cancel->requested(); };
            execute(task, context, run, is_cancelled, outcome);
            return outcome;
        }
        const auto build = [&](const std::function<bool()>& should_stop) {
            count(task, &Counters::misses);
            Built built = execute(task, context, run, should_stop, outcome);
            built.result = Blob(encode(*outcome.result));
            return built;
        };
        const Answer answer =
            obtain(settings_.cache, state_->memory(), state_->log(), query(task, context), build);
        if (answer.source == Answer::Source::built) {
            if (context.cancel) {
                context.cancel->check(); // the step may have run on for others
            }
            outcome.cache = JITKILN_CACHE_OUTCOME_MISS;
            return outcome;
        }
        count(task, answer.source == Answer::Source::disk ? &Counters::disk_hits
                                                          : &Counters::memory_hits);
        return {std::make_shared<const Result>(decode<Result>(answer.variant->result)),
                [variant = answer.variant] { return reads_of(variant->manifest); },
                JITKILN_CACHE_OUTCOME_HIT};
    }

    std::shared_ptr<CompilerState> state_;
    EffectiveSettings settings_;
    Lazy<Toolkit> toolkit_;
    Lazy<Digest> toolkit_key_;
    Lazy<ToolkitFacts> facts_;
};

} // namespace

std::shared_ptr<Engine> make_engine(std::shared_ptr<CompilerState> state) {
    return std::make_shared<CachingEngine>(std::move(state));
}

} // namespace kiln
