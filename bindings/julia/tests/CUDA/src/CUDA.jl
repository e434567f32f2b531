"Stands in for CUDA.jl in the tests, with only what Jitkiln's extension uses of it."
module CUDA

export CuArray, CuPtr, CuStream

primitive type CuPtr{T} 64 end

Base.UInt(pointer::CuPtr) = reinterpret(UInt, pointer)

mutable struct CuArray{T} <: DenseVector{T}
    address::UInt
    length::Int
end

Base.size(array::CuArray) = (array.length,)
Base.pointer(array::CuArray{T}) where {T} = reinterpret(CuPtr{T}, array.address)

abstract type CUstream_st end

mutable struct CuStream
    handle::Ptr{CUstream_st}
end

stream() = task_local_storage(:stream)::CuStream

end
