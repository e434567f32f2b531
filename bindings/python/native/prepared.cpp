// A launch whose arguments have been converted. The driver pushes our code and data out of the
// CPU's first cache at each launch, so a repeat launch touches as little of either as it can.
#include "launch.hpp"

#include <structmember.h>

namespace binding {
namespace {

/// What `function(argument)` gave earlier. The argument must outlive it.
class Answer {
public:
    Answer(nb::handle function, nb::handle argument)
        : function_(nb::borrow(function)), argument_(argument.ptr()), given_(ask()) {}

    bool still_holds() const {
        const nb::object now = ask();
        return now.is(given_) || now.equal(given_);
    }

private:
    nb::object ask() const {
        return checked(PyObject_Vectorcall(function_.ptr(), &argument_, 1, nullptr));
    }

    nb::object function_;
    PyObject* argument_;
    nb::object given_;
};

/// All that a checked launch has worked out, and all that this depended on.
struct Repeat {
    std::vector<Answer> streams;
    std::vector<Framework> not_imported;
    bool has_other_devices = false;
    std::int32_t device = any_device;
    nb::object streams_device;
    jitkiln_launch_config config{};
};

class Prepared {
public:
    Prepared(nb::object kernel, nb::tuple objects, nb::dict keywords)
        : kernel_(std::move(kernel)), objects_(std::move(objects)), keywords_(std::move(keywords)),
          launcher_(nb::cast<const Launcher&>(kernel_)), options_(kernel_, keywords_),
          config_(options_.config(launcher_.signature().label)),
          arguments_(launcher_.signature(), items()) {
        if (arguments_.has_protocol_arrays()) {
            StreamOrder order(options_.stream(), arguments_.origins(), false);
            arguments_.export_arrays(order); // so that a wrong one is reported here
        }
        // resize_() and set_() give a tensor other memory.
        for (const nb::handle object : objects_) {
            if (const nb::object getter = tensor_address_getter(object)) {
                addresses_.emplace_back(getter, object);
            }
        }
    }

    void launch() {
        const bool is_in_place = all_hold(addresses_);
        if (!is_in_place || !launch_again()) [[unlikely]] {
            launch_checked(is_in_place);
        }
    }

    int traverse(visitproc visit, void* arg) const {
        Py_VISIT(kernel_.ptr());
        Py_VISIT(objects_.ptr());
        Py_VISIT(keywords_.ptr());
        return 0;
    }

private:
    std::span<PyObject* const> items() const {
        return {PySequence_Fast_ITEMS(objects_.ptr()), objects_.size()};
    }

    static bool all_hold(const std::vector<Answer>& answers) {
        return std::ranges::all_of(answers, &Answer::still_holds);
    }

    std::int32_t device_now() const { return device_of(options_.stream().value_or(0)); }

    bool launch_again() {
        if (!repeat_) {
            return false;
        }
        // Other threads run during the calls below. The GIL guards the count.
        struct Use {
            explicit Use(int& users) : count(++users) {}
            Use(const Use&) = delete;
            ~Use() { --count; }
            int& count;
        } const use(users_);
        const Repeat& repeat = *repeat_;
        if ((repeat.has_other_devices && device_now() != repeat.device) ||
            !all_hold(repeat.streams) || std::ranges::any_of(repeat.not_imported, is_imported)) {
            return false;
        }
        call(jitkiln_kernel_launch, handle_, &repeat.config, values_, types_.data(), types_.size());
        return true;
    }

    [[gnu::noinline]] void launch_checked(bool is_in_place) {
        // The protocols order one use of an array, so each launch has to ask anew.
        if (arguments_.has_protocol_arrays() || !is_in_place) {
            Arguments fresh(launcher_.signature(), items(), arguments_);
            launcher_.export_and_submit(config_, options_, fresh);
            return;
        }
        const StreamOrder order(options_.stream(), arguments_.origins(), options_.ordered());
        std::optional<Repeat> repeat = order.stands_alone() ? plan(order.stream()) : std::nullopt;
        launcher_.submit(config_, arguments_, order);
        if (repeat && users_ == 0) {
            repeat_.swap(repeat);
        }
    }

    std::optional<Repeat> plan(Stream stream) const {
        const Origins& origins = arguments_.origins();
        Repeat repeat;
        repeat.has_other_devices = device_count() > 1;
        repeat.device = device_now();
        repeat.streams_device =
            nb::int_(origins.device != any_device ? origins.device : repeat.device);
        repeat.config = config_;
        repeat.config.stream = to_pointer(stream);
        for (const Framework framework : frameworks) {
            if (!stream_matters(framework, options_.stream(), origins, options_.ordered())) {
                continue;
            }
            if (!is_imported(framework)) {
                repeat.not_imported.push_back(framework);
            } else if (const nb::handle getter = current_stream_getter(framework)) {
                if (!current_stream_of(framework, nb::cast<int>(repeat.streams_device), false)) {
                    return std::nullopt; // it cannot start CUDA
                }
                repeat.streams.emplace_back(getter, repeat.streams_device);
            }
        }
        return repeat;
    }

    nb::object kernel_;
    nb::tuple objects_;
    nb::dict keywords_;
    const Launcher& launcher_;
    Options options_;
    jitkiln_launch_config config_;
    Arguments arguments_;

    // A repeat launch reads only these.
    jitkiln_kernel* handle_ = launcher_.kernel();
    const void* const* values_ = arguments_.values();
    std::span<const jitkiln_type> types_ = launcher_.signature().types;
    std::vector<Answer> addresses_;
    int users_ = 0; // of repeat_
    std::optional<Repeat> repeat_;
};

// nanobind's classes cannot be called by the vectorcall protocol.
struct PreparedObject {
    PyObject head;
    vectorcallfunc call;
    Prepared* prepared;

    static PreparedObject& of(PyObject* self) { return *reinterpret_cast<PreparedObject*>(self); }

    static PyObject* launch(PyObject* self, PyObject* const* /*args*/, std::size_t count,
                            PyObject* keywords) {
        return guarded([&] {
            if (PyVectorcall_NARGS(count) != 0 || keywords != nullptr) [[unlikely]] {
                raise(PyExc_TypeError, "a prepared launch takes no arguments");
            }
            of(self).prepared->launch();
            return nb::none();
        });
    }

    static PyObject* create(PyTypeObject* type, PyObject* args, PyObject* /*keywords*/) {
        return guarded([&] {
            const nb::handle given(args);
            auto prepared = std::make_unique<Prepared>(given[0], nb::cast<nb::tuple>(given[1]),
                                                       nb::cast<nb::dict>(given[2]));
            nb::object self = checked(type->tp_alloc(type, 0));
            of(self.ptr()).call = launch;
            of(self.ptr()).prepared = prepared.release();
            return self;
        });
    }

    static int traverse(PyObject* self, visitproc visit, void* arg) {
        Py_VISIT(Py_TYPE(self));
        return of(self).prepared != nullptr ? of(self).prepared->traverse(visit, arg) : 0;
    }

    static void destroy(PyObject* self) {
        PyTypeObject* const type = Py_TYPE(self);
        PyObject_GC_UnTrack(self);
        delete of(self).prepared;
        type->tp_free(self);
        Py_DECREF(type);
    }
};

} // namespace

void expose_prepared_launch(nb::module_& module) {
    static char doc[] = "A launch whose arguments have been converted. Call it to launch.";
    static PyMemberDef members[] = {
        {"__vectorcalloffset__", T_PYSSIZET, offsetof(PreparedObject, call), READONLY, nullptr},
        {}};
    static PyType_Slot slots[] = {{Py_tp_doc, doc},
                                  {Py_tp_members, members},
                                  {Py_tp_new, slot(PreparedObject::create)},
                                  {Py_tp_call, slot(PyVectorcall_Call)},
                                  {Py_tp_traverse, slot(PreparedObject::traverse)},
                                  {Py_tp_dealloc, slot(PreparedObject::destroy)},
                                  {}};
    static PyType_Spec spec = {"jitkiln.PreparedLaunch", sizeof(PreparedObject), 0,
                               Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC |
                                   Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_IMMUTABLETYPE,
                               slots};
    module.attr("PreparedLaunch") = checked(PyType_FromSpec(&spec));
}

} // namespace binding
