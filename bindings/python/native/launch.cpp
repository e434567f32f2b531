// Kernel.launch uses the CPython API directly, because nanobind would put the arguments
// in a tuple and a dictionary first.
#include "launch.hpp"

namespace binding {
namespace {

PyObject* launch(PyObject* self, PyObject* const* args, Py_ssize_t count, PyObject* keywords) {
    return guarded([&] {
        if (!nb::inst_ready(self)) [[unlikely]] {
            raise(PyExc_TypeError, "this " + type_of(self) + " was never initialized");
        }
        Options options(self);
        for (Py_ssize_t i = 0; keywords != nullptr && i < PyTuple_GET_SIZE(keywords); ++i) {
            options.set(PyTuple_GET_ITEM(keywords, i), args[count + i]);
        }
        nb::inst_ptr<Launcher>(self)->launch(options, {args, static_cast<std::size_t>(count)});
        return nb::none();
    });
}

constexpr const char* launch_doc = R"(launch($self, /, *args, grid=None, block=None, elements=None,
    shared_bytes=0, stream=None, cluster=None, cooperative=False, dependent=False, priority=0,
    specs=None, attributes=None, ordered=True)
--

Converts `args` by the kernel's parameter types, checks them, and launches.

grid, block: sizes in blocks and in threads, each an int or up to three of them.
elements: in place of a grid, enough blocks for one thread for each. `block` is then optional,
    and lies along x.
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

    nb::class_<Allocation>(module, "Allocation")
        .def(nb::init<std::uint64_t, std::uint64_t, std::int32_t, jitkiln_scalar>())
        .def(
            "_set_last_writer",
            [](Allocation& buffer, nb::handle stream) {
                buffer.last_writer =
                    stream.is_none() ? std::nullopt : std::optional(to_stream(stream));
            },
            nb::arg("stream").none());

    nb::class_<OwnStream>(module, "OwnStream").def(nb::init<Stream, std::uint64_t>());

    module.def(
        "find_stream",
        [](nb::handle stream, std::int32_t device) {
            return stream.is_none() ? StreamOrder({}, {.device = device}, false).stream()
                                    : to_stream(stream);
        },
        nb::arg("stream").none(), nb::arg("device") = any_device);
}

} // namespace binding
