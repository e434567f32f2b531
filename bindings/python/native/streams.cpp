#include "streams.hpp"

namespace binding {
namespace {

Stream canonical(std::uintptr_t stream) {
    return stream == 1 ? 0 : stream;
}

nb::object handle_of(nb::handle value) {
    static PyObject* const protocol = interned("__cuda_stream__");
    if (nb::object found = nb::getattr(value, protocol, nb::none()); !found.is_none()) {
        // Early versions of the protocol had an attribute in place of a method.
        const nb::object pair = PyCallable_Check(found.ptr()) != 0 ? found() : found;
        if (!PyTuple_Check(pair.ptr()) || nb::len(pair) != 2 || !pair[0].equal(nb::int_(0))) {
            raise(PyExc_TypeError, "__cuda_stream__ gave " + repr_of(pair) + ", not (0, handle)");
        }
        return pair[1];
    }
    for (const char* name : {"cuda_stream", "ptr"}) {
        if (nb::object found = nb::getattr(value, name, nb::none()); !found.is_none()) {
            return found;
        }
    }
    raise(PyExc_TypeError, "a stream is an int, or has __cuda_stream__, cuda_stream or ptr; " +
                               type_of(value) + " is none of these");
}

} // namespace

void check_stamp(std::uint64_t stamp) {
    // This does not wait, so it keeps the GIL. A failure is repeated for its error.
    if (stamp != 0 && jitkiln_stamp_check(stamp, nullptr) != JITKILN_OK) {
        call(jitkiln_stamp_check, stamp);
    }
}

Stream to_stream(nb::handle value) {
    if (nb::isinstance<OwnStream>(value)) {
        const auto& own = nb::cast<const OwnStream&>(value);
        check_stamp(own.stamp);
        return own.handle;
    }
    const bool is_number = PyLong_Check(value.ptr()) && !PyBool_Check(value.ptr());
    return canonical(
        to_unsigned(is_number ? nb::borrow(value) : handle_of(value), UINTPTR_MAX, "a stream"));
}

std::int32_t device_of(Stream stream) {
    // This only reads the driver's books, so it keeps the GIL. A failure is repeated for its error.
    std::int32_t device = 0;
    if (device_count() == 1 ||
        jitkiln_stream_get_device(to_pointer(stream), &device, nullptr) == JITKILN_OK) {
        return device;
    }
    return get<std::int32_t>(jitkiln_stream_get_device, to_pointer(stream));
}

bool stream_matters(Framework framework, std::optional<Stream> given, const Origins& origins,
                    bool ordered) {
    return !given || (ordered && origins.uses[static_cast<std::size_t>(framework)]);
}

StreamOrder::StreamOrder(std::optional<Stream> given, const Origins& origins, bool ordered)
    : stream_(given.value_or(0)), ordered_(ordered) {
    if (given && !ordered) {
        return;
    }
    const std::int32_t device = origins.device != any_device ? origins.device : device_of(stream_);
    std::array<std::optional<Stream>, frameworks.size()> currents;
    for (std::size_t i = 0; i < frameworks.size(); ++i) {
        if (!stream_matters(frameworks[i], given, origins, ordered)) {
            continue;
        }
        // A stream that the user made current counts even with no array of its framework in sight,
        // since an argument may be the bare address of one.
        const std::optional<Stream> current =
            current_stream_of(frameworks[i], device, origins.uses[i]);
        if (current && (origins.uses[i] || canonical(*current) != 0)) {
            currents[i] = canonical(*current);
            stream_ = given || stream_ != 0 ? stream_ : *currents[i];
        }
    }
    if (constexpr auto torch = static_cast<std::size_t>(Framework::torch);
        ordered && origins.uses[torch]) {
        tensors_stream_ = currents[torch].value_or(0);
    }
    for (const std::optional<Stream>& current : currents) {
        if (current) {
            add_neighbour(*current);
        }
    }
}

void StreamOrder::add_neighbour(Stream other) {
    other = canonical(other);
    if (ordered_ && other != stream_ &&
        std::ranges::find(neighbours_, other) == neighbours_.end()) {
        neighbours_.push_back(other);
    }
}

} // namespace binding
