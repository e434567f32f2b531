#include "call.hpp"

#include <unistd.h>

#include <atomic>
#include <cstring>
#include <utility>

namespace binding {
namespace {

thread_local std::vector<std::pair<jitkiln_severity, std::string>> messages;
// Of all threads. It spares a launch the look-up of a thread-local variable.
std::atomic<std::size_t> message_count;

// Before 3.14, Python ends a daemon thread that asks for the GIL during shutdown by unwinding its
// stack, which would abort the process at the first C++ handler. Later versions park the thread.
void take_gil(PyThreadState* thread) {
    try {
        PyEval_RestoreThread(thread);
    } catch (...) {
        for (;;) {
            pause();
        }
    }
}

[[noreturn]] void raise_error(const jitkiln_error* error) {
    nb::list diagnostics;
    for (std::size_t i = 0; i < jitkiln_error_get_diagnostic_count(error); ++i) {
        diagnostics.append(
            to_python(get<jitkiln_diagnostic>(jitkiln_error_get_diagnostic, error, i)));
    }
    const nb::object exception = hooks.make_error(
        jitkiln_error_get_status(error), to_python(jitkiln_error_get_message(error)),
        jitkiln_error_get_cuda_code(error), to_python(jitkiln_error_get_log(error)), diagnostics);
    PyErr_SetObject(exception.type().ptr(), exception.ptr());
    throw nb::python_error();
}

nb::object to_index(nb::handle value, std::string_view what) {
    if (PyLong_CheckExact(value.ptr())) {
        return nb::borrow(value);
    }
    if (PyIndex_Check(value.ptr()) == 0) {
        raise(PyExc_TypeError, std::string(what) + " must be an integer, not " + type_of(value));
    }
    return checked(PyNumber_Index(value.ptr()));
}

[[noreturn]] void raise_range(nb::handle value, std::string_view what, const std::string& range) {
    PyErr_Clear();
    raise(PyExc_OverflowError, std::string(what) + " must be " + range + ", not " + repr_of(value));
}

} // namespace

void raise(PyObject* type, const std::string& message) {
    PyErr_SetObject(type, to_python(message.c_str()).ptr());
    throw nb::python_error();
}

std::string type_of(nb::handle value) {
    return nb::inst_name(value).c_str();
}

std::string repr_of(nb::handle value) {
    return nb::repr(value).c_str();
}

nb::object tuple_of(std::span<PyObject* const> items) {
    nb::list list;
    for (const nb::handle item : items) {
        list.append(item);
    }
    return nb::tuple(list);
}

PyObject* interned(const char* text) {
    return checked(PyUnicode_InternFromString(text)).release().ptr();
}

void keep_message(void* /*user_data*/, jitkiln_severity severity, const char* message) noexcept {
    try {
        messages.emplace_back(severity, message);
        ++message_count;
    } catch (const std::bad_alloc&) {
        return; // losing a line of the log is better than failing the build
    }
}

[[gnu::noinline]] void report(jitkiln_error* error) {
    const std::unique_ptr<jitkiln_error, Release> owned(error);
    message_count -= messages.size();
    // A handler may call jitkiln, and so add to the list.
    for (const auto& [severity, message] : std::exchange(messages, {})) {
        hooks.write_log(severity, to_python(message.c_str()));
    }
    if (error != nullptr) {
        raise_error(error);
    }
}

void finish_call(PyThreadState* thread, jitkiln_error* error) {
    take_gil(thread);
    if (error != nullptr || message_count.load(std::memory_order_relaxed) != 0) [[unlikely]] {
        report(error);
    }
}

const char* to_text(nb::handle value) {
    if (value.is_none()) {
        return nullptr;
    }
    const char* text = nullptr;
    Py_ssize_t size = 0;
    if (PyBytes_Check(value.ptr())) {
        text = PyBytes_AS_STRING(value.ptr());
        size = PyBytes_GET_SIZE(value.ptr());
    } else if (PyUnicode_Check(value.ptr())) {
        text = PyUnicode_AsUTF8AndSize(value.ptr(), &size);
    } else {
        raise(PyExc_TypeError, "expected a str, not " + type_of(value));
    }
    if (text == nullptr) {
        throw nb::python_error();
    }
    if (std::strlen(text) != static_cast<std::size_t>(size)) {
        raise(PyExc_ValueError, repr_of(value) + " holds a NUL character");
    }
    return text;
}

std::vector<const char*> to_texts(const nb::tuple& values) {
    std::vector<const char*> texts;
    for (const nb::handle value : values) {
        texts.push_back(to_text(value));
    }
    return texts;
}

std::uint64_t to_unsigned(nb::handle value, std::uint64_t most, std::string_view what) {
    // For the usual small number, this is several times as quick as the unsigned conversion.
    if (int overflow = 0; PyLong_CheckExact(value.ptr())) [[likely]] {
        const long small = PyLong_AsLongAndOverflow(value.ptr(), &overflow);
        if (small >= 0 && static_cast<std::uint64_t>(small) <= most) [[likely]] {
            return small;
        }
    }
    const std::uint64_t number = PyLong_AsUnsignedLongLong(to_index(value, what).ptr());
    if (number > most || (number == UINT64_MAX && PyErr_Occurred() != nullptr)) {
        raise_range(value, what, "from 0 to " + std::to_string(most));
    }
    return number;
}

std::int32_t to_int32(nb::handle value, std::string_view what) {
    int overflow = 0;
    const long long number = PyLong_AsLongLongAndOverflow(to_index(value, what).ptr(), &overflow);
    if (overflow != 0 || !std::in_range<std::int32_t>(number)) {
        raise_range(value, what, "from -2147483648 to 2147483647");
    }
    return static_cast<std::int32_t>(number);
}

HostBytes::HostBytes(nb::handle value, int flags) {
    if (PyObject_GetBuffer(value.ptr(), &view_, flags) != 0) {
        throw nb::python_error();
    }
}

nb::object to_python(const char* text) {
    if (text == nullptr) {
        return nb::none();
    }
    const auto size = static_cast<Py_ssize_t>(std::strlen(text));
    return checked(PyUnicode_DecodeUTF8(text, size, "backslashreplace"));
}

} // namespace binding
