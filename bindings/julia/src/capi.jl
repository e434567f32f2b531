"The declarations of `jitkiln.h`, under their C names. That header is the reference."
module C

library_path::String = "libjitkiln.so.1"

function __init__()
    folder = get(ENV, "JITKILN_LIB_DIR", "")
    global library_path = joinpath(folder, "libjitkiln.so.1")
end

# Every call lets other threads collect garbage meanwhile. Else a thread that waits for the GPU
# would stop them all, and one that waits for a lock which a callback holds would do so for good.
macro declare(declaration)
    call, result = declaration.args
    name, parameters... = call.args
    names = [parameter.args[1] for parameter in parameters]
    esc(:($name($(names...)) = @ccall gc_safe = true library_path.$name($(parameters...))::$result))
end

include("declarations.jl")

function JITKILN_TYPE(kind::Integer, size::Integer, scalar::Integer)
    size < 1 << 24 || throw(ArgumentError("a value must be smaller than 16 MiB"))
    return UInt32(size) << 8 | UInt32(scalar) << 3 | UInt32(kind)
end

JITKILN_TYPE_POINTER_TO(scalar::Integer) = JITKILN_TYPE(JITKILN_KIND_POINTER, 8, scalar)
JITKILN_TYPE_POINTER_TO_RECORD(record::UInt32) = record + 0x1
JITKILN_TYPE_STRUCT(size::Integer) = JITKILN_TYPE(JITKILN_KIND_STRUCT, size, JITKILN_SCALAR_NONE)
JITKILN_TYPE_BYTES(size::Integer) = JITKILN_TYPE(JITKILN_KIND_UNKNOWN, size, JITKILN_SCALAR_NONE)

end
