#include "tuning.hpp"

#include "dispatch.hpp"
#include "expose.hpp"

namespace binding {
namespace {

using Tuner = Handle<jitkiln_tuner>;

nb::object create_tuner(const Handle<jitkiln_program>& program, nb::handle name,
                        const nb::dict& space, const nb::dict& settings) {
    std::vector<std::vector<const char*>> values;
    std::vector<jitkiln_tuning_parameter> parameters;
    for (const auto [parameter, texts] : space) {
        values.push_back(to_texts(nb::cast<nb::tuple>(texts)));
        parameters.push_back({.struct_size = sizeof(jitkiln_tuning_parameter),
                              .name = to_text(parameter),
                              .values = values.back().data(),
                              .value_count = values.back().size()});
    }
    const auto text = [&](const char* key) { return to_text(settings[key]); };
    const auto count = [&](const char* key) { return to_unsigned(settings[key], UINT64_MAX, key); };
    const auto real = [&](const char* key) { return from_python<double>(settings[key]); };
    const auto is_on = [&](const char* key) { return nb::cast<bool>(settings[key]); };
    const int flags = (is_on("tuning") ? 0 : JITKILN_TUNE_OFF) |
                      (is_on("in_place") ? JITKILN_TUNE_IN_PLACE : 0) |
                      (is_on("warm_l2") ? JITKILN_TUNE_WARM_L2 : 0) |
                      (is_on("check") ? 0 : JITKILN_TUNE_NO_CHECK) |
                      (is_on("own_tolerance") ? JITKILN_TUNE_OWN_TOLERANCE : 0) |
                      (is_on("progress") ? JITKILN_TUNE_SHOW_PROGRESS : 0);
    jitkiln_tuner_config config{};
    config.struct_size = sizeof config;
    config.parameters = parameters.data();
    config.parameter_count = parameters.size();
    config.where = text("where");
    config.grid = text("grid");
    config.elements = text("elements");
    config.block = text("block");
    config.cluster = text("cluster");
    config.shared_bytes = text("shared_bytes");
    config.problem = text("problem");
    config.evaluations = count("evaluations");
    config.seconds = real("seconds");
    config.candidate_seconds = real("candidate_seconds");
    config.relative_tolerance = real("rtol");
    config.absolute_tolerance = real("atol");
    config.seed = count("seed");
    config.flags = static_cast<std::uint32_t>(flags);
    return to_python(
        get<jitkiln_tuner*>(jitkiln_tuner_create, program.raw(), to_text(name), &config));
}

/// The address, element, shape and strides of a device array. None for anything else, and for
/// memory that has no shape.
nb::object locate_array(nb::handle object) {
    const std::string label = "an array";
    Describer describer(Describer::Purpose::argument);
    StreamOrder order(0, {}, false);
    describer.export_for(&order);
    const jitkiln_value& array = *describer.describe(object, label);
    if (array.kind != JITKILN_VALUE_ARRAY || array.shape == nullptr) {
        return nb::none();
    }
    const auto numbers = [&](const std::int64_t* first) {
        nb::list list;
        for (const std::int64_t number : std::span(first, array.rank)) {
            list.append(number);
        }
        return nb::object(nb::tuple(list));
    };
    return nb::make_tuple(array.address, array.element, numbers(array.shape),
                          array.strides != nullptr ? numbers(array.strides) : nb::none());
}

nb::list array_objects(const Arguments& arguments) {
    nb::list objects;
    for (const FoundArray* found = arguments.arrays(); found != nullptr; found = found->next) {
        objects.append(found->object);
    }
    return objects;
}

/// From a list of jitkiln._extents.Extent.
std::vector<jitkiln_array_info> to_array_infos(nb::handle extents) {
    std::vector<jitkiln_array_info> infos;
    for (const nb::handle extent : extents) {
        infos.push_back({.struct_size = sizeof(jitkiln_array_info),
                         .address = nb::cast<std::uint64_t>(extent.attr("address")),
                         .size = nb::cast<std::uint64_t>(extent.attr("size")),
                         .expected = nb::cast<std::uint64_t>(extent.attr("expected"))});
    }
    return infos;
}

/// Puts the stream after the work of the arrays' owners, as a launch would.
void follow_owners(const Arguments& arguments, const StreamOrder& order) {
    before_launch(arguments.arrays(), order);
    unlocked([&](jitkiln_error** error) { order.run([] { return JITKILN_OK; }, error); });
}

/// Runs Python's signal handlers during a tuning, which ends if one of them raises.
struct Signals {
    std::exception_ptr raised;

    /// Only the main thread runs handlers. Others must not ask for the GIL within the library,
    /// since Python ends a daemon thread that does so during shutdown.
    static jitkiln_tuning_callback callback() {
        const nb::object threading = nb::module_::import_("threading");
        const nb::object main = threading.attr("main_thread")().attr("ident");
        return main.equal(threading.attr("get_ident")()) ? check : nullptr;
    }

    static std::int32_t check(void* user_data, std::uint64_t /*done*/,
                              std::uint64_t /*planned*/) noexcept {
        auto& self = *static_cast<Signals*>(user_data);
        const nb::gil_scoped_acquire gil;
        if (!self.raised && PyErr_CheckSignals() != 0) {
            self.raised = std::make_exception_ptr(nb::python_error());
        }
        return self.raised ? 1 : 0;
    }
};

/// Gives a ReportHandle. `config` has the stream of `order`.
nb::object tune(const Launcher& launcher, const jitkiln_launch_config& config,
                const Arguments& arguments, const StreamOrder& order, std::uint32_t flags) {
    Signals signals;
    jitkiln_tuning_config tuning{};
    tuning.struct_size = sizeof tuning;
    tuning.user_data = &signals;
    const auto run = [&] {
        const std::vector<jitkiln_type>& types = launcher.signature().types;
        jitkiln_report* found = nullptr;
        unlocked([&](jitkiln_error** error) {
            jitkiln_tuner_tune(launcher.tuner.get(), &config, arguments.values(), types.data(),
                               types.size(), &tuning, &found, error);
            if (signals.raised) {
                jitkiln_error_release(std::exchange(*error, nullptr));
            }
        });
        nb::object handle = found != nullptr ? to_python(found) : nb::object();
        if (signals.raised) {
            std::rethrow_exception(signals.raised);
        }
        return handle;
    };

    const bool has_reference = nb::cast<bool>(launcher.self().attr("_has_reference"));
    tuning.flags =
        flags | JITKILN_TUNING_ONLY_KNOWN | (has_reference ? JITKILN_TUNING_HAS_REFERENCE : 0);
    if (nb::object known = run()) {
        launcher.self().attr("_note_use")();
        return known;
    }
    follow_owners(arguments, order);
    // These own the memory of the expected arrays.
    const nb::object extents = launcher.self().attr("_extents")(
        tuple_of(arguments.objects()), array_objects(arguments), order.stream());
    const std::vector<jitkiln_array_info> arrays = to_array_infos(extents);
    tuning.arrays = arrays.data();
    tuning.array_count = arrays.size();
    tuning.callback = Signals::callback();
    tuning.flags = flags;
    nb::object tuned = run();
    launcher.self().attr("_note_tuning")(tuned);
    return tuned;
}

/// Gives `use(launcher, config, arguments, order)` for a call that is not to launch.
template <class Use>
nb::object with_arguments(nb::handle callee, const KeptCall& given, Use use) {
    nb::object result;
    resolve_kernel(callee, given.call(), [&](nb::handle kernel, const Call& rest) {
        const Launcher& launcher = Callable<Launcher>::from(kernel);
        const Request request(launcher, rest);
        jitkiln_launch_config config = request.options.config(launcher.signature().label);
        Arguments arguments(launcher.signature(), request.objects);
        const StreamOrder order = Launcher::place(request.options, arguments);
        config.stream = to_pointer(order.stream());
        config.argument_stamps = arguments.stamps();
        result = use(launcher, config, arguments, order);
    });
    return result;
}

nb::object tune_call(nb::handle callee, const nb::tuple& args, const nb::dict& named, bool again) {
    const std::uint32_t flags = again ? JITKILN_TUNING_AGAIN : 0;
    return with_arguments(callee, {args, named}, [&](const Launcher& launcher, auto&... packed) {
        return tune(launcher, packed..., flags);
    });
}

std::unique_ptr<jitkiln_kernel, Release> winner_for(const Launcher& launcher,
                                                    jitkiln_launch_config& config,
                                                    const Arguments& arguments,
                                                    const StreamOrder& order) {
    const jitkiln_launch_config given = config;
    const std::vector<jitkiln_type>& types = launcher.signature().types;
    tune(launcher, given, arguments, order, 0);
    jitkiln_kernel* winner = nullptr;
    call(jitkiln_tuner_choose, launcher.tuner.get(), &given, arguments.values(), types.data(),
         types.size(), &winner, &config);
    return std::unique_ptr<jitkiln_kernel, Release>(winner);
}

/// `extents_of` takes the device arrays of the call.
nb::object time_call(nb::handle callee, const nb::tuple& args, const nb::dict& named,
                     nb::handle extents_of, nb::handle runs, bool warm_l2) {
    jitkiln_timing_config how{};
    how.struct_size = sizeof how;
    how.runs = to_unsigned(runs, UINT32_MAX, "runs");
    how.flags = warm_l2 ? JITKILN_TIME_WARM_L2 : 0;
    const auto time = [&](const Launcher& launcher, jitkiln_launch_config& config,
                          const Arguments& arguments, const StreamOrder& order) {
        const auto winner =
            launcher.tuner ? winner_for(launcher, config, arguments, order) : nullptr;
        const std::vector<jitkiln_array_info> arrays =
            to_array_infos(extents_of(array_objects(arguments)));
        how.arrays = arrays.data();
        how.array_count = arrays.size();
        follow_owners(arguments, order);
        const std::vector<jitkiln_type>& types = launcher.signature().types;
        return to_python(get<jitkiln_timing>(jitkiln_kernel_time,
                                             winner ? winner.get() : launcher.kernel(), &config,
                                             arguments.values(), types.data(), types.size(), &how));
    };
    return with_arguments(callee, {args, named}, time);
}

void expose_reports(nb::module_& module) {
    using Report = Handle<jitkiln_report>;
    const nb::class_<Report> type(module, "ReportHandle");
    QUERY(report_get_info);
    QUERY(report_get_text);
    module.def("report_get_candidate_info", [](const Report& found, std::size_t index) {
        return to_python(
            get<jitkiln_candidate_info>(jitkiln_report_get_candidate_info, found.raw(), index),
            get<jitkiln_report_info>(jitkiln_report_get_info, found.raw()).parameter_count);
    });
}

} // namespace

void tune_and_launch(const Launcher& launcher, const jitkiln_launch_config& config,
                     const Arguments& arguments, const StreamOrder& order) {
    tune(launcher, config, arguments, order, 0);
    const std::vector<jitkiln_type>& types = launcher.signature().types;
    unlocked([&](jitkiln_error** error) {
        const auto work = [&] {
            return jitkiln_tuner_launch(launcher.tuner.get(), &config, arguments.values(),
                                        types.data(), types.size(), error);
        };
        order.run(work, error);
    });
}

std::unique_ptr<jitkiln_kernel, Release> choose_winner(const Launcher& launcher,
                                                       const Options& options, Arguments& arguments,
                                                       jitkiln_launch_config& config) {
    // The tuning goes to the stream of a launch, but the batch's own stays open until its submit.
    const StreamOrder order = Launcher::place(options, arguments);
    void* const named = std::exchange(config.stream, to_pointer(order.stream()));
    auto winner = winner_for(launcher, config, arguments, order);
    config.stream = named;
    return winner;
}

void expose_tuning(nb::module_& module) {
    const nb::class_<Tuner> type(module, "TunerHandle");
    module.def("tuner_create", create_tuner, nb::arg(), nb::arg().none(), nb::arg(), nb::arg());
    QUERY(tuner_open);
    QUERY(tuner_get_kernel);
    QUERY(tuner_get_identity);
    QUERY(tuner_get_report);
    QUERY(tuner_make_binary);
    ACTION(tuner_export_results);
    ACTION(tuner_import_results);
    module.def("attach_tuner", [](nb::handle kernel, const Tuner& tuner) {
        Callable<Launcher>::from(kernel).tuner.reset(jitkiln_tuner_retain(tuner.raw()));
    });
    module.def("tuner_tune", tune_call);
    module.def("kernel_time", time_call);
    module.def("locate_array", locate_array, nb::arg().none());
    expose_reports(module);
}

} // namespace binding
