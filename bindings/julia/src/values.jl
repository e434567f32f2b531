# Converting Julia values to the types of parameters and specialization constants.

const NUMBERS = (
    int32 = Int32, float32 = Float32, uint64 = UInt64, int64 = Int64, float64 = Float64,
    uint32 = UInt32, bool = Bool, int8 = Int8, uint8 = UInt8, int16 = Int16, uint16 = UInt16,
    int128 = Int128, uint128 = UInt128, float16 = Float16, bfloat16 = Core.BFloat16,
    complex64 = ComplexF32, complex128 = ComplexF64,
)

scalar_of(::Type) = C.JITKILN_SCALAR_NONE
for (scalar, T) in pairs(NUMBERS)
    @eval scalar_of(::Type{$T}) = $(to_value(SCALARS, scalar))
end

"""
    argument(x)

What `x` passes to a kernel as. Add a method to pass a type of your own as something else, such as a
tensor as its `DevicePtr`. `x` is kept alive during the launch call.
"""
argument(x) = x
argument(x::Buffer) = pointer(x)
argument(x::Ptr{T}) where {T} = DevicePtr{T}(UInt(x))
argument(x::Enum) = Integer(x)

kind_of(::Type) = C.JITKILN_KIND_STRUCT
kind_of(::Type{<:DevicePtr}) = C.JITKILN_KIND_POINTER
kind_of(::Type{<:Integer}) = C.JITKILN_KIND_INTEGER
kind_of(::Type{<:AbstractFloat}) = C.JITKILN_KIND_FLOAT

# The scalar in a jitkiln_type: of a real number, of what a pointer points to, or of the elements.
telling_scalar(::Type) = C.JITKILN_SCALAR_NONE
telling_scalar(::Type{T}) where {T<:Union{Integer,AbstractFloat}} = scalar_of(T)
telling_scalar(::Type{DevicePtr{T}}) where {T} = scalar_of(T)
telling_scalar(::Type{Tuple{T,Vararg{T,N}}}) where {T,N} = scalar_of(T)

type_of(::Type{T}, size = sizeof(T)) where {T} = C.JITKILN_TYPE(kind_of(T), size, telling_scalar(T))

# Why a value does not suit. Whoever catches it knows what the value was for.
struct Mismatch <: Exception
    reason::String
end

# `want` is a ParamInfo or a SpecInfo.
function explain(error, subject::String, value, want)
    reason = error isa Mismatch ? error.reason : error isa InexactError ? "is $value" : rethrow()
    wanted = want.type_name === nothing ? "$(want.size) bytes" : "'$(want.type_name)'"
    return ArgumentError("$subject $reason, which does not suit $wanted")
end

# A number of any type in one type, so that a launch needs no heap.
function widen_bits(x::T) where {T}
    padding = ntuple(_ -> 0x00, Val(16 - sizeof(T)))
    bytes = (reinterpret(NTuple{sizeof(T),UInt8}, x)..., padding...)
    return reinterpret(UInt128, bytes), type_of(T)
end

# As `convert`, except that a finite number does not become infinite.
function to_number(::Type{T}, x::Number) where {T}
    near = nearest(T, x)
    overflows(near, x) && throw(InexactError(:convert, T, x))
    return near
end

overflows(near, x) = false
overflows(near::AbstractFloat, x::Number) = is_infinite(near) && !is_infinite(real(x))
overflows(near::Complex, x::Number) = any(map(overflows, reim(near), reim(x)))

is_infinite(x) = isinf(x)
is_infinite(x::Core.BFloat16) = reinterpret(UInt16, x) & 0x7fff == 0x7f80

nearest(::Type{T}, x::Number) where {T} = convert(T, x)
nearest(::Type{Core.BFloat16}, x::Core.BFloat16) = x

# Base has this type, but nothing that converts to it.
function nearest(::Type{Core.BFloat16}, x::Number)
    near = convert(Float32, x)
    bits = reinterpret(UInt32, near)
    isnan(near) && return reinterpret(Core.BFloat16, 0x7fc0)
    # Ties go to even, unless it was only the rounding to Float32 that made the tie.
    tie_goes_up = near == x ? isodd(bits >> 16) : abs(x) > abs(near)
    return reinterpret(Core.BFloat16, ((bits + 0x7fff + tie_goes_up) >> 16) % UInt16)
end

@eval function number_bits(x::Number, scalar::Symbol)
    $((:(scalar === $(QuoteNode(s)) && return widen_bits(to_number($T, x))) for
       (s, T) in pairs(NUMBERS))...)
    return own_bits(x)
end

# With no type to convert to, the library checks the number's own.
own_bits(x::Union{values(NUMBERS)...}) = widen_bits(x)
own_bits(x) = throw(Mismatch("is a $(typeof(x))"))

# The bits to pass for `x`, and their jitkiln_type.
pack(x::Number, want) = number_bits(x, want.scalar === :none ? likely_scalar(x, want) : want.scalar)

# PTX, and constants that were declared in C, can tell only a kind and a size.
function likely_scalar(x::Number, (; kind, size))
    kind === :float && return size == 4 ? :float32 : size == 8 ? :float64 : :none
    kind === :integer && size in (1, 2, 4, 8) || return :none
    choices = real(x) < 0 ? (:int8, :int16, :int32, :int64) : (:uint8, :uint16, :uint32, :uint64)
    return choices[trailing_zeros(size) + 1]
end

pack(x::DevicePtr, want) = (x, type_of(typeof(x)))

function pack(x::T, want) where {T}
    isbits(x) || throw(Mismatch("is a $T in host memory"))
    want.kind === :struct || want.kind === :unknown || throw(Mismatch("is a $T"))
    return x, type_of(T)
end

function bytes_of(x::T, size::Integer = sizeof(need_bits(T))) where {T}
    held = T[x]
    return GC.@preserve held copy_array(Ptr{UInt8}(pointer(held)), size)
end

function bytes_of(x::AbstractArray{T}) where {T}
    held = convert(Array{need_bits(T)}, x)
    return GC.@preserve held copy_array(Ptr{UInt8}(pointer(held)), sizeof(held))
end

# As `pack`, to a vector of bytes. An array of numbers is converted element by element.
function encode(@nospecialize(x), want::SpecInfo)
    if x isa Union{AbstractArray,Tuple} && want.kind === :struct && want.element !== :none
        all(each -> each isa Number, x) || throw(Mismatch("is a $(typeof(x))"))
        bytes = bytes_of([to_number(NUMBERS[want.element], each) for each in x])
        return bytes, C.JITKILN_TYPE_STRUCT(length(bytes))
    end
    bits, type = pack(argument(x), want)
    return bytes_of(bits, type >> 8), type
end

# An integer whose signedness is not known is read as signed.
function decode(bytes::Vector{UInt8}, kind::Symbol, scalar::Symbol, element::Symbol)
    scalar = scalar === :none ? likely_scalar(-1, (; kind, size = length(bytes))) : scalar
    typed(T) = GC.@preserve bytes copy_array(Ptr{T}(pointer(bytes)), length(bytes) ÷ sizeof(T))
    haskey(NUMBERS, scalar) && return only(typed(NUMBERS[scalar]))
    return haskey(NUMBERS, element) ? typed(NUMBERS[element]) : bytes
end
