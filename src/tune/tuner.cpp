// Setting a tuner up, and launching what it has chosen.
#include "tune/tuner_state.hpp"

#include "base/debug_switch.hpp"
#include "base/file.hpp"
#include "tune/trials.hpp"

#include <cmath>

namespace kiln {
namespace {

bool is_switched_off() {
    const std::string value = environment("JITKILN_TUNE").value_or("on");
    if (value != "on" && value != "1" && value != "off" && value != "0") {
        fail(JITKILN_ERROR_INVALID_ARGUMENT, "JITKILN_TUNE is '{}', and must be 'on' or 'off'",
             value);
    }
    return value == "off" || value == "0";
}

} // namespace

Tuner::Tuner(const Program& program, std::string kernel, SpaceText space, TunerSettings settings,
             MakeHome make_home)
    : space_(std::make_shared<const Space>(std::move(space))), settings_(settings),
      make_home_(std::move(make_home)),
      candidates_(std::make_shared<Candidates>(program, std::move(kernel), space_)) {
    constexpr std::uint64_t usual_evaluations = 128;
    if (settings_.evaluations == 0) {
        settings_.evaluations = settings_.seconds > 0 ? UINT64_MAX : usual_evaluations;
    }
    settings_.seconds = settings_.seconds > 0 ? settings_.seconds : HUGE_VAL;
    settings_.flags |= is_switched_off() ? JITKILN_TUNE_OFF : 0;
    const SpaceText& text = space_->text();
    space_hash_ =
        hash(encode(text.parameters, text.where, settings_.evaluations, settings_.seconds));
}

Tuner::~Tuner() = default;

ResultStore Tuner::store() const {
    return {candidates_->compiler()->engine()->settings(), log(), results_.code};
}

// Code that is not in the cache has hardly been tuned, so what a tuning begins with can start
// beside the default's compile.
void Tuner::start_ahead(const Device& device) {
    if (!settings_.has(JITKILN_TUNE_IN_PLACE)) {
        prepare_trial_worker(device);
    }
    const EffectiveSettings settings = candidates_->compiler()->engine()->settings();
    constexpr std::uint32_t taken = 3; // by the default, its types and the comparer
    if (settings.cache_mode == JITKILN_CACHE_OFF || parallel_steps(settings) <= taken) {
        return;
    }
    constexpr std::size_t most_points = 20000;
    const std::size_t width = space_->parameters().size();
    std::vector<std::uint16_t> points;
    space_->enumerate([&](const Configuration& each, const std::int64_t*) {
        points.insert(points.end(), each.begin(), each.end());
        return points.size() < most_points * width;
    });
    if (points.size() >= most_points * width) {
        return;
    }
    const auto row = [&](std::size_t point) {
        return Configuration(points.data() + point * width, points.data() + (point + 1) * width);
    };
    Search search = search_over(*space_, points, settings_.seed);
    search.try_first(0);
    search.ask(1);
    jobs_ahead_.push_back(start_comparer(candidates_->compiler(), device));
    for (const std::size_t point : search.ask(std::min<std::uint64_t>(
             parallel_steps(settings) - taken, settings_.evaluations - 1))) {
        // Half the cores would idle while heavy includes are precompiled. They give the first
        // times.
        const bool is_urgent = started_ahead_.size() + taken <= parallel_steps(settings) / 2;
        started_ahead_.push_back(row(point));
        jobs_ahead_.push_back(candidates_->start_early(row(point), row(0), is_urgent));
    }
}

void Tuner::identify(bool expects_tuning) {
    if (!identity_.empty()) {
        return;
    }
    std::once_flag once;
    const Context context = expects_tuning ? context_of_stream(nullptr) : Context();
    candidates_->find_default([&] {
        if (expects_tuning && !settings_.has(JITKILN_TUNE_OFF)) {
            std::call_once(once, [&] { start_ahead(*context.device); });
        }
    });
    // Timings hold whatever values the parameters can take, so those are left out.
    SpaceText frame = space_->text();
    frame.where.clear();
    for (TuningParameter& parameter : frame.parameters) {
        parameter.values.clear();
    }
    results_.code = hash(encode(candidates_->code_hash(), frame, settings_.tolerance,
                                settings_.candidate_seconds,
                                settings_.flags & (JITKILN_TUNE_WARM_L2 | JITKILN_TUNE_NO_CHECK)));
    const std::shared_ptr<Engine> engine = candidates_->compiler()->engine();
    compiler_version_ = engine->facts({"/"}).nvrtc_version;
    identity_ = hash(encode(results_.code, space_hash_)).hex();
}

const std::string& Tuner::identity() {
    const DeliverLog deliver(log());
    const std::lock_guard lock(mutex_);
    identify(false);
    return identity_;
}

void Tuner::load_home(void* stream, std::uint64_t stamp) {
    if (home_.load(std::memory_order_acquire) != nullptr) {
        return;
    }
    const DeliverLog deliver(log());
    const std::lock_guard lock(mutex_);
    if (owned_home_) {
        return;
    }
    const ContextScope scope(Place(stream, stamp).context());
    identify(true);
    const auto build = [candidates = candidates_](std::uint32_t capability) {
        return candidates->build(candidates->default_configuration(), capability);
    };
    const auto module =
        std::make_shared<Module>(build(candidates_->capability()),
                                 FamilyMember{"", build, std::make_shared<FamilyVariables>()});
    const TargetRef& target = module->target();
    const KernelInfo& kernel =
        candidates_->kernel_in(*target.binary, target.index, candidates_->default_configuration());
    owned_home_ = std::make_unique<Home>(
        make_home_(module, &kernel - target->reflection.kernels.data()), *space_);
    home_.store(owned_home_.get(), std::memory_order_release);
}

template <class Use>
auto Tuner::with_arguments(const jitkiln_launch_config& config, const Arguments& arguments,
                           Use use) {
    Home& home = *home_.load(std::memory_order_acquire);
    const Place place(config.stream, config.stream_stamp);
    LoadedKernel& loaded = *home.kernel.module()->route(home.kernel.index(), place).loaded;
    ArgumentRoom room;
    return use(home, place, *loaded.context.device,
               check_arguments(loaded, arguments, place, room));
}

template <class Use>
auto Tuner::with_call(const jitkiln_launch_config& config, const Arguments& arguments, Use use) {
    return with_arguments(
        config, arguments,
        [&](Home& home, const Place& place, const Device& device, const void* const* values) {
            Problem problem;
            home.reader.read(values, config, device.multiprocessors, problem);
            return use(TunedCall{config, values, device, problem}, place);
        });
}

inline const Tuner::Choice* Tuner::find_choice(const TunedCall& call, bool is_capturing,
                                               jitkiln_launch_config& shaped) const {
    space_->check_leaves_shape_open(call.config);
    for (const std::span words : {call.problem.buckets(), call.problem.key()}) {
        for (const Choice* choice =
                 choices_by_hash_[slot_of(words)].load(std::memory_order_acquire);
             choice != nullptr; choice = choice->next) {
            if (choice->device == &call.device && (is_capturing || !choice->is_for_captures) &&
                choice->is_for(call.problem) &&
                space_->allows(choice->numbers.data(), call.problem.inputs) &&
                shape_launch(*space_, choice->numbers.data(), call, shaped) == nullptr &&
                (!choice->is_for_empty_launches || is_empty_launch(shaped))) {
                return choice;
            }
        }
    }
    return nullptr;
}

const Tuner::Choice& Tuner::prepare(const TunedCall& call, const Place& place,
                                    jitkiln_launch_config& shaped) {
    const DeliverLog deliver(log());
    const std::lock_guard lock(mutex_);
    const Choice* choice = find_choice(call, place.capturing, shaped);
    choice = choice != nullptr ? choice : decide({call, place, {}, {}});
    shape_launch(*space_, choice->numbers.data(), call, shaped);
    return *choice;
}

[[gnu::noinline]] std::optional<Tuner::Outcome>
Tuner::look_up(Home& home, const Place& place, const Device& device, const void* const* values,
               jitkiln_launch_config& shaped, bool may_prepare) {
    const jitkiln_launch_config given = shaped;
    Problem problem;
    home.reader.read(values, given, device.multiprocessors, problem);
    const TunedCall call{given, values, device, problem};
    const std::uint64_t epoch = home.last_call.epoch();
    const Choice* choice = find_choice(call, place.capturing, shaped);
    choice = choice == nullptr && may_prepare ? &prepare(call, place, shaped) : choice;
    if (choice == nullptr) {
        return std::nullopt;
    }
    Module& module = *choice->kernel->module();
    const bool is_plain =
        home.variables.is_empty() && !module.layout().is_live() && !is_debugging();
    const Outcome outcome{choice,
                          is_plain ? &module.route(choice->kernel->index(), place) : nullptr};
    if (!choice->is_for_captures) {
        home.last_call.remember(values, place, given, shaped, outcome, epoch);
    }
    return outcome;
}

bool Tuner::launch(const jitkiln_launch_config& config, const Arguments& arguments,
                   bool may_prepare) {
    if (home_.load(std::memory_order_acquire) == nullptr) [[unlikely]] {
        if (!may_prepare) {
            return false;
        }
        load_home(config.stream, config.stream_stamp);
    }
    return with_arguments(
        config, arguments,
        [&](Home& home, const Place& place, const Device& device, const void* const* values) {
            jitkiln_launch_config shaped = config;
            std::optional<Outcome> outcome = home.last_call.recall(values, place, shaped);
            if (!outcome) [[unlikely]] {
                outcome = look_up(home, place, device, values, shaped, may_prepare);
                if (!outcome) {
                    return false;
                }
            }
            const auto [choice, route] = *outcome;
            if (route != nullptr && config.spec_count == 0) [[likely]] {
                launch_by(*route, place, shaped, values);
            } else if (home.variables.is_empty()) {
                launch_as(*choice->kernel, home.kernel, place, shaped, values, is_debugging());
            } else {
                home.variables.launch(*choice->kernel, choice->code->variables, place, shaped,
                                      values);
            }
            return true;
        });
}

ReportPtr Tuner::tune(const jitkiln_launch_config& config, const Arguments& arguments,
                      jitkiln_tuning_config how, std::span<const jitkiln_array_info> arrays,
                      bool wants_report) {
    load_home(config.stream, config.stream_stamp);
    return with_call(config, arguments, [&](const TunedCall& call, const Place& place) {
        const DeliverLog deliver(log());
        const std::lock_guard lock(mutex_);
        jitkiln_launch_config shaped = config;
        if (((how.flags & JITKILN_TUNING_HAS_REFERENCE) != 0 || has_reference(arrays)) &&
            !settings_.has(JITKILN_TUNE_OFF) && !place.capturing &&
            was_tuned_without_reference(call)) {
            how.flags |= JITKILN_TUNING_AGAIN;
        }
        const Choice* choice = find_choice(call, place.capturing, shaped);
        if (choice != nullptr && (how.flags & JITKILN_TUNING_AGAIN) == 0) {
            const bool is_as_last = choice == last_choice_ && last_tuning_;
            last_tuning_ = is_as_last ? last_tuning_ : nullptr;
            last_choice_ = choice;
            return wants_report ? report_of(*choice) : nullptr;
        }
        choice = decide({call, place, how, arrays});
        return choice == nullptr || !wants_report ? nullptr
               : last_tuning_                     ? last_tuning_
                                                  : report_of(*choice);
    });
}

Kernel Tuner::choose(jitkiln_launch_config& config, const Arguments& arguments) {
    const jitkiln_launch_config given = config;
    load_home(given.stream, given.stream_stamp);
    const Choice& choice =
        *with_call(given, arguments, [&](const TunedCall& call, const Place& place) {
            const Choice* const found = find_choice(call, place.capturing, config);
            return found != nullptr ? found : &prepare(call, place, config);
        });
    const Kernel& home = home_.load()->kernel;
    if (!choice.code->variables.empty()) {
        fail(JITKILN_ERROR_CONFLICT,
             "kernel '{}' has variables, which only the tuner's own launch keeps in step with its "
             "winner's; pass the data as an argument, or make the variables const",
             home.info().name);
    }
    return choice.kernel->with_values_of(home);
}

Report Tuner::describe(const ConfigurationText& winner, ProblemRecord* record,
                       std::span<const Alignment> alignments) const {
    Report report;
    report.kernel = candidates_->kernel_name().empty() ? owned_home_->kernel.info().name
                                                       : candidates_->kernel_name();
    for (const TuningParameter& parameter : space_->parameters()) {
        report.parameters.push_back(parameter.name);
    }
    report.candidates = list_candidates(*space_, record, alignments, winner);
    for (std::size_t i = 0; record != nullptr && i < record->decisions.size(); ++i) {
        const Decision& decision = record->decisions[i];
        report.space_size = decision.values == winner ? decision.space_size : report.space_size;
    }
    return report;
}

ReportPtr Tuner::report_of(const Choice& choice) {
    if (!choice.report) {
        Report report =
            describe(choice.values, choice.source ? results_.find(*choice.source) : nullptr,
                     choice.alignments);
        report.device = choice.device->name;
        report.problem = choice.problem;
        report.origin = choice.origin;
        choice.report = std::make_shared<const Report>(std::move(report));
    }
    return choice.report;
}

ReportPtr Tuner::last_report() {
    const std::lock_guard lock(mutex_);
    if (last_choice_ == nullptr) {
        fail(JITKILN_ERROR_NOT_FOUND, "the tuner has no report before its first launch or tuning");
    }
    return last_tuning_ ? last_tuning_ : report_of(*last_choice_);
}

} // namespace kiln
