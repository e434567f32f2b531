#include "arguments.hpp"

#include <cmath>
#include <cstring>
#include <utility>

namespace binding {
namespace {

// The quick conversions say false for whatever is not plainly right. jitkiln._values.pack_value has
// the full rules, and the errors.

template <class T>
bool store(T value, std::byte* to) {
    std::memcpy(to, &value, sizeof value);
    return true;
}

template <class T>
bool store_if_fits(long long value, std::byte* to) {
    return std::in_range<T>(value) && store(static_cast<T>(value), to);
}

bool convert_float(jitkiln_scalar scalar, double value, std::byte* to) {
    if (scalar == JITKILN_SCALAR_FLOAT32) {
        return std::fabs(value) <= std::numeric_limits<float>::max() &&
               store(static_cast<float>(value), to);
    }
    return scalar == JITKILN_SCALAR_FLOAT64 && store(value, to);
}

bool convert_int(jitkiln_scalar scalar, nb::handle number, std::byte* to) {
    int overflow = 0;
    const long long value = PyLong_AsLongLongAndOverflow(number.ptr(), &overflow);
    switch (overflow == 0 ? scalar : JITKILN_SCALAR_NONE) {
    case JITKILN_SCALAR_BOOL:
        return (value == 0 || value == 1) && store(value == 1, to);
    case JITKILN_SCALAR_INT8:
        return store_if_fits<std::int8_t>(value, to);
    case JITKILN_SCALAR_UINT8:
        return store_if_fits<std::uint8_t>(value, to);
    case JITKILN_SCALAR_INT16:
        return store_if_fits<std::int16_t>(value, to);
    case JITKILN_SCALAR_UINT16:
        return store_if_fits<std::uint16_t>(value, to);
    case JITKILN_SCALAR_INT32:
        return store_if_fits<std::int32_t>(value, to);
    case JITKILN_SCALAR_UINT32:
        return store_if_fits<std::uint32_t>(value, to);
    case JITKILN_SCALAR_INT64:
        return store_if_fits<std::int64_t>(value, to);
    case JITKILN_SCALAR_UINT64:
        return store_if_fits<std::uint64_t>(value, to);
    default:
        return convert_float(overflow == 0 ? scalar : JITKILN_SCALAR_NONE,
                             static_cast<double>(value), to);
    }
}

/// The letters that the buffer protocol has for numbers like `scalar`, of any size.
std::string_view format_letters(jitkiln_scalar scalar) {
    switch (scalar) {
    case JITKILN_SCALAR_INT8:
    case JITKILN_SCALAR_INT16:
    case JITKILN_SCALAR_INT32:
    case JITKILN_SCALAR_INT64:
        return "bhilq";
    case JITKILN_SCALAR_UINT8:
    case JITKILN_SCALAR_UINT16:
    case JITKILN_SCALAR_UINT32:
    case JITKILN_SCALAR_UINT64:
        return "BHILQ";
    case JITKILN_SCALAR_FLOAT16:
    case JITKILN_SCALAR_FLOAT32:
    case JITKILN_SCALAR_FLOAT64:
        return "efd";
    default:
        return "";
    }
}

// A NumPy scalar of exactly the parameter's type.
bool convert_typed(const jitkiln_param_info& info, nb::handle value, std::byte* to) {
    const std::string_view letters = format_letters(info.scalar);
    if (letters.empty()) {
        return false;
    }
    Py_buffer view{};
    if (PyObject_GetBuffer(value.ptr(), &view, PyBUF_RECORDS_RO) != 0) {
        PyErr_Clear();
        return false;
    }
    const std::string_view format = view.format;
    const bool matches = view.ndim == 0 && std::cmp_equal(view.len, info.size) &&
                         format.size() == 1 && letters.find(format) != std::string_view::npos;
    if (matches) {
        std::memcpy(to, view.buf, info.size);
    }
    PyBuffer_Release(&view);
    return matches;
}

bool convert_number(const jitkiln_param_info& info, nb::handle value, std::byte* to) {
    if (PyFloat_Check(value.ptr())) {
        return convert_float(info.scalar, PyFloat_AS_DOUBLE(value.ptr()), to);
    }
    return PyLong_Check(value.ptr()) ? convert_int(info.scalar, value, to)
                                     : convert_typed(info, value, to);
}

std::string scalar_name(jitkiln_scalar scalar) {
    return nb::str(hooks.scalar_name(scalar)).c_str();
}

bool suits(const jitkiln_param_info& info, jitkiln_scalar element) {
    if (info.element == JITKILN_SCALAR_NONE || info.element == element) {
        return true;
    }
    // Plain char says nothing about its sign.
    const std::string_view type = info.type_name;
    return element == JITKILN_SCALAR_UINT8 && (type == "char*" || type == "const char*");
}

void check_array(const Parameter& parameter, const Array& array) {
    const jitkiln_param_info& info = parameter.info;
    if (array.element && !suits(info, *array.element)) {
        const std::string name = *array.element != JITKILN_SCALAR_NONE
                                     ? scalar_name(*array.element)
                                     : nb::str(array.element_name).c_str();
        raise(PyExc_TypeError, parameter.label + " is an array of " + name +
                                   ", but the parameter is '" + info.type_name + "', which needs " +
                                   scalar_name(info.element));
    }
    if (!array.is_contiguous) {
        raise(PyExc_ValueError,
              parameter.label + " is not contiguous in row-major order, and a pointer carries no "
                                "strides; pass a contiguous copy, or the array's address if the "
                                "kernel knows its layout");
    }
    // Only a parameter whose C++ type is known can be known to lack a const.
    if (array.is_read_only && info.element_is_const == 0 && *info.type_name != '\0') {
        raise(PyExc_ValueError,
              parameter.label + " is a read-only array, but the parameter is '" + info.type_name +
                  "'; make it a pointer to const" +
                  (array.read_only_advice ? to_text(array.read_only_advice) : ""));
    }
}

} // namespace

Signature::Signature(jitkiln_kernel* kernel) {
    const auto info = get<jitkiln_kernel_info>(jitkiln_kernel_get_info, kernel);
    label = std::string("kernel '") + info.name + "'";
    for (std::size_t i = 0; i < info.param_count; ++i) {
        const auto param = get<jitkiln_param_info>(jitkiln_kernel_get_param_info, kernel, i);
        parameters.push_back({param, label + ": argument " + std::to_string(i + 1), i, size});
        types.push_back(JITKILN_TYPE(param.kind, param.size, JITKILN_SCALAR_NONE));
        constexpr std::size_t alignment = alignof(std::max_align_t);
        size += (param.size + alignment - 1) / alignment * alignment;
    }
}

Arguments::Arguments(const Signature& signature, std::span<PyObject* const> objects)
    : storage_(signature.size + objects.size()), values_(objects.size()) {
    const std::size_t count = signature.parameters.size();
    if (objects.size() != count) {
        raise(PyExc_TypeError, signature.label + " takes " + std::to_string(count) +
                                   (count == 1 ? " argument" : " arguments") + ", but was given " +
                                   std::to_string(objects.size()));
    }
    for (std::size_t i = 0; i < count; ++i) {
        values_[i] = storage_.data() + signature.parameters[i].offset;
        convert(signature.parameters[i], objects[i]);
    }
}

Arguments::Arguments(const Signature& signature, std::span<PyObject* const> objects,
                     const Arguments& earlier)
    : storage_(earlier.storage_), values_(objects.size()) {
    for (std::size_t i = 0; i < objects.size(); ++i) {
        const Parameter& parameter = signature.parameters[i];
        values_[i] = storage_.data() + parameter.offset;
        if (is_array(parameter) != std::byte{0}) {
            convert(parameter, objects[i]);
        }
    }
}

void Arguments::convert(const Parameter& parameter, nb::handle value) {
    const jitkiln_param_info& info = parameter.info;
    std::byte* const to = storage_.data() + parameter.offset;
    const bool may_point = info.size == sizeof(std::uint64_t) &&
                           (info.kind == JITKILN_KIND_POINTER || info.kind == JITKILN_KIND_UNKNOWN);
    if (may_point ? convert_pointer(parameter, value) : convert_number(info, value, to)) {
        return;
    }
    const nb::object packed =
        hooks.pack_value(value, to_python(parameter.label.c_str()), to_python(info.type_name),
                         info.size, info.kind, info.scalar);
    if (packed.is_none()) {
        is_array(parameter) = std::byte{1};
        protocol_arrays_.emplace_back(&parameter, value);
    } else {
        const HostBytes bytes(packed);
        std::memcpy(to, bytes.data(), std::min<std::size_t>(bytes.size(), info.size));
    }
}

bool Arguments::convert_pointer(const Parameter& parameter, nb::handle value) {
    if (value.is_none()) {
        return true;
    }
    if (PyLong_CheckExact(value.ptr())) {
        return parameter.info.kind == JITKILN_KIND_POINTER &&
               convert_int(JITKILN_SCALAR_UINT64, value, storage_.data() + parameter.offset);
    }
    const std::optional<Array> array = read_known_array(value, parameter.label);
    if (array) {
        take_array(parameter, value, *array);
    }
    return array.has_value();
}

void Arguments::take_array(const Parameter& parameter, nb::handle value, const Array& array) {
    check_array(parameter, array);
    uses_.add(value, array, parameter.info.element_is_const == 0);
    store(array.address, storage_.data() + parameter.offset);
    if (array.buffer != nullptr) {
        stamps_.resize(values_.size());
        stamps_[parameter.index] = array.buffer->stamp;
    }
    if (array.framework) {
        origins_.uses[static_cast<std::size_t>(*array.framework)] = true;
    }
    is_array(parameter) = std::byte{1};
    if (origins_.device == any_device) {
        origins_.device = array.device;
        devices_[0] = {&parameter, array.device};
    } else if (array.device != any_device && array.device != origins_.device) {
        devices_[1] = {&parameter, array.device};
    }
}

void Arguments::export_arrays(StreamOrder& order) {
    for (const auto& [parameter, value] : protocol_arrays_) {
        const nb::object found =
            hooks.describe_array(value, to_python(parameter->label.c_str()), order.stream());
        Array array;
        array.address = to_unsigned(found.attr("address"), UINT64_MAX, "an array's address");
        array.device = to_int32(found.attr("device"), "an array's device");
        array.element_name = found.attr("element");
        array.element = nb::cast<jitkiln_scalar>(hooks.element_of(array.element_name));
        array.is_contiguous = nb::cast<bool>(found.attr("is_contiguous"));
        array.is_read_only = nb::cast<bool>(found.attr("is_read_only"));
        array.read_only_advice = found.attr("read_only_advice");
        take_array(*parameter, value, array);
        if (const nb::object stream = found.attr("stream"); !stream.is_none()) {
            order.add_neighbour(to_stream(stream));
        }
        if (nb::cast<bool>(found.attr("hides_stream"))) {
            order.wait_on_host();
        }
        exports_.push_back(found);
    }
}

void Arguments::check_devices(Stream stream) const {
    if (origins_.device == any_device) {
        return;
    }
    const std::int32_t device = device_of(stream);
    for (const Placed& placed : devices_) {
        if (placed.device != any_device && placed.device != device) {
            raise(PyExc_ValueError,
                  placed.parameter->label + " is on device " + std::to_string(placed.device) +
                      ", but the launch goes to device " + std::to_string(device) +
                      "; make that device current or give one of its streams, or pass the "
                      "array's address for peer access");
        }
    }
}

} // namespace binding
