"Lets Jitkiln take CUDA.jl's pointers, arrays and streams. Julia loads it once both are loaded."
module JitkilnCUDAExt

using CUDA: CUDA, CuArray, CuPtr, CuStream
using Jitkiln: Jitkiln, DevicePtr, DeviceView

Jitkiln.argument(x::CuPtr{T}) where {T} = DevicePtr{T}(UInt(x))
Jitkiln.argument(x::CuArray) = Jitkiln.argument(pointer(x))
Jitkiln.device_view(x::CuArray) = DeviceView(Jitkiln.argument(x), size(x); owner = x)

# CUDA.jl orders a task's work on that task's stream, which also names the device.
Jitkiln.home_stream(::CuPtr) = CUDA.stream()
Jitkiln.home_stream(::CuArray) = CUDA.stream()

Jitkiln.stream_handle(stream::CuStream) = Ptr{Cvoid}(stream.handle)

end
