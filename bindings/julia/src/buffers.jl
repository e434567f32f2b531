# Device memory, for callers with no other CUDA package.

"""
    DevicePtr{T}(address)

An address in device memory. It owns nothing. A `DevicePtr{Cvoid}` suits any pointer parameter.
"""
struct DevicePtr{T}
    address::UInt64
end

DevicePtr{T}(other::DevicePtr) where {T} = DevicePtr{T}(other.address)
Base.UInt(pointer::DevicePtr) = pointer.address
Base.eltype(::Type{DevicePtr{T}}) where {T} = T
Base.:+(pointer::DevicePtr{T}, bytes::Integer) where {T} = DevicePtr{T}(pointer.address + bytes)

function need_bits(::Type{T}) where {T}
    isbitstype(T) || throw(ArgumentError("a $T is not plain bits, so the device cannot hold it"))
    return T
end

"""
    Buffer{T}(undef, length; device = nothing)
    Buffer(array; device = nothing)

An array in device memory, which passes to a kernel as a pointer. `Array(buffer)` and `copyto!` are
ordered as the legacy default stream is, and complete when they return. `copyto!(to, from)` takes
equal lengths; with indices and a count it copies a part. Once its context is gone, as after a reset
of the device, each use throws.
"""
mutable struct Buffer{T}
    @atomic pointer::DevicePtr{T}
    const length::Int
    const stamp::UInt64

    function Buffer{T}(::UndefInitializer, length::Integer; device = nothing) where {T}
        need_bits(T)
        length >= 0 || throw(ArgumentError("a Buffer cannot have $length elements"))
        address = allocate(ordinal(device), Base.checked_mul(Int(length), Base.aligned_sizeof(T)))
        stamp = ask(UInt64, C.jitkiln_memory_get_stamp, address)
        return finalizer(unsafe_free!, new{T}(DevicePtr{T}(address), length, stamp))
    end
end

function Buffer{T}(values::AbstractArray; device = nothing) where {T}
    return copyto!(Buffer{T}(undef, length(values); device), values)
end

Buffer(values::AbstractArray{T}; device = nothing) where {T} = Buffer{T}(values; device)

function allocate(device::Int32, size::Int)
    try
        return ask(UInt64, C.jitkiln_memory_allocate, device, size)
    catch error
        error isa JitkilnError && error.status == :out_of_memory || rethrow()
    end
    # The collector does not see how much device memory dead buffers hold.
    GC.gc()
    return ask(UInt64, C.jitkiln_memory_allocate, device, size)
end

"Frees a buffer now. No task or kernel may be using it, and any later use throws."
function unsafe_free!(buffer::Buffer{T}) where {T}
    pointer = @atomicswap buffer.pointer = DevicePtr{T}(0)
    # This fails only after a kernel's fault, and a finalizer must not throw.
    is_alive(buffer.stamp) && C.jitkiln_memory_free(pointer.address, C_NULL)
    return nothing
end

Base.length(buffer::Buffer) = buffer.length
Base.isempty(buffer::Buffer) = iszero(length(buffer))
Base.eltype(::Type{Buffer{T}}) where {T} = T
Base.sizeof(buffer::Buffer{T}) where {T} = length(buffer) * Base.aligned_sizeof(T)
Base.summary(io::IO, buffer::Buffer) = print(io, length(buffer), "-element ", typeof(buffer))
Base.show(io::IO, buffer::Buffer) = summary(io, buffer)
Base.Array(buffer::Buffer{T}) where {T} = copyto!(Vector{T}(undef, length(buffer)), buffer)

function Base.deepcopy_internal(buffer::Buffer{T}, seen::IdDict) where {T}
    return get!(() -> copyto!(Buffer{T}(undef, length(buffer)), buffer), seen, buffer)
end

function Base.pointer(buffer::Buffer{T}, index::Integer = 1) where {T}
    first = @atomic :monotonic buffer.pointer
    iszero(first.address) && sizeof(buffer) > 0 && throw(ArgumentError("the Buffer was freed"))
    check_stamp(buffer.stamp)
    return first + (index - 1) * Base.aligned_sizeof(T)
end

function copy_range!(to, to_index::Integer, from, from_index::Integer, count::Integer)
    count >= 0 || throw(ArgumentError("cannot copy $count elements"))
    for (array, index) in ((to, to_index), (from, from_index))
        1 <= index && count <= length(array) - index + 1 ||
            throw(BoundsError(array, index:(index + count - 1)))
    end
    GC.@preserve to from unsafe_copyto!(pointer(to, to_index), pointer(from, from_index), count)
    return to
end

for (To, From) in ((:Buffer, :Array), (:Array, :Buffer), (:Buffer, :Buffer))
    @eval function Base.copyto!(
        to::$To{T}, to_index::Integer, from::$From{T}, from_index::Integer, count::Integer
    ) where {T}
        return copy_range!(to, to_index, from, from_index, count)
    end
end

# Unlike in Base, a short source is refused: the rest of `to` would silently keep stale values.
function copy_all!(to, from)
    length(from) < length(to) && throw(DimensionMismatch(
        "$(length(to)) elements cannot be filled from $(length(from)); " *
        "give indices and a count to copy a part"))
    return copy_range!(to, 1, from, 1, length(from))
end

Base.copyto!(to::Union{Array{T},Buffer{T}}, from::Buffer{T}) where {T} = copy_all!(to, from)
Base.copyto!(to::Buffer{T}, from::AbstractArray) where {T} = copy_all!(to, to_array(T, from))

# The two ends of a copy, in the order of the C function.
ends(to::DevicePtr, from::Ptr) = (to.address, from)
ends(to::Ptr, from::DevicePtr) = (from.address, to)
ends(to::DevicePtr, from::DevicePtr) = (to.address, from.address)

# With a stream these do not wait, and the host's memory must live until the stream is done.
for (To, From, now, later) in (
    (:DevicePtr, :Ptr, C.jitkiln_memory_write, C.jitkiln_memory_write_async),
    (:Ptr, :DevicePtr, C.jitkiln_memory_read, C.jitkiln_memory_read_async),
    (:DevicePtr, :DevicePtr, C.jitkiln_memory_copy, C.jitkiln_memory_copy_async),
)
    @eval function Base.unsafe_copyto!(
        to::$To{T}, from::$From{T}, count::Integer; stream = nothing
    ) where {T}
        arguments = (ends(to, from)..., Base.checked_mul(Int(count), Base.aligned_sizeof(T)))
        stream === nothing ? call($now, arguments...) : call($later, arguments..., On(stream))
        return to
    end
end

# With a stream this does not wait.
function Base.fill!(buffer::Buffer{T}, value; stream = nothing) where {T}
    GC.@preserve buffer begin
        arguments = (pointer(buffer).address, fill_pattern(buffer, value)...)
        stream === nothing ? call(C.jitkiln_memory_fill, arguments...) :
            call(C.jitkiln_memory_fill_async, arguments..., On(stream))
    end
    return buffer
end

fill_pattern(array, value) =
    (eltype(array)[value], Base.aligned_sizeof(eltype(array)), length(array))

"""
    pinned(T, length)

A `Vector{T}` in page-locked memory, which a stream copies to and from while the host goes on. Its
elements are not initialized, and it ends with the context that it was made in.
"""
function pinned(::Type{T}, length::Integer) where {T}
    length >= 0 || throw(ArgumentError("pinned memory cannot have $length elements"))
    size = Base.checked_mul(Int(length), Base.aligned_sizeof(need_bits(T)))
    size == 0 && return Vector{T}(undef, length)
    data = ask(Ptr{Cvoid}, C.jitkiln_pinned_allocate, size)
    stamp = ask(UInt64, C.jitkiln_memory_get_stamp, UInt64(data))
    array = unsafe_wrap(Array, Ptr{T}(data), length)
    # A reshaped array shares the memory, and does not keep the first array alive.
    finalizer(_ -> is_alive(stamp) && C.jitkiln_pinned_free(data, C_NULL), array.ref.mem)
    return array
end
