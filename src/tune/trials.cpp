#include "tune/trials.hpp"

#include "base/executor.hpp"
#include "base/per_process.hpp"
#include "base/step.hpp"
#include "base/thread.hpp"
#include "pool/pool.hpp"
#include "pool/step_table.hpp"

#include <cstdlib>
#include <future>

namespace kiln {

using DeviceId = decltype(cu::Uuid::bytes);

struct TrialRequest {
    enum class Action : std::uint8_t { prepare, start, wipe, measure, race, clear };

    DeviceId device{};
    Action action = Action::prepare;
    std::vector<Trial> trials{};
    std::optional<BenchSetup> setup{};
    decltype(cu::SharedMemory::bytes) snapshot{};
    std::uint64_t array = 0;               // to wipe
    std::array<std::uint64_t, 2> limits{}; // of the host's context, as in passed_limits
    KILN_FIELDS(device, action, trials, setup, snapshot, array, limits)
};

namespace {

// Its ordinal may be another in the worker, if the host has changed CUDA_VISIBLE_DEVICES.
DeviceId id_of_device(const Device& device) {
    cu::Uuid id{};
    check(driver().device_uuid(&id, device.ordinal), "identify the device");
    return id.bytes;
}

// If every malloc failed, all candidates might do nothing, and so agree. With too small a stack, a
// kernel that calls itself would fault.
constexpr std::array<int, 2> passed_limits{cu::heap_size, cu::stack_size};

std::array<std::uint64_t, 2> context_limits() {
    std::array<std::uint64_t, 2> limits{};
    for (std::size_t i = 0; i < limits.size(); ++i) {
        check(driver().context_limit(&limits[i], passed_limits[i]), "find the context's limits");
    }
    return limits;
}

void raise_limits(const std::array<std::uint64_t, 2>& wanted) {
    const std::array present = context_limits();
    for (std::size_t i = 0; i < wanted.size(); ++i) {
        if (present[i] < wanted[i]) {
            check(driver().context_set_limit(passed_limits[i], wanted[i]),
                  "enlarge the device's heap or stack");
        }
    }
}

/// Unlike other steps, it keeps a bench from one request to the next, and is never cached.
struct TrialStep : StepDefaults {
    using Request = TrialRequest;
    using Action = Request::Action;
    struct Result {
        std::vector<Measurement> measured; // none if this worker had no bench
        bool has_bench = false;            // that is fit for more
        KILN_FIELDS(measured, has_bench)
    };

    static constexpr std::string_view name = "trial";
    static constexpr bool needs_worker = true;
    static std::string describe(const Request& /*request*/) { return "the timing of a candidate"; }
    static Result run(const Toolkit& toolkit, const Request& request, FileTrace& trace);
    static bool has_spoilt_process();
};

struct WorkerState {
    std::optional<Bench> bench;
    cu::Address snapshot = 0;

    // The driver leaves it undefined what happens if the host frees memory that is still open here.
    void close_snapshot() {
        if (snapshot != 0) {
            driver().close_shared(std::exchange(snapshot, 0));
        }
    }

    void clear() {
        bench.reset();
        close_snapshot();
    }
};

void enter_device(const DeviceId& id) {
    if (running_driver() == nullptr) {
        // A bench uses one stream, and a context with one queue is made in half the time.
        setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 1);
        setenv("CUDA_DEVICE_MAX_COPY_CONNECTIONS", "1", 1);
    }
    for (const Device& device : driver().devices) {
        if (id_of_device(device) == id) {
            set_current_device(device.ordinal);
            return;
        }
    }
    fail(JITKILN_ERROR_NO_DEVICE, "the worker process does not see the GPU");
}

/// For all actions but prepare and clear.
std::vector<Measurement> use_bench(Bench& bench, const TrialRequest& request) {
    switch (request.action) {
    case TrialRequest::Action::start:
        return {bench.start()};
    case TrialRequest::Action::wipe:
        return {bench.wipe_if_output(request.array)};
    case TrialRequest::Action::race:
        return bench.race(request.trials);
    default:
        return {bench.measure(request.trials.at(0))};
    }
}

TrialStep::Result TrialStep::run(const Toolkit& /*toolkit*/, const Request& request,
                                 FileTrace& /*trace*/) {
    WorkerState& state = PerProcess<WorkerState>::global();
    enter_device(request.device);
    if (request.action == Action::start || request.action == Action::clear) {
        state.clear();
    }
    try {
        if (request.setup) {
            raise_limits(request.limits);
            check(driver().open_shared(&state.snapshot, {request.snapshot}, cu::share_lazily),
                  "open the host's memory");
            state.bench.emplace(*request.setup, state.snapshot);
        }
        if (request.action == Action::prepare || !state.bench) {
            return {};
        }
        std::vector<Measurement> measured = use_bench(*state.bench, request);
        if (state.bench->is_spoilt()) {
            state.close_snapshot();
        }
        return {std::move(measured), !state.bench->is_spoilt()};
    } catch (...) {
        state.clear();
        throw;
    }
}

bool TrialStep::has_spoilt_process() {
    const WorkerState& state = PerProcess<WorkerState>::global();
    return state.bench && state.bench->is_spoilt();
}

// A context takes hundreds of megabytes of the GPU, so the worker ends soon after its last use.
struct TrialPool {
    Pool pool{std::make_shared<Log>(), {}, std::chrono::seconds(5)};
};

TrialStep::Result ask_worker(const TrialRequest& request, double limit,
                             const std::stop_token& stop = {}) {
    add_trial_step();
    StepSettings settings;
    settings.limits.seconds = limit;
    settings.limits.stop = stop;
    settings.worker_count = 1;
    settings.toolkit_state = hash(encode(request.device));
    const Reply reply = PerProcess<TrialPool>::global().pool.run(
        {{}, "/", StepCall::of<TrialStep>(request)}, settings);
    return decode<TrialStep::Result>(reply.result.view());
}

// A candidate may run for long, so this thread stays free to hear of a cancellation. That stops the
// other thread, which kills the worker.
TrialStep::Result ask_worker(const TrialRequest& request, double limit, Progress& progress) {
    std::packaged_task<TrialStep::Result(const std::stop_token&)> task(
        [&](const std::stop_token& stop) { return ask_worker(request, limit, stop); });
    std::future result = task.get_future();
    const std::jthread thread = start_thread([&](const std::stop_token& stop) { task(stop); });
    while (result.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) {
        progress.update();
    }
    return result.get();
}

std::vector<Measurement> every_trial_of(const TrialRequest& request, const Measurement& outcome) {
    return std::vector(std::max<std::size_t>(request.trials.size(), 1), outcome);
}

constexpr double worker_start_limit = 120;

// Memory that is shared with another process comes in pages of this size.
constexpr std::uint64_t least_shared_size = std::uint64_t{2} << 20U;

} // namespace

void add_trial_step() {
    static constexpr StepFunctions functions = functions_of<TrialStep>();
    add_late_step(functions);
}

void prepare_trial_worker(const Device& device) {
    run_in_background([id = id_of_device(device)] {
        try {
            commit_to_task();
            ask_worker({.device = id, .action = TrialStep::Action::prepare}, worker_start_limit);
        } catch (const std::exception&) {
            return; // the tuning meets it again, and tells
        }
    });
}

Trials::Trials(BenchSetup setup, const Context& context, Progress& progress,
               std::optional<DeviceMemory>& snapshot)
    : setup_(std::move(setup)), context_(context), progress_(progress),
      snapshot_(snapshot.emplace(std::max(setup_.memory.snapshot_size, least_shared_size),
                                 "to save the arguments for tuning")),
      stream_(context) {}

Trials::~Trials() {
    try {
        finish();
    } catch (const std::exception&) {
        return; // another error is on its way
    }
}

// A worker that ran out of time has been killed, and its kernel with it.
std::vector<Measurement> Trials::ask(const TrialRequest& request, double limit) try {
    has_worker_ = false;
    TrialStep::Result result = request.action == TrialStep::Action::clear
                                   ? ask_worker(request, limit)
                                   : ask_worker(request, limit, progress_);
    has_worker_ = result.has_bench;
    return std::move(result.measured);
} catch (const Error& error) {
    // A kernel's fault ends no process, so a death tells nothing of the candidate yet.
    if (error.status == JITKILN_ERROR_CRASHED && !request.setup) {
        return {};
    }
    if (error.status != JITKILN_ERROR_TIMEOUT) {
        throw;
    }
    return every_trial_of(request, {JITKILN_CANDIDATE_TOO_SLOW,
                                    fmt::format("it was stopped after {:.3g} seconds", limit)});
}

void Trials::finish() {
    in_place_.reset();
    if (is_dirty_) {
        restore_for_good(setup_.memory, snapshot_.address(), stream_);
        is_dirty_ = false;
    }
    if (has_worker_) {
        ask({.device = id_of_device(*context_.device), .action = TrialStep::Action::clear},
            worker_start_limit);
    }
}

void Trials::check_context(const Measurement& measured) const {
    if (in_place_ && in_place_->is_spoilt()) {
        fail(JITKILN_ERROR_CUDA,
             "a candidate that was tuned in place has faulted ({}), and its context cannot be used "
             "again",
             measured.message);
    }
}

Measurement Trials::start(const Trial& baseline, double limit) {
    finish();
    setup_.baseline = baseline;
    start_limit_ = limit;
    if (setup_.memory.is_in_place) {
        take_snapshot(setup_.memory, snapshot_.address(), stream_);
        is_dirty_ = true;
        const Measurement measured = in_place_.emplace(setup_, snapshot_.address()).start();
        check_context(measured);
        return measured;
    }
    setup_.outputs.clear();
    const Measurement measured = start_worker(limit);
    if (measured.status == JITKILN_CANDIDATE_OK && measured.message.empty() &&
        !setup_.comparer.empty()) {
        wipe_outputs();
    }
    return measured;
}

// The baseline may fault or spin on an input that was wiped, so each array is a trial of its own.
void Trials::wipe_outputs() {
    constexpr std::size_t most_arrays = 16;
    TrialRequest request{id_of_device(*context_.device), TrialStep::Action::wipe};
    const std::vector<PlannedArray>& arrays = setup_.memory.arrays;
    for (std::size_t tried = 0; request.array < arrays.size() && tried < most_arrays;
         ++request.array) {
        if (arrays[request.array].blank) {
            ++tried;
            if (run(request, usual_limit_).at(0).status == JITKILN_CANDIDATE_OK) {
                setup_.outputs.push_back(request.array);
            }
        }
    }
}

Measurement Trials::start_worker(double limit) try {
    const DeviceId device = id_of_device(*context_.device);
    // The baseline's limit is not for making a context.
    ask_worker({.device = device, .action = TrialStep::Action::prepare}, worker_start_limit,
               progress_);
    take_snapshot(setup_.memory, snapshot_.address(), stream_);
    cu::SharedMemory handle{};
    check(driver().share_memory(&handle, snapshot_.address()), "share memory with a worker");
    const Clock::time_point begun = Clock::now();
    const std::vector measured = ask(
        {device, TrialStep::Action::start, {}, setup_, handle.bytes, 0, context_limits()}, limit);
    usual_limit_ = 1 + 20 * measured.at(0).seconds +
                   std::chrono::duration<double>(Clock::now() - begun).count();
    return measured.at(0);
} catch (Error& error) {
    if (error.status != JITKILN_ERROR_CANCELLED && error.status != JITKILN_ERROR_CRASHED) {
        error.message = fmt::format("the arguments cannot be copied to a worker for tuning: {}{}",
                                    error.message, in_place_advice);
    }
    throw;
}

std::vector<Measurement> Trials::run(const TrialRequest& request, double limit) {
    if (in_place_) {
        std::vector measured = use_bench(*in_place_, request);
        check_context(measured.at(0));
        return measured;
    }
    if (std::vector measured = has_worker_ ? ask(request, limit) : std::vector<Measurement>();
        !measured.empty()) {
        return measured;
    }
    const Measurement again = start_worker(start_limit_);
    if (again.status != JITKILN_CANDIDATE_OK && again.status != JITKILN_CANDIDATE_DIFFERS) {
        fail(JITKILN_ERROR_CRASHED, "the default configuration failed in a new worker: {}",
             again.message);
    }
    const std::vector<Measurement> measured = ask(request, limit);
    return !measured.empty() ? measured
                             : every_trial_of(request, {JITKILN_CANDIDATE_FAULTED,
                                                        "the worker that ran it has died"});
}

Measurement Trials::measure(const Trial& trial, double limit) {
    return run({id_of_device(*context_.device), TrialStep::Action::measure, {trial}}, limit).at(0);
}

std::vector<Measurement> Trials::race(const std::vector<Trial>& trials, double limit) {
    return run({id_of_device(*context_.device), TrialStep::Action::race, trials}, limit);
}

} // namespace kiln
