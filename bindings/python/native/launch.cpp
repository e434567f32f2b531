// The launch path. Its two entry points use the CPython API directly, because nanobind would put
// the arguments in a tuple and a dictionary first.
#include "launch.hpp"

#include "arguments.hpp"
#include "options.hpp"

namespace binding {
namespace {

/// The base of jitkiln.Kernel.
class Launcher {
public:
    explicit Launcher(const Handle<jitkiln_kernel>& kernel)
        : kernel_(jitkiln_kernel_retain(kernel.raw())), signature_(kernel.raw()) {}

    const Signature& signature() const { return signature_; }

    void launch(const Options& options, std::span<PyObject* const> objects) const {
        const jitkiln_launch_config config = options.config(signature_.label);
        Arguments arguments(signature_, objects);
        export_and_submit(config, options, arguments);
    }

    void export_and_submit(const jitkiln_launch_config& config, const Options& options,
                           Arguments& arguments) const {
        StreamOrder order(options.stream(), arguments.origins(), options.ordered());
        arguments.export_arrays(order);
        submit(config, arguments, order);
    }

    void submit(jitkiln_launch_config config, const Arguments& arguments,
                const StreamOrder& order) const {
        arguments.check_devices(order.stream());
        config.stream = to_pointer(order.stream());
        unlocked([&](jitkiln_error** error) {
            const auto work = [&] {
                return jitkiln_kernel_launch(kernel_.get(), &config, arguments.values(),
                                             signature_.types.data(), signature_.types.size(),
                                             error);
            };
            order.run(work, error);
        });
    }

    std::uint32_t active_clusters(const Options& options) const {
        jitkiln_launch_config config = options.config(signature_.label);
        config.stream = to_pointer(StreamOrder(options.stream(), {}, false).stream());
        return get<std::uint32_t>(jitkiln_kernel_get_active_clusters, kernel_.get(), &config);
    }

private:
    std::unique_ptr<jitkiln_kernel, Release> kernel_;
    Signature signature_;
};

std::span<PyObject* const> items_of(const nb::tuple& tuple) {
    return {PySequence_Fast_ITEMS(tuple.ptr()), tuple.size()};
}

/// Nothing in it changes once it is made, so threads can share it.
class PreparedLaunch {
public:
    PreparedLaunch(nb::object kernel, nb::tuple objects, nb::dict keywords)
        : kernel_(std::move(kernel)), objects_(std::move(objects)), keywords_(std::move(keywords)),
          launcher_(nb::cast<const Launcher&>(kernel_)), options_(kernel_, keywords_),
          config_(options_.config(launcher_.signature().label)),
          arguments_(launcher_.signature(), items_of(objects_)) {
        if (arguments_.has_protocol_arrays()) {
            StreamOrder order(options_.stream(), arguments_.origins(), false);
            arguments_.export_arrays(order); // so that a wrong one is reported here
        }
        for (const nb::handle object : objects_) {
            if (const std::optional<std::uint64_t> address = tensor_address(object)) {
                tensors_.emplace_back(object, *address);
            }
        }
    }

    void launch() const {
        // The protocols order one use of an array, so each launch has to ask anew.
        if (arguments_.has_protocol_arrays() || has_moved()) [[unlikely]] {
            Arguments fresh(launcher_.signature(), items_of(objects_), arguments_);
            launcher_.export_and_submit(config_, options_, fresh);
            return;
        }
        launcher_.submit(config_, arguments_,
                         StreamOrder(options_.stream(), arguments_.origins(), options_.ordered()));
    }

    static int traverse(PyObject* self, visitproc visit, void* arg) {
        Py_VISIT(Py_TYPE(self));
        if (nb::inst_ready(self)) {
            const PreparedLaunch& prepared = *nb::inst_ptr<PreparedLaunch>(self);
            Py_VISIT(prepared.kernel_.ptr());
            Py_VISIT(prepared.objects_.ptr());
            Py_VISIT(prepared.keywords_.ptr());
        }
        return 0;
    }

private:
    // resize_() and set_() give a tensor other memory.
    bool has_moved() const {
        return std::ranges::any_of(
            tensors_, [](const auto& seen) { return tensor_address(seen.first) != seen.second; });
    }

    nb::object kernel_;
    nb::tuple objects_;
    nb::dict keywords_;
    const Launcher& launcher_;
    Options options_;
    jitkiln_launch_config config_;
    Arguments arguments_;
    std::vector<std::pair<nb::handle, std::uint64_t>> tensors_;
};

/// Gives `work` the T in `self`, and turns what it throws into a Python error.
template <class T, class Work>
PyObject* enter(PyObject* self, Work work) noexcept {
    try {
        if (!nb::inst_ready(self)) [[unlikely]] {
            raise(PyExc_TypeError, "this " + type_of(self) + " was never initialized");
        }
        work(*nb::inst_ptr<T>(self));
        Py_RETURN_NONE;
    } catch (nb::python_error& error) {
        error.restore();
    } catch (const std::bad_alloc&) {
        PyErr_NoMemory();
    } catch (const std::exception& error) {
        PyErr_SetString(PyExc_TypeError, error.what());
    }
    return nullptr;
}

PyObject* launch(PyObject* self, PyObject* const* args, Py_ssize_t count, PyObject* keywords) {
    return enter<Launcher>(self, [&](const Launcher& launcher) {
        Options options(self);
        for (Py_ssize_t i = 0; keywords != nullptr && i < PyTuple_GET_SIZE(keywords); ++i) {
            options.set(PyTuple_GET_ITEM(keywords, i), args[count + i]);
        }
        launcher.launch(options, {args, static_cast<std::size_t>(count)});
    });
}

PyObject* launch_prepared(PyObject* self, PyObject* args, PyObject* keywords) {
    return enter<PreparedLaunch>(self, [&](const PreparedLaunch& prepared) {
        if (PyTuple_GET_SIZE(args) != 0 || (keywords != nullptr && PyDict_Size(keywords) != 0)) {
            raise(PyExc_TypeError, "a prepared launch takes no arguments");
        }
        prepared.launch();
    });
}

constexpr const char* launch_doc = R"(launch($self, /, *args, grid=None, block=None, elements=None,
    shared_bytes=0, stream=None, cluster=None, cooperative=False, dependent=False, priority=0,
    specs=None, attributes=None, ordered=True)
--

Converts `args` by the kernel's parameter types, checks them, and launches.

grid, block: sizes in blocks and in threads, each an int or up to three of them.
elements: in place of a grid, enough blocks for one thread for each. `block` is then optional.
shared_bytes: dynamic shared memory; a number, "all" for the most that the kernel can have, or
    "program" for JITKILN_MAX_SHARED_BYTES.
stream: by default the current stream of PyTorch or CuPy, else the legacy default stream.
cluster: the size of a thread block cluster, in blocks.
cooperative, dependent: a cooperative launch; a programmatic dependent launch.
priority: lower runs sooner; 0 takes the stream's.
specs: specialization values for this launch alone.
attributes: more launch attributes, as a mapping from CUlaunchAttributeID to value.
ordered: False leaves it to the caller to order `stream` with the streams of the arrays' owners.
)";

constexpr const char* prepared_doc =
    R"(A launch whose arguments have been converted. Call it to launch; see Kernel.prepare.)";

template <class Function>
void* slot(Function* function) {
    return reinterpret_cast<void*>(function);
}

} // namespace

void expose_launches(nb::module_& module) {
    static PyMethodDef methods[] = {{"launch", reinterpret_cast<PyCFunction>(slot(launch)),
                                     METH_FASTCALL | METH_KEYWORDS, launch_doc},
                                    {}};
    static const PyType_Slot launcher_slots[] = {{Py_tp_methods, methods}, {}};
    nb::class_<Launcher>(module, "Launcher", nb::type_slots(launcher_slots))
        .def(nb::init<const Handle<jitkiln_kernel>&>());
    module.def("kernel_get_active_clusters", [](nb::handle kernel, const nb::dict& keywords) {
        return nb::cast<const Launcher&>(kernel).active_clusters(Options(kernel, keywords));
    });

    static const PyType_Slot prepared_slots[] = {
        {Py_tp_call, slot(launch_prepared)}, {Py_tp_traverse, slot(PreparedLaunch::traverse)}, {}};
    nb::class_<PreparedLaunch>(module, "PreparedLaunch", prepared_doc, nb::is_final(),
                               nb::type_slots(prepared_slots))
        .def(nb::init<nb::object, nb::tuple, nb::dict>());

    nb::class_<Allocation>(module, "Allocation")
        .def(nb::init<std::uint64_t, std::int32_t, jitkiln_scalar>());

    module.def(
        "find_stream",
        [](nb::handle stream, std::int32_t device) {
            return stream.is_none() ? StreamOrder({}, {.device = device}, false).stream()
                                    : to_stream(stream);
        },
        nb::arg("stream").none(), nb::arg("device") = any_device);
}

} // namespace binding
