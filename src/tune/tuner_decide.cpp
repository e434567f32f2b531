// Choosing what runs for a new kind of problem: a stored decision, a new one, or the nearest.
#include "tune/tuner_state.hpp"

#include "base/per_process.hpp"
#include "tune/trials.hpp"

namespace kiln {

const Tuner::Choice& Tuner::add_choice(const Occasion& occasion, const Configuration& configuration,
                                       const BinaryPtr& binary, const ProblemRecord* record,
                                       jitkiln_report_origin origin, const Decision* decision) {
    const TunedCall& call = occasion.call;
    Kernel& home = owned_home_->kernel;
    const Configuration values = candidates_->code_of(configuration);
    std::unique_ptr<Code>& code = codes_[{values, call.device.capability}];
    if (!code) {
        auto made = std::make_unique<Code>();
        if (values != candidates_->default_configuration() &&
            binary != candidates_->default_binary()) {
            const auto module = std::make_shared<Module>(binary);
            const TargetRef& target = module->target();
            const KernelInfo& kernel = candidates_->kernel_in(*binary, target.index, configuration);
            made->variables =
                ranges_to_share(*home.module()->target(), home.info(), *target, kernel);
            if (!made->variables.empty()) {
                module->pin("share variables");
            }
            made->own =
                std::make_unique<Kernel>(module, &kernel - target->reflection.kernels.data());
        }
        code = std::move(made);
    }
    const bool serves_more = origin == JITKILN_REPORT_STORED && decision->is_best_when_more_aligned;
    const std::span buckets = call.problem.buckets();
    const std::span alignments = call.problem.alignments();
    const std::span least = serves_more ? std::span(decision->alignments) : alignments;
    std::vector<std::uint32_t> key(buckets.begin(), buckets.end());
    key.insert(key.end(), least.begin(), least.end());
    std::atomic<const Choice*>& newest = choices_by_hash_[slot_of(serves_more ? buckets : key)];
    const bool is_stopgap = origin != JITKILN_REPORT_STORED && !settings_.has(JITKILN_TUNE_OFF);
    choices_.push_back(std::make_unique<Choice>(
        Choice{std::move(key),
               serves_more,
               &call.device,
               is_stopgap && occasion.place.capturing,
               is_stopgap && !occasion.place.capturing,
               space_->numbers(configuration),
               code->own ? code->own.get() : &home,
               code.get(),
               newest.load(),
               space_->text_of(configuration),
               {alignments.begin(), alignments.end()},
               owned_home_->reader.describe(call.problem),
               record != nullptr
                   ? std::optional(ProblemRecord{record->device, record->compiler, record->buckets})
                   : std::nullopt,
               origin}));
    last_choice_ = choices_.back().get();
    last_tuning_ = nullptr;
    newest.store(last_choice_, std::memory_order_release);
    jobs_ahead_.clear();
    return *last_choice_;
}

void Tuner::forget_choices() {
    for (std::atomic<const Choice*>& newest : choices_by_hash_) {
        newest = nullptr;
    }
    if (owned_home_) {
        owned_home_->last_call.forget();
    }
}

ProblemRecord Tuner::record_for(const TunedCall& call) const {
    const std::span buckets = call.problem.buckets();
    return {call.device.name, compiler_version_, {buckets.begin(), buckets.end()}};
}

// A decision that is not exact may be for another space, or not the best for these alignments.
const Tuner::Choice* Tuner::take_decision(const Occasion& occasion, ProblemRecord& record,
                                          bool must_be_exact) {
    const TunedCall& call = occasion.call;
    const std::span alignments = call.problem.alignments();
    std::vector<Decision> decisions = record.decisions;
    std::ranges::stable_sort(decisions, {}, &Decision::seconds);
    for (const Decision& decision : decisions) {
        const std::optional<Configuration> configuration = space_->find(decision.values);
        const bool is_exact =
            decision.space == space_hash_ && (decision.is_best_when_more_aligned ||
                                              std::ranges::equal(decision.alignments, alignments));
        if (!configuration || !is_as_aligned(alignments, decision.alignments) ||
            (must_be_exact && !is_exact) || !suits(*configuration, call)) {
            continue;
        }
        const BinaryPtr binary = candidates_->build(*configuration, call.device.capability);
        if (candidates_->can_build() && hash_of_headers(*binary) != decision.headers) {
            // Only this configuration reads the header that was edited, so the code's hash stayed.
            record.evaluations.clear();
            record.decisions.clear();
            return nullptr;
        }
        const bool is_own =
            record.buckets == record_for(call).buckets && record.device == call.device.name;
        return &add_choice(occasion, *configuration, binary, &record,
                           is_own && (must_be_exact || settings_.has(JITKILN_TUNE_OFF))
                               ? JITKILN_REPORT_STORED
                               : JITKILN_REPORT_NEAREST,
                           &decision);
    }
    return nullptr;
}

bool Tuner::suits(const Configuration& configuration, const TunedCall& call) const {
    const std::vector<std::int64_t> numbers = space_->numbers(configuration);
    jitkiln_launch_config shaped = call.config;
    return space_->allows(numbers.data(), call.problem.inputs) &&
           shape_launch(*space_, numbers.data(), call, shaped) == nullptr;
}

// A reference may have shown the default to be wrong, and later calls need not bring one.
Configuration Tuner::baseline_for(const TunedCall& call) {
    const ConfigurationText plainest = space_->text_of(candidates_->default_configuration());
    const auto refutes = [&](const Evaluation& each) {
        return each.status == JITKILN_CANDIDATE_DIFFERS && each.values == plainest;
    };
    for (const ProblemRecord* const record : results_.nearest(record_for(call))) {
        const std::optional<Configuration> winner = space_->find(record->decisions.back().values);
        if (winner && suits(*winner, call) && std::ranges::any_of(record->evaluations, refutes)) {
            return *winner;
        }
    }
    return candidates_->default_configuration();
}

const Tuner::Choice& Tuner::take_default(const Occasion& occasion) {
    Configuration first = baseline_for(occasion.call);
    bool is_found = suits(first, occasion.call);
    if (!is_found) {
        space_->enumerate([&](const Configuration& each, const std::int64_t*) {
            first = each;
            is_found = suits(each, occasion.call) && candidates_->has_code(each);
            return !is_found;
        });
    }
    if (!is_found) {
        fail(JITKILN_ERROR_INVALID_ARGUMENT,
             "kernel '{}': no configuration{} can launch with these arguments{}",
             owned_home_->kernel.info().name, candidates_->can_build() ? "" : " in the bundle",
             space_->has_constraints_on_inputs()
                 ? fmt::format(" and satisfies '{}'", space_->text().where)
                 : "");
    }
    return add_choice(occasion, first, candidates_->build(first, occasion.call.device.capability),
                      nullptr, JITKILN_REPORT_DEFAULT);
}

bool Tuner::was_tuned_without_reference(const TunedCall& call) {
    const ProblemRecord wanted = record_for(call);
    if (results_.find(wanted) == nullptr) {
        results_.merge(store().load());
    }
    const ProblemRecord* const record = results_.find(wanted);
    return record != nullptr && !record->had_reference;
}

const Tuner::Choice* Tuner::take_stored(const Occasion& occasion) {
    ProblemRecord* const record = results_.find(record_for(occasion.call));
    return record != nullptr ? take_decision(occasion, *record, true) : nullptr;
}

const Tuner::Choice* Tuner::decide(const Occasion& occasion) {
    const TunedCall& call = occasion.call;
    const ContextScope scope(occasion.place.context());
    jitkiln_launch_config shaped = call.config;
    const bool is_empty =
        shape_launch(*space_, space_->numbers(candidates_->default_configuration()).data(), call,
                     shaped) == nullptr &&
        is_empty_launch(shaped);
    const bool can_tune = !settings_.has(JITKILN_TUNE_OFF) && !occasion.place.capturing;
    if (is_empty) {
        return &take_default(occasion);
    }
    if (!can_tune || (occasion.how.flags & JITKILN_TUNING_AGAIN) == 0) {
        // The disk has all problems in one file, so reading it for each would take quadratic time.
        const Choice* choice = take_stored(occasion);
        if (choice == nullptr && candidates_->can_build()) {
            results_.merge(store().load());
            choice = take_stored(occasion);
        }
        if (choice != nullptr) {
            return choice;
        }
    }
    if (can_tune) {
        return (occasion.how.flags & JITKILN_TUNING_ONLY_KNOWN) != 0 ? nullptr : tune_now(occasion);
    }
    for (ProblemRecord* const record : results_.nearest(record_for(call))) {
        if (const Choice* const choice = take_decision(occasion, *record, false)) {
            return choice;
        }
    }
    return &take_default(occasion);
}

// Another card's winner has about 0.89 of the best speed, and the best of its first eight 0.945.
std::vector<Configuration> Tuner::hints_for(const ProblemRecord& wanted) {
    std::vector<Configuration> hints = std::exchange(started_ahead_, {});
    std::size_t count = 8;
    for (ProblemRecord* const record : results_.nearest(wanted)) {
        const Decision& decision = record->decisions.back();
        std::vector<Evaluation> rows =
            list_candidates(*space_, record, decision.alignments, decision.values);
        for (std::size_t i = 0; i < std::min(count, rows.size()); ++i) {
            if (const auto configuration = space_->find(rows[i].values);
                configuration && rows[i].is_good()) {
                hints.push_back(*configuration);
            }
        }
        count /= 2;
    }
    return hints;
}

const Tuner::Choice* Tuner::tune_now(const Occasion& occasion) {
    const TunedCall& call = occasion.call;
    const Kernel& home = owned_home_->kernel;
    Progress progress(
        fmt::format("'{}' for {}", home.info().name, owned_home_->reader.describe(call.problem)),
        occasion.how, settings_.has(JITKILN_TUNE_SHOW_PROGRESS));
    // Work on the GPU may wait for a thread or a process that in turn waits for the locks below.
    const RelaxedCapture relaxed; // another stream may be under capture
    check(settings_.has(JITKILN_TUNE_IN_PLACE) ? driver().context_synchronize()
                                               : driver().stream_synchronize(occasion.place.stream),
          "wait for the arguments before tuning");
    std::optional<DeviceMemory> snapshot;
    std::unique_lock turn(PerProcess<TuningTurn>::global().mutex, std::defer_lock);
    while (
        !turn.try_lock_until(std::chrono::system_clock::now() + std::chrono::milliseconds(100))) {
        progress.update();
    }
    ResultStore disk = store();
    disk.lock([&] { progress.update(); });
    results_.merge(disk.load());
    const bool starts_anew = (occasion.how.flags & JITKILN_TUNING_AGAIN) != 0;
    if (const Choice* const choice = starts_anew ? nullptr : take_stored(occasion)) {
        return choice;
    }
    if (!settings_.has(JITKILN_TUNE_IN_PLACE)) {
        prepare_trial_worker(call.device);
    }
    ProblemRecord record = record_for(call);
    const ProblemRecord* const earlier = results_.find(record);
    record = earlier != nullptr && !starts_anew ? *earlier : record;
    record.had_reference = record.had_reference || has_reference(occasion.arrays);
    const auto keep = [&] {
        record.changed_at =
            std::max(file_time_now().count(), earlier != nullptr ? earlier->changed_at + 1 : 0);
        results_.merge({record});
        disk.save(results_);
    };
    try {
        kiln::tune({*space_, space_hash_, settings_, *candidates_, home, call,
                    occasion.place.context(), occasion.arrays, hints_for(record),
                    starts_anew ? candidates_->default_configuration() : baseline_for(call),
                    progress, snapshot},
                   record);
    } catch (const Error& error) {
        if (error.status == JITKILN_ERROR_CANCELLED && !starts_anew) {
            std::ranges::for_each(record.evaluations,
                                  [](Evaluation& each) { each.is_new = false; });
            keep();
        }
        throw;
    }
    Report report = describe(record.decisions.back().values, &record, call.problem.alignments());
    const bool has_timed = std::ranges::any_of(record.evaluations, &Evaluation::is_new);
    std::ranges::for_each(record.evaluations, [](Evaluation& each) { each.is_new = false; });
    keep();
    if (starts_anew) {
        forget_choices();
    }
    const Configuration winner =
        space_->find(record.decisions.back().values).value_or(Configuration());
    const Choice& choice =
        add_choice(occasion, winner, candidates_->build(winner, call.device.capability), &record,
                   JITKILN_REPORT_STORED, &record.decisions.back());
    report.device = call.device.name;
    report.problem = choice.problem;
    report.seconds = progress.elapsed();
    report.origin = has_timed ? JITKILN_REPORT_TUNED : JITKILN_REPORT_STORED;
    last_tuning_ = std::make_shared<const Report>(std::move(report));
    log().write(JITKILN_SEVERITY_NOTE, "kernel '{}' for {} runs with {}", home.info().name,
                choice.problem, space_->describe(choice.values));
    return &choice;
}

} // namespace kiln
