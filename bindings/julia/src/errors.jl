# The calling conventions of jitkiln.h: errors, results and strings.

"One message of the compiler or the linker: `file`, `line`, `severity` and `text`."
struct Diagnostic
    file::Union{String,Nothing}
    line::Union{Int,Nothing}
    severity::Symbol
    text::String
end

function Diagnostic(raw::C.jitkiln_diagnostic)
    severity = to_symbol(SEVERITIES, raw.severity)
    return Diagnostic(given(raw.file), given(raw.line), severity, unsafe_string(raw.text))
end

"""
A failure of the library, with the fields `status` (such as `:compile` or `:no_device`), `message`,
`cuda_code` (the driver's `CUresult`, or `nothing`), `log` and `diagnostics`.
"""
struct JitkilnError <: Exception
    status::Symbol
    message::String
    cuda_code::Union{Int,Nothing}
    log::String
    diagnostics::Vector{Diagnostic}
end

function Base.showerror(io::IO, error::JitkilnError)
    print(io, "JitkilnError(", repr(error.status), "): ", error.message)
end

# C spells "not given" as 0 or "".
given(number::Integer) = iszero(number) ? nothing : Int(number)
given(text::Cstring) = iszero(unsafe_load(pointer(text))) ? nothing : unsafe_string(text)

# The library has one status for wrong values, and these are Julia's ArgumentErrors.
const NOT_CONVERTED = r" is (the (float|complex \w+|text)|a sequence of) .*, but the |does not fit$"

@noinline function throw_error(status::Int32, raw::Ptr{C.jitkiln_error})
    try
        diagnostics = Diagnostic[
            Diagnostic(ask(C.jitkiln_diagnostic, C.jitkiln_error_get_diagnostic, raw, index - 1))
            for index in 1:C.jitkiln_error_get_diagnostic_count(raw)
        ]
        message = unsafe_string(C.jitkiln_error_get_message(raw))
        status == C.JITKILN_ERROR_INVALID_ARGUMENT && occursin(NOT_CONVERTED, message) &&
            throw(ArgumentError(message))
        cuda_code = given(C.jitkiln_error_get_cuda_code(raw))
        log = unsafe_string(C.jitkiln_error_get_log(raw))
        throw(JitkilnError(to_symbol(STATUSES, status), message, cuda_code, log, diagnostics))
    finally
        C.jitkiln_error_release(raw)
    end
end

# Calls a C function that takes `error` last.
@inline function call(f::F, arguments::Vararg{Any,N}) where {F,N}
    error = Ref(Ptr{C.jitkiln_error}(C_NULL))
    status = f(arguments..., error)
    iszero(UNLOGGED[]) || log_messages()
    status == C.JITKILN_OK || throw_error(status, error[])
    return nothing
end

# As `call`, for a function that gives a T through the parameter before `error`.
function ask(::Type{T}, f::F, arguments::Vararg{Any,N}) where {T,F,N}
    result = Ref{T}()
    GC.@preserve result begin
        start = Base.unsafe_convert(Ptr{T}, result)
        Libc.memset(start, 0, sizeof(T))
        hasfield(T, :struct_size) && unsafe_store!(Ptr{Csize_t}(start), sizeof(T))
    end
    call(f, arguments..., result)
    return result[]
end

# A copy of a C array.
function copy_array(first::Ptr{T}, count::Integer) where {T}
    result = Vector{T}(undef, count)
    GC.@preserve result unsafe_copyto!(pointer(result), first, count)
    return result
end

# One string stands for a list of one, and not for its characters.
listed(item::Union{AbstractString,Symbol,Pair}) = (item,)
listed(items::NamedTuple) = pairs(items)
listed(items) = items

strings(items) = String[String(item) for item in listed(items)]

"The version of the library in use."
version() = VersionNumber(unsafe_string(C.jitkiln_get_version()))
