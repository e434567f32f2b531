// SPDX-License-Identifier: Apache-2.0

// A point in a stream, for ordering and timing.
#pragma once

#include "device.hpp"
#include "handle.hpp"

namespace jitkiln {
inline namespace v1_1 {

/// Copies share one event.
class Event
    : public detail::Handle<Event, jitkiln_event, jitkiln_event_retain, jitkiln_event_release> {
public:
    using Handle::Handle;
    explicit Event(std::int32_t device = current_device, std::uint32_t flags = 0)
        : Event(detail::make<Event>(jitkiln_event_create, device, flags)) {}

    void record(StreamRef stream = {}) const {
        detail::call(jitkiln_event_record, raw(), stream.checked());
    }
    /// Makes later work on the stream wait for the event. The host does not wait.
    void order_before(StreamRef stream) const {
        detail::call(jitkiln_stream_wait_event, stream.checked(), raw());
    }
    void synchronize() const { detail::call(jitkiln_event_synchronize, raw()); }
    bool is_done() const { return detail::get<std::int32_t>(jitkiln_event_is_done, raw()) != 0; }

    /// Waits for both.
    double seconds_since(const Event& start) const {
        return detail::get<double>(jitkiln_event_get_seconds_since, raw(), start.raw());
    }
};

} // namespace v1_1
} // namespace jitkiln
