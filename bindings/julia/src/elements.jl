# Julia's types as jitkiln_types.

const NUMBERS = (
    int32 = Int32, float32 = Float32, uint64 = UInt64, int64 = Int64, float64 = Float64,
    uint32 = UInt32, bool = Bool, int8 = Int8, uint8 = UInt8, int16 = Int16, uint16 = UInt16,
    int128 = Int128, uint128 = UInt128, float16 = Float16, bfloat16 = Core.BFloat16,
    complex64 = ComplexF32, complex128 = ComplexF64,
)
const MachineNumber = Union{values(NUMBERS)...}

scalar_of(::Type) = C.JITKILN_SCALAR_NONE
for (scalar, T) in pairs(NUMBERS)
    @eval scalar_of(::Type{$T}) = $(to_value(SCALARS, scalar))
end

kind_of(::Type) = C.JITKILN_KIND_STRUCT
kind_of(::Type{<:Union{DevicePtr,Ptr}}) = C.JITKILN_KIND_POINTER
kind_of(::Type{<:Union{Integer,Enum}}) = C.JITKILN_KIND_INTEGER
kind_of(::Type{<:AbstractFloat}) = C.JITKILN_KIND_FLOAT

# The scalar in a jitkiln_type: of a real number, of what a pointer points to, or of the elements.
telling_scalar(::Type) = C.JITKILN_SCALAR_NONE
telling_scalar(::Type{T}) where {T<:Union{Integer,AbstractFloat}} = scalar_of(T)
telling_scalar(::Type{DevicePtr{T}}) where {T} = scalar_of(T)
telling_scalar(::Type{Tuple{T,Vararg{T,N}}}) where {T,N} = scalar_of(T)

plain_type_of(::Type{T}) where {T} = C.JITKILN_TYPE(kind_of(T), sizeof(T), telling_scalar(T))

function is_record(::Type{T}) where {T}
    T <: Union{MachineNumber,DevicePtr} && return false
    return isbitstype(T) && isstructtype(T) && sizeof(T) > 0
end

# As a whole value.
function type_of(::Type{T}) where {T}
    is_array = telling_scalar(T) != C.JITKILN_SCALAR_NONE
    return is_record(T) && !is_array ? record_of(T) : plain_type_of(T)
end

function type_of(::Type{DevicePtr{T}}) where {T}
    is_record(T) && return C.JITKILN_TYPE_POINTER_TO_RECORD(record_of(T))
    return plain_type_of(DevicePtr{T})
end

# As a member, or an element of an array.
function element_of(::Type{T}) where {T}
    T <: MachineNumber && return UInt32(scalar_of(T))
    is_record(T) && return record_of(T)
    return kind_of(T) == C.JITKILN_KIND_STRUCT ? C.JITKILN_TYPE_BYTES(sizeof(T)) : plain_type_of(T)
end

const RECORDS = Base.Lockable(IdDict{Type,UInt32}())

record_of(::Type{T}) where {T} = @lock RECORDS get!(() -> define_record(T), RECORDS[], T)

# How many elements a member has, and their type.
elements_in(T::Type) = (1, element_of(T))

function elements_in(::Type{Tuple{T,Vararg{T,N}}}) where {T,N}
    count, element = elements_in(T)
    return sizeof(T) == Base.aligned_sizeof(T) ? ((N + 1) * count, element) :
        (1, record_of(NTuple{N + 1,T}))
end

@noinline function define_record(@nospecialize(T::Type))
    names = [name isa Symbol ? String(name) : "" for name in fieldnames(T)]
    name(i) = isempty(names[i]) ? C_NULL : pointer(names[i])
    field(i) = C.jitkiln_field(
        sizeof(C.jitkiln_field), name(i), fieldoffset(T, i), elements_in(fieldtype(T, i))...)
    fields = C.jitkiln_field[field(i) for i in 1:fieldcount(T) if sizeof(fieldtype(T, i)) > 0]
    return GC.@preserve names ask(
        UInt32, C.jitkiln_record_define, String(nameof(T)), sizeof(T), fields, length(fields), 0)
end
