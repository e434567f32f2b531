# Points in streams, for ordering and timing.

"""
    Event(; device = nothing, timing = true)

A point in a stream of its device. `wait_for(stream, event)` makes later work on a stream wait for
it, and `synchronize(event)` the host. One without `timing` is cheaper.
"""
struct Event <: Object{C.jitkiln_event}
    handle::Handle{C.jitkiln_event}
end

function Event(; device = nothing, timing::Bool = true)
    flags = timing ? UInt32(0) : C.JITKILN_EVENT_NO_TIMING
    return Event(make(C.jitkiln_event, C.jitkiln_event_create, ordinal(device), flags))
end

"Moves the event to the end of the work that is on the stream now."
record!(event::Event, stream = nothing) = (call(C.jitkiln_event_record, event, On(stream)); event)

wait_for(stream, event::Event) = call(C.jitkiln_stream_wait_event, On(stream), event)
synchronize(event::Event) = call(C.jitkiln_event_synchronize, event)

"Whether the event's stream has reached it."
isdone(event::Event) = !iszero(ask(Int32, C.jitkiln_event_is_done, event))

"Waits for both events, and gives the GPU's time from `start` to `event`."
function seconds_since(event::Event, start::Event)
    return ask(Float64, C.jitkiln_event_get_seconds_since, event, start)
end
