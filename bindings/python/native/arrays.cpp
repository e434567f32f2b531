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
    PyObject* shape = interned("shape");
    PyObject* strides = interned("strides");
    PyObject* flags = interned("flags");
    PyObject* c_contiguous = interned("c_contiguous");
    PyObject* quick_c_contiguous = interned("_c_contiguous");
    PyObject* data_ptr = interned("data_ptr");
    PyObject* is_cuda = interned("is_cuda");
    PyObject* get_device = interned("get_device");
    PyObject* is_contiguous = interned("is_contiguous");
    PyObject* is_grad_enabled = interned("is_grad_enabled");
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
    nb::handle pointer_type = {};
    nb::handle parameter_type = {};
    Tensors tensors = {};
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
    Imported torch{module.inc_ref(), type.release(), stream.release(), false, reader};
    torch.parameter_type = follow(module, {"nn", "Parameter"}).release();
    torch.tensors = Tensors(module);
    return torch;
}

std::optional<Imported> examine_cupy(nb::handle module) {
    nb::object type = follow(module, {"ndarray"});
    nb::object stream = follow(module, {"cuda", "get_current_stream"});
    if (!type || !stream || !PyType_Check(type.ptr())) {
        return std::nullopt;
    }
    const bool has_quick_flag = nb::hasattr(type, names().quick_c_contiguous);
    Imported cupy{module.inc_ref(), type.release(), stream.release(), has_quick_flag};
    cupy.pointer_type = follow(module, {"cuda", "MemoryPointer"}).release();
    return cupy;
}

std::array<Imported, frameworks.size()> known_frameworks;

// A module that another thread is still importing lacks its parts, and is examined again next time.
Imported* imported(Framework framework) {
    const bool is_torch = framework == Framework::torch;
    const nb::handle module = imported_module(is_torch ? names().torch : names().cupy);
    if (!module) {
        return nullptr;
    }
    Imported& entry = known_frameworks[static_cast<std::size_t>(framework)];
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

bool is_instance(nb::handle value, nb::handle type) {
    return type &&
           PyObject_TypeCheck(value.ptr(), reinterpret_cast<PyTypeObject*>(type.ptr())) != 0;
}

jitkiln_type element_in(nb::handle array) {
    // Records come in endless variety.
    constexpr Py_ssize_t most_known = 1024;
    static PyObject* const known = checked(PyDict_New()).release().ptr();
    const nb::object dtype = attribute(array, names().dtype);
    nb::object element = nb::borrow(PyDict_GetItem(known, dtype.ptr()));
    if (!element) [[unlikely]] {
        element = hooks.element_of(dtype);
        if (PyDict_Size(known) < most_known) {
            nb::handle{known}[dtype] = element;
        }
    }
    return static_cast<jitkiln_type>(PyLong_AsUnsignedLong(element.ptr()));
}

void read_cupy_memory(nb::handle memory, Array& array) {
    array.framework = Framework::cupy;
    array.address = to_address(attribute(memory, names().ptr));
    // An empty array has no memory, and so no device.
    if (array.address != 0) {
        array.device =
            device_count() == 1 ? 0 : to_int32(attribute(memory, names().device_id), "the device");
    }
}

void read_cupy(nb::handle value, const Imported& cupy, const Place& place, Arena& arena,
               Array& array) {
    const Names& name = names();
    read_cupy_memory(attribute(value, name.data), array);
    array.element = element_in(value);
    if (place.kind != JITKILN_KIND_POINTER ||
        !is_true(cupy.has_quick_flag
                     ? attribute(value, name.quick_c_contiguous)
                     : attribute(attribute(value, name.flags), name.c_contiguous))) {
        array.set_layout(arena, attribute(value, name.shape), attribute(value, name.strides));
    }
}

// Each of these makes the tensor's memory differ from its values, or hides a kernel from autograd.
void check_tensor(nb::handle value, jitkiln_type element, const Imported& torch,
                  const Place& place) {
    if (tensors().is_lazy(value, element > JITKILN_SCALAR_FLOAT64)) {
        raise(PyExc_ValueError, place.text() + " is a lazily conjugated or negated tensor; pass "
                                               "tensor.resolve_conj().resolve_neg()");
    }
    if (tensors().requires_grad(value) && is_true(method(torch.module, names().is_grad_enabled))) {
        raise(PyExc_ValueError,
              place.text() + " requires grad, and autograd cannot see a kernel; give it a backward "
                             "with with_backward(...), launch inside a torch.autograd.Function or "
                             "torch.no_grad(), or pass tensor.detach()");
    }
}

// For an older PyTorch, and for the tensors that the exchange interface does not read.
void read_tensor_by_methods(nb::handle value, const Place& place, Arena& arena, Array& array) {
    const Names& name = names();
    if (!is_true(attribute(value, name.is_cuda))) {
        raise(PyExc_TypeError, place.text() + " is a tensor on '" +
                                   nb::str(nb::handle(value.attr("device"))).c_str() +
                                   "', not on a GPU; move it with .cuda()");
    }
    if (is_true(attribute(value, name.is_nested))) {
        raise(PyExc_ValueError, place.text() + " is a nested tensor; pass its .values()");
    }
    if (place.kind != JITKILN_KIND_POINTER || !is_true(method(value, name.is_contiguous))) {
        if (std::string_view(nb::str(nb::handle(value.attr("layout"))).c_str()) !=
            "torch.strided") {
            raise(PyExc_ValueError,
                  place.text() + " is a sparse tensor, which is not contiguous; pass its parts");
        }
        array.set_layout(arena, attribute(value, name.shape), value.attr("stride")(),
                         nb::cast<std::int64_t>(value.attr("element_size")()));
    }
    array.address = to_address(method(value, name.data_ptr));
    if (array.address == 0 && nb::cast<std::int64_t>(value.attr("numel")()) != 0) {
        raise(PyExc_ValueError, place.text() + " is a " + type_of(value) + " with no memory");
    }
    array.device = device_count() == 1 ? 0 : to_int32(method(value, name.get_device), "the device");
}

void read_tensor(nb::handle value, const Imported& torch, const Place& place, Arena& arena,
                 Array& array) {
    array.framework = Framework::torch;
    if (DlpackTensor plain{};
        torch.reader.read(value, plain) && plain.data != nullptr && plain.is_on_gpu()) {
        array.address = plain.address();
        array.device = plain.device_id;
        array.element = static_cast<jitkiln_type>(plain.usual_scalar());
        if (place.kind != JITKILN_KIND_POINTER || !plain.is_row_major()) {
            array.rank = static_cast<std::uint32_t>(plain.dimensions);
            const std::span strides = arena.copy<std::int64_t>({plain.strides, array.rank});
            for (std::int64_t& stride : strides) {
                stride *= plain.bits * plain.lanes / 8;
            }
            array.shape = arena.copy<std::int64_t>({plain.shape, array.rank}).data();
            array.strides = strides.data();
        }
    } else {
        read_tensor_by_methods(value, place, arena, array);
    }
    if (array.element == 0) {
        array.element = element_in(value);
    }
    check_tensor(value, array.element, torch, place);
}

void read_buffer(const Allocation& allocation, const Place& place, Array& array) {
    array.buffer = &allocation;
    array.address = allocation.address;
    array.device = allocation.device;
    array.element = allocation.element;
    if (place.kind != JITKILN_KIND_POINTER) {
        array.rank = 1;
        array.shape = &allocation.count;
    }
}

// The exact types of the frameworks' arrays, once seen, need no look into sys.modules.
const Imported* owner_of(nb::handle value, Framework framework) {
    const Imported* found = &known_frameworks[static_cast<std::size_t>(framework)];
    const nb::handle type = value.type();
    return type.is(found->array_type) || type.is(found->parameter_type) ? found : nullptr;
}

} // namespace

std::string Place::text() const {
    std::string path;
    for (const Place* at = this; at->parent != nullptr; at = at->parent) {
        const bool is_element = at->member == nullptr;
        std::string step = is_element ? "[" : at->depth > 1 ? "." : "";
        step += is_element ? std::to_string(at->index) + "]" : at->member;
        path = step + path;
    }
    return path.empty() ? *label : *label + " (" + path + ")";
}

void Array::set_layout(Arena& arena, nb::handle extents, nb::handle steps, std::int64_t unit) {
    const auto read = [&](nb::handle numbers, std::int64_t factor) {
        const nb::tuple items(numbers);
        if (items.size() != rank) {
            raise(PyExc_ValueError, "an array has the shape " + repr_of(extents) +
                                        ", but the strides " + repr_of(steps));
        }
        const std::span result = arena.make<std::int64_t>(rank);
        for (std::size_t i = 0; i < rank; ++i) {
            result[i] = nb::cast<std::int64_t>(items[i]) * factor;
        }
        return result.data();
    };
    rank = static_cast<std::uint32_t>(nb::len(extents));
    shape = read(extents, 1);
    strides = steps.is_none() ? nullptr : read(steps, unit);
}

bool read_known_array(nb::handle value, const Place& place, Arena& arena, Array& array) {
    array.is_nested = place.parent != nullptr;
    const Imported* torch = owner_of(value, Framework::torch);
    const Imported* cupy = owner_of(value, Framework::cupy);
    if (torch == nullptr && cupy == nullptr) {
        if (nb::isinstance<Allocation>(value)) {
            read_buffer(nb::cast<const Allocation&>(value), place, array);
            return true;
        }
        torch = imported(Framework::torch);
        cupy = imported(Framework::cupy);
    }
    if (torch != nullptr && is_instance(value, torch->array_type)) {
        read_tensor(value, *torch, place, arena, array);
    } else if (cupy != nullptr && is_instance(value, cupy->array_type)) {
        read_cupy(value, *cupy, place, arena, array);
    } else if (cupy != nullptr && is_instance(value, cupy->pointer_type)) {
        read_cupy_memory(value, array);
    } else {
        return false;
    }
    return true;
}

Tensors& tensors() {
    return known_frameworks[static_cast<std::size_t>(Framework::torch)].tensors;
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
    const Imported* found = owns_arrays && framework == Framework::torch
                                ? &known_frameworks[static_cast<std::size_t>(framework)]
                                : imported(framework);
    if (found == nullptr || !found->current_stream) {
        return std::nullopt;
    }
    if (const auto stream = owns_arrays ? found->reader.current_stream(device) : std::nullopt) {
        return stream;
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
