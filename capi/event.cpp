#include "guard.hpp"

#include "runtime/user_event.hpp"

using namespace kiln;
using namespace kiln::capi;

struct jitkiln_event : Counted {
    jitkiln_event(int device, uint32_t flags) : value(device, flags) {}
    UserEvent value;
};

jitkiln_status jitkiln_event_create(int32_t device, uint32_t flags, jitkiln_event** event,
                                    jitkiln_error** error) {
    return guard(error, [&] {
        jitkiln_event*& made = result(event, "event");
        made = new jitkiln_event(device, flags);
    });
}

jitkiln_event* jitkiln_event_retain(jitkiln_event* event) {
    return retain(event);
}

void jitkiln_event_release(jitkiln_event* event) {
    release(event);
}

jitkiln_status jitkiln_event_record(jitkiln_event* event, void* stream, jitkiln_error** error) {
    return guard(error, [&] { need(event, "event").value.record(stream); });
}

jitkiln_status jitkiln_stream_wait_event(void* stream, const jitkiln_event* event,
                                         jitkiln_error** error) {
    return guard(error, [&] { need(event, "event").value.order_before(stream); });
}

jitkiln_status jitkiln_event_synchronize(const jitkiln_event* event, jitkiln_error** error) {
    return guard(error, [&] { need(event, "event").value.synchronize(); });
}

jitkiln_status jitkiln_event_is_done(const jitkiln_event* event, int32_t* done,
                                     jitkiln_error** error) {
    return guard(error, [&] {
        int32_t& found = need(done, "done");
        found = need(event, "event").value.is_done() ? 1 : 0;
    });
}

jitkiln_status jitkiln_event_get_seconds_since(const jitkiln_event* event,
                                               const jitkiln_event* start, double* seconds,
                                               jitkiln_error** error) {
    return guard(error, [&] {
        double& found = need(seconds, "seconds");
        found = need(event, "event").value.seconds_since(need(start, "start").value);
    });
}
