// Which stream work goes to, and which other streams it must keep in order with.
#pragma once

#include "arrays.hpp"

#include <algorithm>

namespace binding {

/// A CUstream. The legacy default stream is always 0, though CUDA also spells it 1.
using Stream = std::uintptr_t;

/// The base of jitkiln.Stream.
struct OwnStream {
    Stream handle = 0;
    std::uint64_t stamp = 0;
};

/// Raises if the context of a Buffer or Stream with this stamp is gone.
void check_stamp(std::uint64_t stamp);

/// From an int, or an object that has __cuda_stream__, cuda_stream or ptr.
Stream to_stream(nb::handle value);

/// The ordinal of the device that work on `stream` goes to.
std::int32_t device_of(Stream stream);

/// Where the arrays of a launch come from.
struct Origins {
    std::array<bool, frameworks.size()> uses{};
    std::int32_t device = any_device;
};

/// Whether a launch depends on the framework's current stream.
bool stream_matters(Framework framework, std::optional<Stream> given, const Origins& origins,
                    bool ordered);

class StreamOrder {
public:
    /// Without a given stream it takes the first current stream of PyTorch and CuPy that is not the
    /// default one. With `ordered`, the other current streams that matter become neighbours.
    StreamOrder(std::optional<Stream> given, const Origins& origins, bool ordered);

    Stream stream() const { return stream_; }

    /// PyTorch's current stream, if the work has tensors and is to be ordered; else 0.
    Stream tensors_stream() const { return tensors_stream_; }

    /// Work waits for what is on `other`, and `other` then waits for the work. The second half
    /// keeps the owner of an array from reading it too soon, and from reusing its memory.
    void add_neighbour(Stream other);

    /// For an array whose owner does not tell its stream: the host waits for the work.
    void wait_on_host() { waits_on_host_ = ordered_; }

    /// Needs no GIL.
    template <class Work>
    void run(Work work, jitkiln_error** error) const {
        void* const own = to_pointer(stream_);
        const auto before = [&](Stream other) {
            return jitkiln_stream_wait(own, to_pointer(other), error) == JITKILN_OK;
        };
        const auto after = [&](Stream other) {
            return jitkiln_stream_wait(to_pointer(other), own, error) == JITKILN_OK;
        };
        if (std::ranges::all_of(neighbours_, before) && work() == JITKILN_OK &&
            std::ranges::all_of(neighbours_, after) && waits_on_host_) {
            jitkiln_stream_synchronize(own, error);
        }
    }

private:
    Stream stream_;
    Stream tensors_stream_ = 0;
    bool ordered_;
    bool waits_on_host_ = false;
    std::vector<Stream> neighbours_;
};

} // namespace binding
