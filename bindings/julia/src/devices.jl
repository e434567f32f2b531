# Devices and streams. A device is its ordinal, from 0; `nothing` is the current one.

ordinal(::Nothing) = C.JITKILN_CURRENT_DEVICE
ordinal(device::Integer) = device < 0 ? throw(ArgumentError("no device is $device")) : Int32(device)

cuda_version(number::Integer) = VersionNumber(number ÷ 1000, number % 1000 ÷ 10)

"The newest CUDA that the driver supports."
driver_version() = cuda_version(ask(UInt32, C.jitkiln_get_driver_version))

"How many GPUs there are. With no driver or no GPU this throws an error that says which."
device_count() = Int(ask(Int32, C.jitkiln_device_get_count))

"The name and the limits of a device."
function device_info(device = nothing)
    raw = ask(C.jitkiln_device_info, C.jitkiln_device_get_info, ordinal(device))
    return (
        ordinal = Int(raw.ordinal),
        name = unsafe_string(raw.name),
        architecture = unsafe_string(raw.architecture),
        memory_bytes = Int(raw.memory_bytes),
        multiprocessors = Int(raw.multiprocessors),
        max_threads_per_block = Int(raw.max_threads_per_block),
        max_threads_per_multiprocessor = Int(raw.max_threads_per_multiprocessor),
        max_shared_bytes_per_block = Int(raw.max_shared_bytes_per_block),
        max_shared_bytes_per_multiprocessor = Int(raw.max_shared_bytes_per_multiprocessor),
    )
end

"""
    set_device!(device)

Makes the device's primary context the current one of this thread. That does not follow a task to
another thread, so use it in a task that stays on its own, such as the main one.
"""
set_device!(device::Integer) = call(C.jitkiln_device_set_current, ordinal(device))

# Memory and streams end with their context, and the driver then gives their addresses to new ones.
check_stamp(stamp::UInt64) = call(C.jitkiln_stamp_check, stamp)
is_alive(stamp::UInt64) = iszero(C.jitkiln_stamp_check(stamp, C_NULL))

"""
    Stream(; device = nothing, non_blocking = false)

A new CUDA stream. A non-blocking one is not ordered with the legacy default stream. Once its
context is gone, as after a reset of the device, each use throws.
"""
mutable struct Stream
    const pointer::Ptr{Cvoid}
    const stamp::UInt64

    function Stream(; device = nothing, non_blocking::Bool = false)
        flags = non_blocking ? C.JITKILN_STREAM_NON_BLOCKING : UInt32(0)
        handle = ask(Ptr{Cvoid}, C.jitkiln_stream_create, ordinal(device), flags)
        return finalizer(destroy, new(handle, ask(UInt64, C.jitkiln_stream_get_stamp, handle)))
    end
end

destroy(stream::Stream) = is_alive(stream.stamp) && C.jitkiln_stream_destroy(stream.pointer, C_NULL)

Base.deepcopy_internal(stream::Stream, ::IdDict) = stream

"""
    stream_handle(stream)::Ptr{Cvoid}

The `CUstream` of a `Stream`, a pointer or CUDA.jl's `CuStream`; `nothing` is the legacy default
stream. Add a method for a stream type of your own.
"""
stream_handle(stream::Stream) = (check_stamp(stream.stamp); stream.pointer)
stream_handle(stream::Ptr) = Ptr{Cvoid}(stream)
stream_handle(::Nothing) = C_NULL

# Passes to C as the stream's handle, and keeps the stream alive meanwhile.
struct On{S}
    stream::S
end

Base.unsafe_convert(::Type{Ptr{Cvoid}}, on::On) = stream_handle(on.stream)::Ptr{Cvoid}

"""
    synchronize(stream)
    synchronize(; device = nothing)

Waits for the work of a stream or a device. This blocks the thread.
"""
synchronize(stream) = call(C.jitkiln_stream_synchronize, On(stream))
synchronize(; device = nothing) = call(C.jitkiln_device_synchronize, ordinal(device))

"Makes later work on `stream` wait for the work that is on `other` now. The host does not wait."
wait_for(stream, other) = call(C.jitkiln_stream_wait, On(stream), On(other))

"The ordinal of the device that work on `stream` goes to."
device(stream) = Int(ask(Int32, C.jitkiln_stream_get_device, On(stream)))
