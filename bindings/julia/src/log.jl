# Passing the library's messages to Julia's logger.
#
# A logger may yield, and the task may then go on on another thread. That must not happen inside
# the library, which holds a lock. So the callback only keeps the message, with the task that is
# calling, and that task logs it once the call has returned.

const Messages = Vector{Pair{Int32,String}}

# Spares calls a look-up in the task's storage.
const UNLOGGED = Threads.Atomic{Int}(0)

function keep_message(::Ptr{Cvoid}, severity::Int32, message::Cstring)
    try
        kept = get!(Messages, task_local_storage(), :jitkiln_messages)::Messages
        push!(kept, severity => unsafe_string(message))
        Threads.atomic_add!(UNLOGGED, 1)
    catch
        # Nothing may unwind into C, and all that is lost is a message.
    end
    return nothing
end

log_callback() = @cfunction(keep_message, Cvoid, (Ptr{Cvoid}, Int32, Cstring))

@noinline function log_messages()
    kept = pop!(task_local_storage(), :jitkiln_messages, Messages())::Messages
    Threads.atomic_sub!(UNLOGGED, length(kept))
    for (severity, message) in kept
        # Julia's levels are 1000 apart: 2000 for an error, down to -1000 for debugging.
        level = Base.CoreLogging.LogLevel(1000 * (C.JITKILN_SEVERITY_NOTE - severity))
        Base.CoreLogging.@logmsg level message _file = nothing _line = nothing
    end
end
