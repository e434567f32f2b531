// What the owner of an array must hear of a launch: autograd of a write, PyTorch's allocator of a
// stream, and a Buffer of the stream that writes it.
#pragma once

#include "streams.hpp"

namespace binding {

/// The tensors and Buffers of one launch, which must outlive it.
class Uses {
public:
    void add(nb::handle value, const Array& array, bool is_written);

    /// Orders the tensors that are new to PyTorch's current stream after the default stream.
    void before_launch(const StreamOrder& order) const {
        if (order.tensors_stream() != 0) {
            bring_tensors(order.tensors_stream());
        }
    }

    /// `stream_owner` is the object that the stream was given as, or null.
    void after_launch(const StreamOrder& order, nb::handle stream_owner) const {
        for (const Use& use : uses_) {
            if (use.is_written) {
                report_write(use, order, stream_owner);
            }
        }
    }

private:
    struct Use {
        nb::handle value;
        const Allocation* buffer; // null for a tensor
        bool is_written;
    };

    void bring_tensors(Stream current) const;
    static void report_write(const Use& use, const StreamOrder& order, nb::handle stream_owner);

    std::vector<Use> uses_;
};

} // namespace binding
