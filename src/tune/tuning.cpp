// A tuning, from the end of this file upwards: list the candidates, search among those that have
// no time yet, and choose the winner from the leaders. Builds run as jobs while this thread times.
#include "tune/tuning.hpp"

#include "base/text.hpp"
#include "build/build.hpp"
#include "compile/embedded_files.hpp"
#include "runtime/launch.hpp"
#include "tune/trials.hpp"

#include <poll.h>

#include <cmath>
#include <list>

namespace kiln {
namespace {

constexpr std::size_t most_points = 16'000'000;
constexpr std::size_t most_listed_exclusions = 256;
constexpr std::size_t most_finalists = 8;
constexpr double finalist_margin = 1.06; // a first time may be off by some percent
constexpr double tie_margin = 1.003;

// The first line of a build's error only counts the errors.
std::string reason_of(const Error& error) {
    const auto first =
        std::ranges::find(error.diagnostics, JITKILN_SEVERITY_ERROR, &Diagnostic::severity);
    constexpr std::size_t longest = 400;
    return (first != error.diagnostics.end() ? first->text : error.message).substr(0, longest);
}

class Tuning {
public:
    Tuning(const TuningTask& task, ProblemRecord& record) : task_(task), record_(record) {}

    void run() {
        list_points();
        for (const auto& [values, evaluation] : record_.evaluations_for(alignments_)) {
            if (const std::optional<std::size_t> point = find_point(space_.find(values))) {
                known_[*point] = evaluation - record_.evaluations.data();
            }
        }
        const bool has_searched =
            std::ranges::any_of(record_.decisions, [&](const Decision& earlier) {
                return earlier.space == task_.space_hash &&
                       (earlier.is_best_when_more_aligned ||
                        is_as_aligned(earlier.alignments, alignments_));
            });
        std::optional<std::size_t> winner = has_searched ? choose_winner() : std::nullopt;
        if (!winner) {
            search();
            winner = choose_winner();
        }
        if (trials_) {
            trials_->finish();
        }
        decide(winner);
    }

private:
    struct Build {
        std::size_t point;
        std::unique_ptr<Job> job;
    };

    std::size_t point_count() const { return points_.size() / width_; }

    Configuration configuration(std::size_t point) const {
        const std::span row = std::span(points_).subspan(point * width_, width_);
        return {row.begin(), row.end()};
    }

    // The points are in ascending order.
    std::optional<std::size_t> find_point(const std::optional<Configuration>& wanted) const {
        std::size_t low = 0;
        for (std::size_t high = wanted ? point_count() : 0; low < high;) {
            const std::size_t middle = (low + high) / 2;
            configuration(middle) < * wanted ? low = middle + 1 : high = middle;
        }
        return wanted && low < point_count() && configuration(low) == *wanted ? std::optional(low)
                                                                              : std::nullopt;
    }

    Evaluation& evaluation(std::size_t point) { return record_.evaluations[known_.at(point)]; }

    bool is_checked(std::size_t point) {
        return is_as_aligned(alignments_, evaluation(point).alignments);
    }

    void list_points() {
        const auto earlier = record_.evaluations_for(alignments_);
        std::size_t excluded = 0;
        space_.enumerate([&](const Configuration& each, const std::int64_t* numbers) {
            if (!space_.allows(numbers, task_.call.problem.inputs)) {
                return true;
            }
            jitkiln_launch_config config = task_.call.config;
            const char* const obstacle = shape_launch(space_, numbers, task_.call, config);
            if (obstacle == nullptr) {
                points_.insert(points_.end(), each.begin(), each.end());
            } else if (excluded++ < most_listed_exclusions &&
                       !earlier.contains(space_.text_of(each))) {
                add(each, {JITKILN_CANDIDATE_CANNOT_LAUNCH, obstacle}, {});
            }
            if (points_.size() > most_points * width_) {
                fail(JITKILN_ERROR_LIMIT, "the space has over {} configurations", most_points);
            }
            return true;
        });
    }

    void add(const Configuration& values, const Measurement& measured, Evaluation made) {
        made.values = space_.text_of(values);
        made.alignments.assign(alignments_.begin(), alignments_.end());
        made.status = measured.status;
        made.message = measured.message;
        made.seconds = measured.seconds;
        made.timed_at = task_.progress.elapsed();
        made.is_new = true;
        if (!made.message.empty()) {
            const bool is_serious = made.is_good() || made.has_failed_on_data();
            task_.candidates.compiler()->log().write(
                is_serious ? JITKILN_SEVERITY_WARNING : JITKILN_SEVERITY_DEBUG,
                "kernel '{}' with {} {}: {}", task_.home.info().name, space_.describe(made.values),
                made.is_good() ? "gives another output each time" : "is ruled out", made.message);
        }
        record_.evaluations.push_back(std::move(made));
    }

    // One that had a time was run only to be checked, perhaps at another size, and keeps its time.
    void note(std::size_t point, const Measurement& measured, const Evaluation& resources) {
        const bool keeps_time = known_.contains(point) && measured.status == JITKILN_CANDIDATE_OK &&
                                evaluation(point).is_good();
        if (!keeps_time) {
            add(configuration(point), measured, resources);
        } else if (!is_checked(point)) {
            record_.evaluations.push_back(evaluation(point));
            record_.evaluations.back().alignments.assign(alignments_.begin(), alignments_.end());
        } else {
            return;
        }
        known_[point] = record_.evaluations.size() - 1;
        if (double& best = task_.progress.best_seconds; evaluation(point).is_good()) {
            best = best > 0 ? std::min(best, evaluation(point).seconds) : evaluation(point).seconds;
        }
    }

    Trial trial_for(std::size_t point, const Binary& binary, Evaluation& resources) const {
        const std::optional<std::size_t> index = binary.target_for(device_.capability);
        if (!index) {
            fail(JITKILN_ERROR_BAD_IMAGE, "it has no code for {}", device_.architecture);
        }
        const Configuration values = configuration(point);
        const KernelInfo& kernel = task_.candidates.kernel_in(binary, *index, values);
        jitkiln_launch_config config = task_.call.config;
        shape_launch(space_, space_.numbers(values).data(), task_.call, config);
        resources.registers = kernel.registers;
        resources.shared_bytes = kernel.static_shared_bytes + config.shared_bytes;
        resources.local_bytes = kernel.local_bytes;
        const Target& home = *task_.home.module()->target();
        std::vector<SharedRange> variables =
            ranges_to_share(home, task_.home.info(), binary.targets()[*index], kernel);
        if (task_.candidates.code_of(values) != task_.candidates.default_configuration()) {
            refuse_other_writers(home, task_.home.info(), variables);
        }
        return {Blob(write_bundle(binary, WithTypes::no)),
                kernel.lowered_name,
                {std::to_array(config.grid), std::to_array(config.block),
                 std::to_array(config.cluster), config.shared_bytes, config.flags, config.elements},
                std::move(variables)};
    }

    BinaryPtr await(Job& job) {
        while (!job.wait(0.1)) {
            task_.progress.update();
        }
        return job.binary();
    }

    BinaryPtr binary_of(std::size_t point) {
        return await(*task_.candidates.start(configuration(point), device_.capability));
    }

    /// Notes and gives what `run` makes of the point's code, or why it has none that can run.
    Measurement evaluate(std::size_t point, const std::function<BinaryPtr()>& build,
                         const std::function<Measurement(const Trial&)>& run) {
        Evaluation resources;
        Measurement measured;
        BinaryPtr binary;
        std::optional<Trial> trial;
        try {
            binary = build();
            trial = trial_for(point, *binary, resources);
        } catch (const Error& error) {
            const bool is_about_all =
                error.status == JITKILN_ERROR_CANCELLED || error.status == JITKILN_ERROR_CONFLICT ||
                error.status == JITKILN_ERROR_IO || error.status == JITKILN_ERROR_NO_TOOLKIT;
            if (!binary && is_about_all) {
                throw;
            }
            measured = {binary ? JITKILN_CANDIDATE_CANNOT_LAUNCH : JITKILN_CANDIDATE_NOT_BUILT,
                        reason_of(error)};
        }
        measured = trial ? run(*trial) : measured;
        note(point, measured, resources);
        return measured;
    }

    Measurement measure(std::size_t point, const std::function<BinaryPtr()>& build) {
        start_trials();
        return evaluate(point, build,
                        [&](const Trial& trial) { return trials_->measure(trial, limit_); });
    }

    BenchSetup make_setup() {
        const Kernel& home = task_.home;
        const TunerSettings& settings = task_.settings;
        BenchSetup setup;
        const std::unique_ptr<Job> comparer =
            settings.has(JITKILN_TUNE_NO_CHECK)
                ? nullptr
                : start_comparer(task_.candidates.compiler(), device_);
        PlannedLaunch launch{*home.module(), home.info(), task_.call.values, task_.arrays};
        const Target& code = *home.module()->target();
        for (const SharedRange& range : ranges_to_share(code, home.info(), code, home.info())) {
            if (range.is_written_back) {
                launch.copied_back.insert(range.home_symbol);
            }
        }
        setup.memory = plan_memory(launch, task_.context, settings.has(JITKILN_TUNE_IN_PLACE));
        for (std::size_t i = 0; i < home.info().params.size(); ++i) {
            setup.arguments.emplace_back(static_cast<const char*>(task_.call.values[i]),
                                         home.info().params[i].size);
        }
        Kernel::Snapshot snapshot;
        home.take_snapshot(snapshot, task_.call.config);
        const SpecLayout& layout = home.module()->layout();
        for (std::size_t spec = 0; spec < layout.specs().size(); ++spec) {
            if (!layout.specs()[spec].folded) { // others may read one that the default does not
                setup.specs[layout.specs()[spec].name] = layout.value(snapshot.values(), spec);
            }
        }
        setup.comparer = comparer ? Blob(write_bundle(*await(*comparer), WithTypes::no)) : Blob();
        setup.tolerance = settings.tolerance;
        setup.is_cold = !settings.has(JITKILN_TUNE_WARM_L2);
        return setup;
    }

    // Others stand in for a baseline that is not allowed here, or turns out not to run.
    std::vector<std::size_t> baselines() const {
        std::vector<std::size_t> points = first_and_spread(point_count());
        if (const auto own = find_point(task_.baseline)) {
            std::erase(points, *own);
            points.insert(points.begin(), *own);
        }
        return points;
    }

    void start_trials() {
        if (trials_) {
            return;
        }
        trials_.emplace(make_setup(), task_.context, task_.progress, task_.snapshot);
        const double given_limit = task_.settings.candidate_seconds;
        const std::size_t kept = record_.evaluations.size();
        for (const std::size_t point : baselines()) {
            if (known_.contains(point) && !evaluation(point).is_good() &&
                evaluation(point).status != JITKILN_CANDIDATE_DIFFERS) {
                continue;
            }
            task_.progress.update();
            const Measurement measured = evaluate(
                point, [&] { return binary_of(point); },
                [&](const Trial& trial) {
                    return trials_->start(trial, given_limit > 0 ? given_limit : HUGE_VAL);
                });
            ++task_.progress.done;
            if (measured.status == JITKILN_CANDIDATE_OK ||
                measured.status == JITKILN_CANDIDATE_DIFFERS) {
                limit_ = given_limit > 0 ? given_limit : trials_->usual_limit();
                return;
            }
        }
        fail_without_winner(kept);
    }

    // The fault may be in the arguments, so the evaluations from `kept` on are not remembered.
    [[noreturn]] void fail_without_winner(std::size_t kept) {
        const auto& all = record_.evaluations;
        if (all.empty()) {
            fail(JITKILN_ERROR_INVALID_ARGUMENT,
                 "kernel '{}': no configuration satisfies '{}' for these arguments",
                 task_.home.info().name, space_.text().where);
        }
        const Evaluation first = known_.empty() ? all.front() : evaluation(known_.begin()->first);
        record_.evaluations.resize(std::min(kept, all.size()));
        const bool may_need_place = first.status == JITKILN_CANDIDATE_FAULTED;
        fail(JITKILN_ERROR_INVALID_ARGUMENT,
             "kernel '{}': no candidate that was tried works; with {}: {}{}",
             task_.home.info().name, space_.describe(first.values), first.message,
             may_need_place
                 ? ". If the arguments are right, and hold addresses that their types do "
                   "not show, tune in place (in_place, JITKILN_TUNE_IN_PLACE)"
                 : "");
    }

    /// The good ones, fastest first.
    std::vector<std::size_t> ranking() {
        std::vector<std::size_t> points;
        for (const auto& [point, index] : known_) {
            if (record_.evaluations[index].is_good()) {
                points.push_back(point);
            }
        }
        std::ranges::stable_sort(points, {},
                                 [&](std::size_t point) { return evaluation(point).seconds; });
        return points;
    }

    // Sizes in one bucket differ by up to a half, so earlier times are scaled by their best one's.
    void bring_times_to_this_size() {
        const std::span now =
            std::span(task_.call.problem.sizes).first(task_.call.problem.size_count);
        const std::vector<std::size_t> earlier = ranking();
        const std::size_t earlier_count = record_.evaluations.size();
        start_trials();
        if (!earlier.empty() && !std::ranges::equal(record_.sizes, now)) {
            const std::size_t best = earlier.front();
            const double before = evaluation(best).seconds;
            const Measurement again = measure(best, [&] { return binary_of(best); });
            for (std::size_t i = 0; i < record_.evaluations.size() && again.seconds > 0; ++i) {
                Evaluation& each = record_.evaluations[i];
                each.seconds *= i < earlier_count || !each.is_new ? again.seconds / before : 1;
            }
        }
        record_.sizes.assign(now.begin(), now.end());
    }

    void search() {
        const std::size_t untried = point_count() - known_.size();
        if (untried == 0) {
            return;
        }
        const TunerSettings& settings = task_.settings;
        Progress& progress = task_.progress;
        progress.planned = std::min<std::uint64_t>(untried, settings.evaluations);
        Search search = search_over(space_, points_, settings.seed);
        const auto tell = [&](std::size_t point) {
            const Evaluation& told = evaluation(point);
            search.tell(point, told.is_good() ? std::optional(told.seconds) : std::nullopt);
        };
        const auto tell_known = [&] {
            for (const auto& [point, index] : known_) {
                tell(point);
            }
        };
        tell_known();
        search.try_first(baselines().front());
        for (const Configuration& hint : task_.hints) {
            if (const std::optional<std::size_t> point = find_point(hint)) {
                search.try_first(*point);
            }
        }
        // The further builds run ahead of the timing, the less the model knows when it chooses.
        const std::size_t workers =
            parallel_steps(task_.candidates.compiler()->engine()->settings());
        const std::size_t ahead = progress.planned == untried ? 4 * workers : workers + 1;
        const std::size_t known_before = known_.size();
        std::list<Build> builds;
        const auto start_builds = [&] {
            const std::uint64_t begun = known_.size() - known_before + builds.size();
            const std::uint64_t left = progress.planned - std::min(begun, progress.planned);
            for (const std::size_t point : search.ask(std::min(left, ahead - builds.size()))) {
                builds.push_back({point, nullptr});
                builds.back().job =
                    task_.candidates.start(configuration(point), device_.capability);
            }
        };
        start_builds();
        bring_times_to_this_size();
        tell_known();
        builds.remove_if([&](const Build& build) { return known_.contains(build.point); });
        for (start_builds(); !builds.empty() && progress.elapsed() < settings.seconds;
             start_builds()) {
            progress.done = known_.size() - known_before;
            progress.update();
            if (const auto ready = first_ready(builds); ready != builds.end()) {
                measure(ready->point, [&] { return ready->job->binary(); });
                tell(ready->point);
                builds.erase(ready);
            }
        }
    }

    static std::list<Build>::iterator first_ready(std::list<Build>& builds) {
        std::vector<pollfd> watched;
        for (const Build& build : builds) {
            watched.push_back({build.job->descriptor(), POLLIN, 0});
        }
        poll(watched.data(), watched.size(), 100);
        return std::ranges::find_if(builds, [](const Build& build) { return build.job->wait(0); });
    }

    /// Whether all of them were right already for these alignments, or turn out to be.
    bool check_all(const std::vector<std::size_t>& points) {
        return std::ranges::all_of(points, [&](std::size_t point) {
            task_.progress.update();
            if (!is_checked(point)) {
                start_trials(); // which checks the baseline
            }
            if (!is_checked(point)) {
                measure(point, [&] { return binary_of(point); });
            }
            return evaluation(point).is_good();
        });
    }

    // A stored check does not tell of an edit to a header that the default does not read.
    bool check_own_headers(std::size_t point) {
        if (!evaluation(point).is_new && hash_of_headers(*binary_of(point)) !=
                                             hash_of_headers(*task_.candidates.default_binary())) {
            measure(point, [&] { return binary_of(point); });
        }
        return evaluation(point).is_good();
    }

    void race(const std::vector<std::size_t>& finalists) {
        std::vector<Trial> trials;
        for (const std::size_t point : finalists) {
            Evaluation unused;
            trials.push_back(trial_for(point, *binary_of(point), unused));
        }
        const std::vector<Measurement> measured =
            trials_->race(trials, 4 * static_cast<double>(trials.size()) * limit_);
        for (std::size_t i = 0; i < finalists.size(); ++i) {
            const ConfigurationText values = evaluation(finalists[i]).values;
            if (measured[i].status == JITKILN_CANDIDATE_DIFFERS) {
                note(finalists[i], measured[i], Evaluation(evaluation(finalists[i])));
                continue;
            }
            if (measured[i].status != JITKILN_CANDIDATE_OK) {
                // The race has failed, and does not tell by whose fault.
                measure(finalists[i], [&] { return binary_of(finalists[i]); });
                continue;
            }
            for (Evaluation& each : record_.evaluations) {
                each.seconds =
                    each.is_good() && each.values == values ? measured[i].seconds : each.seconds;
            }
        }
    }

    std::vector<std::size_t> leaders(double margin) {
        std::vector<std::size_t> points = ranking();
        std::erase_if(points,
                      [&, best = points.empty() ? 0 : evaluation(points[0]).seconds](
                          std::size_t point) { return evaluation(point).seconds > margin * best; });
        return points;
    }

    std::optional<std::size_t> choose_winner() {
        constexpr int most_races = 3;
        std::set<std::size_t> raced;
        for (int races = 0;;) {
            std::vector<std::size_t> finalists = leaders(finalist_margin);
            if (finalists.empty()) {
                return std::nullopt;
            }
            while (finalists.size() > most_finalists) {
                finalists.pop_back();
            }
            // A race can put its runners behind one that was not in it.
            const bool needs_race =
                finalists.size() > 1 && races < most_races && !raced.contains(finalists[0]) &&
                std::ranges::any_of(finalists,
                                    [&](std::size_t point) { return evaluation(point).is_new; });
            if (!needs_race) {
                std::vector<std::size_t> tied = leaders(tie_margin);
                std::erase_if(tied, [&](std::size_t point) {
                    return raced.contains(finalists[0]) && !raced.contains(point);
                });
                if (const std::size_t first = std::ranges::min(tied);
                    check_all({first}) && check_own_headers(first)) {
                    return first;
                }
            } else if (check_all(finalists)) {
                race(finalists);
                raced.insert(finalists.begin(), finalists.end());
                ++races;
            }
        }
    }

    void decide(std::optional<std::size_t> winner) {
        if (!winner) {
            const auto first_new =
                std::ranges::find(record_.evaluations, true, &Evaluation::is_new);
            fail_without_winner(first_new - record_.evaluations.begin());
        }
        const bool is_best_when_more_aligned =
            !space_.has_constraints_on_inputs() &&
            std::ranges::none_of(known_, [&](const auto& known) {
                return record_.evaluations[known.second].has_failed_on_data();
            });
        const Evaluation& best = evaluation(*winner);
        std::erase_if(record_.decisions, [&](const Decision& earlier) {
            return earlier.space == task_.space_hash && earlier.values == best.values &&
                   std::ranges::equal(earlier.alignments, alignments_);
        });
        record_.decisions.push_back({best.values,
                                     {alignments_.begin(), alignments_.end()},
                                     task_.space_hash,
                                     hash_of_headers(*binary_of(*winner)),
                                     best.seconds,
                                     point_count(),
                                     is_best_when_more_aligned});
    }

    const TuningTask& task_;
    ProblemRecord& record_;
    const Space& space_ = task_.space;
    const Device& device_ = task_.call.device;
    const std::span<const Alignment> alignments_ = task_.call.problem.alignments();
    const std::size_t width_ = space_.parameters().size();
    std::vector<std::uint16_t> points_;        // a row for each candidate
    std::map<std::size_t, std::size_t> known_; // the index of an evaluation, by its point
    std::optional<Trials> trials_;
    double limit_ = 0; // for a candidate
};

} // namespace

const char* shape_launch(const Space& space, const std::int64_t* numbers, const TunedCall& call,
                         jitkiln_launch_config& config) {
    if (!space.set_shape(numbers, call.problem.inputs, config)) {
        return "a size in its launch's shape is too small, too large or divided by zero";
    }
    const Device& device = call.device;
    const cu::LaunchConfig shape = shape_of(config);
    const bool has_grid = (config.flags & (JITKILN_LAUNCH_OVER_2D | JITKILN_LAUNCH_OVER_3D)) == 0;
    if (config.block[0] != 0 &&
        (!detail::is_within(shape.block, device.max_block) ||
         shape.block[0] * shape.block[1] * shape.block[2] > device.max_threads_per_block)) {
        return "its block is larger than the device allows";
    }
    if (has_grid && config.grid[0] != 0 && !detail::is_within(shape.grid, device.max_grid)) {
        return "its grid is larger than the device allows";
    }
    return config.shared_bytes > device.max_shared_per_block
               ? "it asks for more shared memory than the device has"
               : nullptr;
}

Search search_over(const Space& space, std::vector<std::uint16_t> points, std::uint64_t seed) {
    std::vector<SearchAxis> axes;
    for (const TuningParameter& parameter : space.parameters()) {
        SearchAxis& axis = axes.emplace_back();
        for (const std::string& value : parameter.values) {
            const std::optional<std::int64_t> integer = integer_of_text(value);
            axis.push_back(integer ? static_cast<double>(*integer)
                                   : parse_whole<double>(value).value_or(NAN));
        }
    }
    return {std::move(axes), std::move(points), seed};
}

std::unique_ptr<Job> start_comparer(const std::shared_ptr<Compiler>& compiler,
                                    const Device& device) {
    Program program;
    program.compiler = compiler;
    program.directory = "/";
    program.inputs.push_back(
        {"compare.cu", Blob(std::string(embedded_file("compare.inc"))), true, {}});
    program.targets.push_back(Architecture::parse(device.architecture));
    return std::make_unique<Job>(compiler, [program](const std::stop_token& stop) {
        const std::shared_ptr<Engine> engine = program.compiler->engine();
        StepContext context = step_context(program, stop);
        context.types_ahead = false;
        Steps steps(engine, std::move(context));
        return build(LoadedProgram(program, *engine), {}, steps);
    });
}

void tune(const TuningTask& task, ProblemRecord& record) {
    Tuning(task, record).run();
}

} // namespace kiln
