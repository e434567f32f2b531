#include "runtime/user_event.hpp"

namespace kiln {
namespace {

Event make_event(const Context& context, std::uint32_t flags) {
    if ((flags & ~std::uint32_t{JITKILN_EVENT_NO_TIMING}) != 0) {
        fail(JITKILN_ERROR_INVALID_ARGUMENT, "the event flags {:#x} are not known", flags);
    }
    destroy_deferred_quick();
    return Event(context, flags != 0 ? cu::event_disable_timing : 0);
}

} // namespace

UserEvent::UserEvent(int device, std::uint32_t flags)
    : context_(owner_of(context_of_device(device))), stamp_(stamp_of(context_)),
      has_timing_(flags == 0), event_(make_event(context_, flags)) {}

cu::Event UserEvent::handle() const {
    if (!is_surely_alive(driver(), stamp_)) {
        check_stamp(stamp_, "the event");
    }
    return event_.handle();
}

void UserEvent::record(void* stream) {
    const cu::Event event = handle();
    const Place place(stream);
    if (place.owner_id != context_.id) {
        fail(JITKILN_ERROR_INVALID_ARGUMENT,
             "the event is of a context on device {}, and the stream is of another, on device {}; "
             "make the event where the stream is",
             context_.device->ordinal, place.context().device->ordinal);
    }
    check(place.api.event_record(event, place.stream), "record the event");
    was_recorded_ = true;
}

void UserEvent::order_before(void* stream) const {
    const cu::Event event = handle();
    const Place place(stream);
    check(place.api.stream_wait(place.stream, event, 0), "make the stream wait for the event");
}

void UserEvent::synchronize() const {
    const cu::Event event = handle();
    const RelaxedCapture relaxed;
    check(driver().event_synchronize(event), "wait for the event");
}

bool UserEvent::is_done() const {
    const cu::Event event = handle();
    const RelaxedCapture relaxed;
    const cu::Result result = driver().event_query(event);
    if (result != cu::not_ready) {
        check(result, "ask whether the event has been reached");
    }
    return result == cu::success;
}

double UserEvent::seconds_since(const UserEvent& start) const {
    for (const UserEvent* each : {&start, this}) {
        if (!each->has_timing_ || !each->was_recorded_) {
            fail(JITKILN_ERROR_INVALID_ARGUMENT, "the {} event has no time, since it {}",
                 each == &start ? "start" : "end",
                 each->has_timing_ ? "has not been recorded" : "was made without timing");
        }
    }
    start.synchronize();
    synchronize();
    if (start.context_.id != context_.id) {
        fail(JITKILN_ERROR_INVALID_ARGUMENT,
             "the two events are of different contexts, whose times cannot be compared");
    }
    const ContextScope scope(context_);
    const RelaxedCapture relaxed;
    float milliseconds = 0;
    check(driver().event_elapsed(&milliseconds, start.event_.handle(), event_.handle()),
          "find the time between two events");
    return milliseconds / 1000.0;
}

} // namespace kiln
