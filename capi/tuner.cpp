#include "runtime_handles.hpp"

#include "base/limits.hpp"
#include "tune/timing.hpp"
#include "tune/tuner.hpp"

using namespace kiln;
using namespace kiln::capi;

struct jitkiln_tuner : Counted {
    template <class... Args>
    explicit jitkiln_tuner(Args&&... args)
        : value(std::forward<Args>(args)...,
                [this](std::shared_ptr<Module> module, size_t index) -> Kernel& {
                    home.reset(new jitkiln_kernel(std::move(module), index));
                    return home->value;
                }) {}

    std::unique_ptr<jitkiln_kernel, void (*)(jitkiln_kernel*)> home{nullptr,
                                                                    jitkiln_kernel_release};
    Tuner value;
};

struct jitkiln_report : Counted {
    explicit jitkiln_report(ReportPtr report) : value(std::move(report)) {}

    ReportPtr value;
    // What callers get pointers to, made on first use.
    mutable std::mutex mutex;
    mutable std::map<const void*, std::vector<const char*>> lists;
    mutable std::map<jitkiln_report_format, std::string> texts;
};

namespace {

template <class Struct>
std::vector<Struct> take_items(const Struct* first, size_t count, const char* name) {
    if (count > limits::items) {
        fail(JITKILN_ERROR_LIMIT, "there are {} {}; the limit is {}", count, name, limits::items);
    }
    std::vector<Struct> items;
    for (size_t i = 0; i < count; ++i) {
        items.push_back(take_item(&need(first, name), i, name));
    }
    return items;
}

void check_flags(uint32_t flags, uint32_t known, uint32_t reserved, const char* name) {
    if ((flags & ~known) != 0 || reserved != 0) {
        fail(JITKILN_ERROR_INVALID_ARGUMENT, "'{}' has flags that are not known: {:#x}", name,
             (flags & ~known) | reserved);
    }
}

SpaceText space_of(const jitkiln_tuner_config& config) {
    SpaceText space{{},
                    std::string(optional_text(config.where, "where")),
                    std::string(optional_text(config.grid, "grid")),
                    std::string(optional_text(config.elements, "elements")),
                    std::string(optional_text(config.block, "block")),
                    std::string(optional_text(config.cluster, "cluster")),
                    std::string(optional_text(config.shared_bytes, "shared_bytes")),
                    std::string(optional_text(config.problem, "problem"))};
    for (const auto& given : take_items(config.parameters, config.parameter_count, "parameters")) {
        space.parameters.push_back({std::string(text(given.name, "name")),
                                    texts(given.values, given.value_count, "values")});
    }
    return space;
}

TunerSettings settings_of(const jitkiln_tuner_config& config) {
    check_flags(config.flags, 2 * JITKILN_TUNE_SHOW_PROGRESS - 1, config.reserved, "config");
    for (const double number : {config.seconds, config.candidate_seconds, config.relative_tolerance,
                                config.absolute_tolerance}) {
        if (!(number >= 0)) {
            fail(JITKILN_ERROR_INVALID_ARGUMENT, "a tuner's times and tolerances cannot be {}",
                 number);
        }
    }
    const Tolerance given{config.relative_tolerance, config.absolute_tolerance};
    const bool is_given =
        (config.flags & JITKILN_TUNE_OWN_TOLERANCE) != 0 || given.relative + given.absolute > 0;
    return {config.evaluations,
            config.seconds,
            config.candidate_seconds,
            is_given ? std::optional(given) : std::nullopt,
            config.seed,
            config.flags};
}

const char* const* list_of(const jitkiln_report& report, const std::vector<std::string>& texts) {
    const std::lock_guard lock(report.mutex);
    std::vector<const char*>& list = report.lists[&texts];
    list.reserve(texts.size());
    while (list.size() < texts.size()) {
        list.push_back(texts[list.size()].c_str());
    }
    return list.data();
}

} // namespace

jitkiln_status jitkiln_kernel_time(jitkiln_kernel* kernel, const jitkiln_launch_config* config,
                                   const void* const* values, const jitkiln_type* types,
                                   size_t count, const jitkiln_timing_config* timing_config,
                                   jitkiln_timing* timing, jitkiln_error** error) {
    return guard(error, [&] {
        Kernel& timed = need(kernel, "kernel").value;
        const auto launch = take(config, "config");
        const auto how = timing_config != nullptr ? take(timing_config, "timing_config")
                                                  : jitkiln_timing_config{};
        check_flags(how.flags, JITKILN_TIME_WARM_L2, 0, "timing_config");
        need(timing, "timing");
        give(timing,
             time_kernel(timed, launch, arguments(values, types, count, launch), how,
                         take_items(how.arrays, how.array_count, "arrays")),
             "timing");
    });
}

jitkiln_status jitkiln_tuner_create(const jitkiln_program* program, const char* kernel,
                                    const jitkiln_tuner_config* config, jitkiln_tuner** tuner,
                                    jitkiln_error** error) {
    return guard(error, [&] {
        jitkiln_tuner*& made = result(tuner, "tuner");
        const auto given = take(config, "config");
        made = new jitkiln_tuner(need(program, "program").value,
                                 std::string(optional_text(kernel, "kernel")), space_of(given),
                                 settings_of(given));
    });
}

jitkiln_status jitkiln_tuner_open(const jitkiln_binary* binary, jitkiln_tuner** tuner,
                                  jitkiln_error** error) {
    return guard(error, [&] {
        jitkiln_tuner*& made = result(tuner, "tuner");
        made = new jitkiln_tuner(need(binary, "binary").value);
    });
}

jitkiln_tuner* jitkiln_tuner_retain(jitkiln_tuner* tuner) {
    return retain(tuner);
}

void jitkiln_tuner_release(jitkiln_tuner* tuner) {
    release(tuner);
}

jitkiln_status jitkiln_tuner_get_kernel(jitkiln_tuner* tuner, jitkiln_kernel** kernel,
                                        jitkiln_error** error) {
    return guard(error, [&] {
        jitkiln_kernel*& found = result(kernel, "kernel");
        need(tuner, "tuner").value.load_home();
        found = retain(tuner->home.get());
    });
}

jitkiln_status jitkiln_tuner_get_identity(jitkiln_tuner* tuner, const char** identity,
                                          jitkiln_error** error) {
    return guard(error, [&] {
        const char*& found = need(identity, "identity");
        found = need(tuner, "tuner").value.identity().c_str();
    });
}

jitkiln_status jitkiln_tuner_launch(jitkiln_tuner* tuner, const jitkiln_launch_config* config,
                                    const void* const* values, const jitkiln_type* types,
                                    size_t count, jitkiln_error** error) {
    return guard(error, [&] {
        with_config(config, [&](const jitkiln_launch_config& launch) {
            need(tuner, "tuner")
                .value.launch(launch, arguments(values, types, count, launch), true);
        });
    });
}

jitkiln_status jitkiln_tuner_try_launch(jitkiln_tuner* tuner, const jitkiln_launch_config* config,
                                        const void* const* values, const jitkiln_type* types,
                                        size_t count, int32_t* launched, jitkiln_error** error) {
    return guard(error, [&] {
        int32_t& is_done = need(launched, "launched");
        with_config(config, [&](const jitkiln_launch_config& launch) {
            is_done = need(tuner, "tuner")
                              .value.launch(launch, arguments(values, types, count, launch), false)
                          ? 1
                          : 0;
        });
    });
}

jitkiln_status jitkiln_tuner_tune(jitkiln_tuner* tuner, const jitkiln_launch_config* config,
                                  const void* const* values, const jitkiln_type* types,
                                  size_t count, const jitkiln_tuning_config* tuning_config,
                                  jitkiln_report** report, jitkiln_error** error) {
    return guard(error, [&] {
        jitkiln_report* unwanted = nullptr;
        jitkiln_report*& made = result(report != nullptr ? report : &unwanted, "report");
        const auto launch = take(config, "config");
        const auto how = tuning_config != nullptr ? take(tuning_config, "tuning_config")
                                                  : jitkiln_tuning_config{};
        check_flags(how.flags,
                    JITKILN_TUNING_AGAIN | JITKILN_TUNING_ONLY_KNOWN | JITKILN_TUNING_HAS_REFERENCE,
                    how.reserved, "tuning_config");
        ReportPtr found =
            need(tuner, "tuner")
                .value.tune(launch, arguments(values, types, count, launch), how,
                            take_items(how.arrays, how.array_count, "arrays"), report != nullptr);
        made = found ? new jitkiln_report(std::move(found)) : nullptr;
    });
}

jitkiln_status jitkiln_tuner_choose(jitkiln_tuner* tuner, const jitkiln_launch_config* config,
                                    const void* const* values, const jitkiln_type* types,
                                    size_t count, jitkiln_kernel** kernel,
                                    jitkiln_launch_config* chosen, jitkiln_error** error) {
    return guard(error, [&] {
        jitkiln_kernel*& made = result(kernel, "kernel");
        auto launch = take(config, "config");
        need(chosen, "chosen");
        auto winner = std::make_unique<jitkiln_kernel>(
            need(tuner, "tuner").value.choose(launch, arguments(values, types, count, launch)));
        give(chosen, launch, "chosen");
        made = winner.release();
    });
}

jitkiln_status jitkiln_tuner_get_report(jitkiln_tuner* tuner, jitkiln_report** report,
                                        jitkiln_error** error) {
    return guard(error, [&] {
        jitkiln_report*& made = result(report, "report");
        made = new jitkiln_report(need(tuner, "tuner").value.last_report());
    });
}

jitkiln_status jitkiln_tuner_export_results(jitkiln_tuner* tuner, const char* path,
                                            jitkiln_error** error) {
    return guard(
        error, [&] { need(tuner, "tuner").value.export_results(std::string(text(path, "path"))); });
}

jitkiln_status jitkiln_tuner_import_results(jitkiln_tuner* tuner, const char* path,
                                            jitkiln_error** error) {
    return guard(
        error, [&] { need(tuner, "tuner").value.import_results(std::string(text(path, "path"))); });
}

jitkiln_status jitkiln_tuner_make_binary(jitkiln_tuner* tuner, jitkiln_binary** binary,
                                         jitkiln_error** error) {
    return guard(error, [&] {
        jitkiln_binary*& made = result(binary, "binary");
        made = new jitkiln_binary(need(tuner, "tuner").value.make_binary());
    });
}

jitkiln_report* jitkiln_report_retain(jitkiln_report* report) {
    return retain(report);
}

void jitkiln_report_release(jitkiln_report* report) {
    release(report);
}

jitkiln_status jitkiln_report_get_info(const jitkiln_report* report, jitkiln_report_info* info,
                                       jitkiln_error** error) {
    return guard(error, [&] {
        const Report& all = *need(report, "report").value;
        give(info,
             jitkiln_report_info{0, all.kernel.c_str(), all.device.c_str(), all.problem.c_str(),
                                 list_of(*report, all.parameters), all.parameters.size(),
                                 all.candidates.size(), all.space_size, all.seconds, all.origin},
             "info");
    });
}

jitkiln_status jitkiln_report_get_candidate_info(const jitkiln_report* report, size_t index,
                                                 jitkiln_candidate_info* info,
                                                 jitkiln_error** error) {
    return guard(error, [&] {
        const Evaluation& row = at(need(report, "report").value->candidates, index, "candidate");
        give(info,
             jitkiln_candidate_info{0, list_of(*report, row.values), row.message.c_str(),
                                    row.seconds, row.timed_at, row.registers, row.shared_bytes,
                                    row.local_bytes, row.status, row.is_new ? 0 : 1},
             "info");
    });
}

jitkiln_status jitkiln_report_get_text(const jitkiln_report* report, jitkiln_report_format format,
                                       const char** text, jitkiln_error** error) {
    return guard(error, [&] {
        const char*& found = need(text, "text");
        if (format < JITKILN_REPORT_TABLE || format > JITKILN_REPORT_CSV) {
            fail(JITKILN_ERROR_INVALID_ARGUMENT, "{} is not a format of reports", format);
        }
        const std::lock_guard lock(need(report, "report").mutex);
        std::string& made = report->texts[format];
        if (made.empty()) {
            made = format_report(*report->value, format);
        }
        found = made.c_str();
    });
}
