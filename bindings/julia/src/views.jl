# Device arrays with a shape and strides.

"""
    reshape(buffer, dims...)
    DeviceView(pointer::DevicePtr, size, strides = column-major; owner = nothing)

An array in device memory for a `cuda::std::span` or `mdspan`. `view` with ranges, integers and `:`,
`transpose` and `PermutedDimsArray` give others, and copy nothing. Element `[i, j]` is the mdspan's
`(i - 1, j - 1)`, so a dense array has `layout_left`. It keeps its `owner` alive.
"""
struct DeviceView{T,N}
    first::DevicePtr{T}
    size::Dims{N}
    strides::Dims{N}
    owner::Any
end

function DeviceView(first::DevicePtr, size::Dims, strides = dense_strides(size); owner = nothing)
    return DeviceView(first, size, strides, owner)
end

dense_strides(size::Dims{N}) where {N} = ntuple(axis -> prod(size[1:(axis - 1)]; init = 1), N)

Base.size(x::DeviceView) = x.size
Base.strides(x::DeviceView) = x.strides
Base.eltype(::Type{<:DeviceView{T}}) where {T} = T

function Base.pointer(x::DeviceView)
    x.owner isa Buffer && pointer(x.owner) # which throws if it is gone
    return x.first
end

Base.reshape(buffer::Buffer, size::Int...) = reshape(buffer, size)

function Base.reshape(buffer::Buffer, size::Dims)
    all(>=(0), size) && prod(big, size; init = 1) == length(buffer) ||
        throw(DimensionMismatch("$(length(buffer)) elements cannot have the size $size"))
    return DeviceView(pointer(buffer), size; owner = buffer)
end

const Slice = Union{Integer,AbstractRange{<:Integer},Colon}

Base.view(buffer::Buffer, index::Slice) = view(device_view(buffer), index)

function Base.view(x::DeviceView{T,N}, indices::Vararg{Slice,N}) where {T,N}
    ranges = map((index, extent) -> index isa Colon ? (1:extent) : index, indices, x.size)
    all(map((range, extent) -> checkindex(Bool, 1:extent, range), ranges, x.size)) ||
        throw(BoundsError(x, indices))
    skipped = sum(map((range, stride) -> (first(range) - 1) * stride, ranges, x.strides); init = 0)
    kept = Tuple(axis for axis in 1:N if ranges[axis] isa AbstractRange)
    size = map(axis -> Int(length(ranges[axis])), kept)
    strides = map(axis -> Int(step(ranges[axis]) * x.strides[axis]), kept)
    return DeviceView(x.first + skipped * Base.aligned_sizeof(T), size, strides, x.owner)
end

function Base.PermutedDimsArray(x::DeviceView{T,N}, order) where {T,N}
    length(order) == N && isperm(order) || throw(ArgumentError("$order is no order of $N axes"))
    pick(numbers) = ntuple(axis -> numbers[order[axis]], N)
    return DeviceView(x.first, pick(x.size), pick(x.strides), x.owner)
end

reversed(x::DeviceView) = DeviceView(x.first, reverse(x.size), reverse(x.strides), x.owner)
Base.transpose(x::DeviceView{<:Any,2}) = reversed(x)

function Base.transpose(x::DeviceView{<:Any,1})
    return DeviceView(x.first, (1, x.size...), (1, x.strides...), x.owner)
end

# `x` as a DeviceView, or nothing if it is no strided array on a device.
device_view(x) = nothing
device_view(x::DeviceView) = x
device_view(x::Buffer) = reshape(x, length(x))

function rewrapped(wrap, x)
    inner = device_view(parent(x))
    return inner === nothing ? nothing : wrap(inner)
end

device_view(x::Union{Transpose{<:Number},Adjoint{<:Real}}) = rewrapped(transpose, x)

function device_view(x::PermutedDimsArray{T,N,order}) where {T,N,order}
    return rewrapped(inner -> PermutedDimsArray(inner, order), x)
end

function device_view(x::SubArray)
    return rewrapped(x) do inner
        indices = parentindices(x)
        all(index -> index isa Slice, indices) && length(indices) == length(inner.size) ||
            throw(ArgumentError("a view on the device must be made of ranges and integers"))
        view(inner, indices...)
    end
end

"""
    TensorMap(array, box; steps, swizzle_bytes = 0, l2_promotion_bytes = 0, fill_nan = false)

A tiled `CUtensorMap`, whose rules are checked. `box` and `steps` are in the order of the array's
size, as are the coordinates in device code; the first dimension must be contiguous. It keeps the
array alive, and a launch orders the array as it would an argument.
"""
struct TensorMap
    array::Any
    bytes::Vector{UInt8}

    TensorMap(array, bytes::Vector{UInt8}) = new(array, bytes)
end

function TensorMap(
    array, box::Tuple{Vararg{Integer}}; steps = map(one, box), swizzle_bytes = 0,
    l2_promotion_bytes = 0, fill_nan::Bool = false,
)
    strided = device_view(array)
    strided === nothing && throw(ArgumentError("a $(typeof(array)) is no array on a device"))
    length(box) == length(steps) == length(strided.size) || throw(DimensionMismatch(
        "an array of size $(strided.size) cannot have the box $box and the steps $steps"))
    describer, bytes = Describer(), zeros(UInt8, C.JITKILN_TENSOR_MAP_BYTES)
    in_c_order(numbers) = keep(describer, reverse(UInt32[numbers...]))
    config = C.jitkiln_tensor_map_config(sizeof(C.jitkiln_tensor_map_config), in_c_order(box),
        in_c_order(steps), swizzle_bytes, l2_promotion_bytes,
        fill_nan * C.JITKILN_TENSOR_MAP_FILL_NAN, 0)
    value = array_value(describer, reversed(strided))
    GC.@preserve describer call(C.jitkiln_tensor_map_encode, Ref(value), Ref(config), bytes)
    return TensorMap(array, bytes)
end
