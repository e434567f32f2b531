// A launch whose arguments have been converted. The driver pushes our code and data out of the
// CPU's first cache at each launch, so a repeat launch touches as little of either as it can.
#include "dlpack.hpp"
#include "launch.hpp"

#include <structmember.h>

namespace binding {
namespace {

/// What `function(argument)` or `function()` gave earlier. The argument must outlive it.
class Answer {
public:
    explicit Answer(nb::handle function, nb::handle argument = {})
        : function_(nb::borrow(function)), argument_(argument.ptr()), given_(ask()) {}

    bool still_holds() const {
        const nb::object now = ask();
        return now.is(given_) || now.equal(given_);
    }

private:
    nb::object ask() const {
        const std::size_t count = argument_ != nullptr ? 1 : 0;
        return checked(PyObject_Vectorcall(function_.ptr(), &argument_, count, nullptr));
    }

    nb::object function_;
    PyObject* argument_;
    nb::object given_;
};

/// A tensor as a launch found it. t_(), resize_(), set_() and the like change one in place.
class SeenTensor {
public:
    explicit SeenTensor(nb::handle tensor)
        : tensor_(tensor), layout_(tensor), requires_grad_(requires_grad()) {}

    bool still_holds() const { return layout_.still_holds() && requires_grad() == requires_grad_; }

    bool requires_grad() const {
        static PyObject* const name = interned("requires_grad");
        return checked(PyObject_GetAttr(tensor_.ptr(), name)).ptr() == Py_True;
    }

private:
    nb::handle tensor_;
    SeenLayout layout_;
    bool requires_grad_;
};

/// All that a checked launch has worked out, and all that this depended on.
struct Repeat {
    Repeat(const Signature& signature, std::span<PyObject* const> objects, const Arguments& first,
           const Options& options)
        : arguments(signature, objects, first), order(Launcher::place(options, arguments)) {}

    std::vector<SeenTensor> tensors;
    std::vector<Answer> answers;
    std::vector<Framework> not_imported;
    bool has_other_devices = false;
    std::int32_t device = any_device;
    nb::object streams_device;
    jitkiln_launch_config config{};
    Arguments arguments;
    StreamOrder order;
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
    }

    void launch() {
        refuse_tracing(launcher_.signature().label);
        check_stamp(config_.stream_stamp); // the stream is used before the library can check it
        if (!launch_again()) [[unlikely]] {
            launch_checked();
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

    std::int32_t device_now() const { return device_of(options_.stream().value_or(0)); }

    void submit(const Repeat& repeat) const {
        launcher_.submit(repeat.config, repeat.arguments, repeat.order, options_.stream_owner());
    }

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
            !std::ranges::all_of(repeat.tensors, &SeenTensor::still_holds) ||
            !std::ranges::all_of(repeat.answers, &Answer::still_holds) ||
            std::ranges::any_of(repeat.not_imported, is_imported)) {
            return false;
        }
        submit(repeat);
        return true;
    }

    [[gnu::noinline]] void launch_checked() {
        auto repeat =
            std::make_unique<Repeat>(launcher_.signature(), items(), arguments_, options_);
        repeat->config = config_;
        repeat->config.stream = to_pointer(repeat->order.stream());
        repeat->config.argument_stamps = repeat->arguments.stamps();
        // The protocols order one use of an array, so each launch has to ask anew.
        const bool can_repeat = !arguments_.has_protocol_arrays() && note_streams(*repeat);
        if (can_repeat) {
            note_tensors(*repeat);
        }
        submit(*repeat);
        if (can_repeat && users_ == 0) {
            repeat_.swap(repeat);
        }
    }

    void note_tensors(Repeat& repeat) const {
        for (const nb::handle object : objects_) {
            // Whether such a tensor is refused depends on the mode of autograd.
            if (is_tensor(object) && repeat.tensors.emplace_back(object).requires_grad()) {
                repeat.answers.emplace_back(nb::module_::import_("torch").attr("is_grad_enabled"));
            }
        }
    }

    /// False if a framework cannot tell its stream.
    bool note_streams(Repeat& repeat) const {
        const Origins& origins = repeat.arguments.origins();
        repeat.has_other_devices = device_count() > 1;
        repeat.device = device_now();
        repeat.streams_device =
            nb::int_(origins.device != any_device ? origins.device : repeat.device);
        for (const Framework framework : frameworks) {
            if (!stream_matters(framework, options_.stream(), origins, options_.ordered())) {
                continue;
            }
            if (!is_imported(framework)) {
                repeat.not_imported.push_back(framework);
            } else if (const nb::handle getter = current_stream_getter(framework)) {
                if (!current_stream_of(framework, nb::cast<int>(repeat.streams_device), false)) {
                    return false; // it cannot start CUDA
                }
                repeat.answers.emplace_back(getter, repeat.streams_device);
            }
        }
        return true;
    }

    nb::object kernel_;
    nb::tuple objects_;
    nb::dict keywords_;
    const Launcher& launcher_;
    int users_ = 0; // of repeat_
    std::unique_ptr<Repeat> repeat_;
    Options options_;
    jitkiln_launch_config config_;
    Arguments arguments_; // the values that are no arrays are taken from here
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
