#include "arrays.hpp"

#include "dlpack.hpp"

namespace binding {
namespace {

struct Names {
    PyObject* torch = interned("torch");
    PyObject* cupy = interned("cupy");
    PyObject* data = interned("data");
    PyObject* ptr = interned("ptr");
    PyObject* device_id = interned("device_id");
    PyObject* dtype = interned("dtype");
    PyObject* flags = interned("flags");
    PyObject* c_contiguous = interned("c_contiguous");
    PyObject* quick_c_contiguous = interned("_c_contiguous");
    PyObject* data_ptr = interned("data_ptr");
    PyObject* is_cuda = interned("is_cuda");
    PyObject* get_device = interned("get_device");
    PyObject* is_contiguous = interned("is_contiguous");
    PyObject* requires_grad = interned("requires_grad");
    PyObject* is_conj = interned("is_conj");
    PyObject* is_neg = interned("is_neg");
    PyObject* is_nested = interned("is_nested");
};

const Names& names() {
    static const Names made;
    return made;
}

nb::object attribute(nb::handle value, PyObject* name) {
    return checked(PyObject_GetAttr(value.ptr(), name));
}

nb::object method(nb::handle value, PyObject* name) {
    return checked(PyObject_CallMethodNoArgs(value.ptr(), name));
}

bool is_true(nb::handle flag) {
    return flag.ptr() == Py_True;
}

std::uint64_t to_address(nb::handle number) {
    // CuPy keeps addresses as signed numbers.
    const std::uint64_t address = PyLong_AsUnsignedLongLongMask(number.ptr());
    if (address == UINT64_MAX && PyErr_Occurred() != nullptr) {
        throw nb::python_error();
    }
    return address;
}

// What a launch needs of one framework. The references are kept for good.
struct Imported {
    nb::handle module;
    nb::handle array_type;
    nb::handle current_stream; // takes a device; a PyTorch built without CUDA has none
    bool has_quick_flag = false;
    DlpackReader reader = {};
    nb::handle bump_versions = {}; // found on first use
};

nb::object follow(nb::handle module, std::initializer_list<const char*> path) {
    nb::object found = nb::borrow(module);
    for (const char* name : path) {
        found = nb::getattr(found, name, nb::none());
    }
    return found.is_none() ? nb::object() : found;
}

// torch.cuda.current_stream() takes microseconds. The function under it is what Triton and
// torch.compile call.
std::optional<Imported> examine_torch(nb::handle module) {
    nb::object type = follow(module, {"Tensor"});
    if (!type || !PyType_Check(type.ptr())) {
        return std::nullopt;
    }
    nb::object stream = follow(module, {"_C", "_cuda_getCurrentRawStream"});
    if (!stream && follow(module, {"version", "cuda"})) {
        stream = follow(module, {"cuda", "current_stream"});
    }
    const DlpackReader reader(type);
    return Imported{module.inc_ref(), type.release(), stream.release(), false, reader};
}

std::optional<Imported> examine_cupy(nb::handle module) {
    nb::object type = follow(module, {"ndarray"});
    nb::object stream = follow(module, {"cuda", "get_current_stream"});
    if (!type || !stream || !PyType_Check(type.ptr())) {
        return std::nullopt;
    }
    const bool has_quick_flag = nb::hasattr(type, names().quick_c_contiguous);
    return Imported{module.inc_ref(), type.release(), stream.release(), has_quick_flag};
}

// A module that another thread is still importing lacks its parts, and is examined again next time.
Imported* imported(Framework framework) {
    static std::array<Imported, frameworks.size()> known;
    const bool is_torch = framework == Framework::torch;
    const nb::handle module = imported_module(is_torch ? names().torch : names().cupy);
    if (!module) {
        return nullptr;
    }
    Imported& entry = known[static_cast<std::size_t>(framework)];
    if (!entry.module.is(module)) [[unlikely]] {
        const nb::object held = nb::borrow(module);
        const std::optional<Imported> found = is_torch ? examine_torch(held) : examine_cupy(held);
        if (!found) {
            return nullptr;
        }
        entry = *found;
    }
    return &entry;
}

bool is_instance(nb::handle value, const Imported* framework) {
    return framework != nullptr &&
           PyObject_TypeCheck(value.ptr(),
                              reinterpret_cast<PyTypeObject*>(framework->array_type.ptr())) != 0;
}

void read_element(nb::handle value, Array& array) {
    static PyObject* const known = checked(PyDict_New()).release().ptr();
    array.element_name = attribute(value, names().dtype);
    nb::object scalar = nb::borrow(PyDict_GetItem(known, array.element_name.ptr()));
    if (!scalar) [[unlikely]] {
        scalar = hooks.element_of(array.element_name);
        // Records come in endless variety, and are not worth remembering.
        if (nb::cast<jitkiln_scalar>(scalar) != JITKILN_SCALAR_NONE) {
            nb::handle{known}[array.element_name] = scalar;
        }
    }
    array.element = static_cast<jitkiln_scalar>(PyLong_AsLong(scalar.ptr()));
}

Array read_cupy(nb::handle value, const Imported& cupy) {
    const Names& name = names();
    const nb::object memory = attribute(value, name.data);
    Array array;
    array.framework = Framework::cupy;
    array.address = to_address(attribute(memory, name.ptr));
    // An empty array has no memory, and so no device.
    array.device =
        array.address != 0 ? to_int32(attribute(memory, name.device_id), "the device") : any_device;
    array.is_contiguous =
        is_true(cupy.has_quick_flag ? attribute(value, name.quick_c_contiguous)
                                    : attribute(attribute(value, name.flags), name.c_contiguous));
    read_element(value, array);
    return array;
}

// Each of these makes the tensor's memory differ from its values, or hides a kernel from autograd.
void check_tensor(nb::handle value, jitkiln_scalar element, const Imported& torch,
                  const std::string& label) {
    const Names& name = names();
    if (!is_true(attribute(value, name.is_cuda))) {
        raise(PyExc_TypeError, label + " is a tensor on '" +
                                   nb::str(nb::handle(value.attr("device"))).c_str() +
                                   "', not on a GPU; move it with .cuda()");
    }
    const bool may_be_complex = element == JITKILN_SCALAR_NONE ||
                                element == JITKILN_SCALAR_COMPLEX64 ||
                                element == JITKILN_SCALAR_COMPLEX128;
    if ((may_be_complex && is_true(method(value, name.is_conj))) ||
        is_true(method(value, name.is_neg))) {
        raise(PyExc_ValueError, label + " is a lazily conjugated or negated tensor; pass "
                                        "tensor.resolve_conj().resolve_neg()");
    }
    if (is_true(attribute(value, name.is_nested))) {
        raise(PyExc_ValueError, label + " is a nested tensor; pass its .values()");
    }
    if (is_true(attribute(value, name.requires_grad)) &&
        is_true(torch.module.attr("is_grad_enabled")())) {
        raise(PyExc_ValueError,
              label + " requires grad, and autograd cannot see a kernel; launch inside a "
                      "torch.autograd.Function or torch.no_grad(), or pass tensor.detach()");
    }
}

Array read_tensor(nb::handle value, const Imported& torch, const std::string& label) {
    const Names& name = names();
    Array array;
    read_element(value, array);
    check_tensor(value, array.element.value_or(JITKILN_SCALAR_NONE), torch, label);
    array.framework = Framework::torch;
    if (DlpackTensor plain{};
        torch.reader.read(value, plain) && plain.data != nullptr && plain.is_row_major()) {
        array.address = plain.address();
    } else if (!is_true(method(value, name.is_contiguous))) {
        array.is_contiguous =
            false; // such as a sparse tensor, which raises if asked for its address
    } else {
        array.address = to_address(method(value, name.data_ptr));
        if (array.address == 0 && nb::cast<std::int64_t>(value.attr("numel")()) != 0) {
            raise(PyExc_ValueError, label + " is a " + type_of(value) + " with no memory");
        }
    }
    array.device = device_count() == 1 ? 0 : to_int32(method(value, name.get_device), "the device");
    return array;
}

Array read_buffer(const Allocation& allocation) {
    Array array;
    array.buffer = &allocation;
    array.address = allocation.address;
    array.device = allocation.device;
    if (allocation.element != JITKILN_SCALAR_NONE) {
        array.element = allocation.element;
    }
    return array;
}

} // namespace

std::optional<Array> read_known_array(nb::handle value, const std::string& label) {
    if (const Imported* cupy = imported(Framework::cupy); is_instance(value, cupy)) {
        return read_cupy(value, *cupy);
    }
    if (const Imported* torch = imported(Framework::torch); is_instance(value, torch)) {
        return read_tensor(value, *torch, label);
    }
    if (nb::isinstance<Allocation>(value)) {
        return read_buffer(nb::cast<const Allocation&>(value));
    }
    return std::nullopt;
}

bool is_tensor(nb::handle value) {
    return is_instance(value, imported(Framework::torch));
}

void bump_version(nb::handle tensor) {
    if (Imported* torch = imported(Framework::torch)) {
        if (!torch->bump_versions) [[unlikely]] {
            torch->bump_versions = hooks.version_bumper(torch->module).release();
        }
        const nb::object tensors = checked(PyTuple_Pack(1, tensor.ptr()));
        checked(PyObject_CallOneArg(torch->bump_versions.ptr(), tensors.ptr()));
    }
}

bool is_imported(Framework framework) {
    return imported(framework) != nullptr;
}

nb::handle current_stream_getter(Framework framework) {
    const Imported* found = imported(framework);
    return found != nullptr ? found->current_stream : nb::handle();
}

std::int32_t device_count() {
    static std::int32_t count = 0; // the GIL guards it
    if (count == 0) [[unlikely]] {
        count = get<std::int32_t>(jitkiln_device_get_count);
    }
    return count;
}

std::optional<std::uintptr_t> current_stream_of(Framework framework, std::int32_t device,
                                                bool owns_arrays) {
    const Imported* found = imported(framework);
    if (found == nullptr || !found->current_stream) {
        return std::nullopt;
    }
    PyObject* const result =
        PyObject_CallOneArg(found->current_stream.ptr(), nb::int_(device).ptr());
    // One that was built for a newer driver can be imported, but cannot start CUDA.
    if (result == nullptr && !owns_arrays && PyErr_ExceptionMatches(PyExc_RuntimeError) != 0) {
        PyErr_Clear();
        return std::nullopt;
    }
    const nb::object stream = checked(result);
    if (PyLong_Check(stream.ptr())) {
        return to_address(stream);
    }
    return to_address(framework == Framework::cupy ? attribute(stream, names().ptr)
                                                   : nb::object(stream.attr("cuda_stream")));
}

} // namespace binding
