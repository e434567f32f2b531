# Template instances on demand.

"""
    Family(program; separate_variables = false)

Freezes a program, and builds each of its template instances when `Kernel`, `DeviceModule`, `Job` or
`Jitkiln.launch` first asks for it. Each instance is a module of its own, so a `__device__` variable
that instances would share is refused. With `separate_variables`, each has its own copy.
"""
struct Family <: Object{C.jitkiln_family}
    handle::Handle{C.jitkiln_family}
    # Never handed out, so they keep the family's specialization values.
    kernels::Base.Lockable{Dict{String,Kernel},ReentrantLock}
end

function Family(program::Program; separate_variables::Bool = false)
    handle = made_from(C.jitkiln_family, C.jitkiln_family_create, program)
    call(C.jitkiln_family_set_separate_variables, handle, separate_variables)
    return Family(handle, Base.Lockable(Dict{String,Kernel}()))
end

Base.deepcopy_internal(family::Family, ::IdDict) = family

function Job(family::Family, name::Union{AbstractString,Nothing} = nothing)
    return Job(make(C.jitkiln_job, C.jitkiln_family_start, family, something(name, C_NULL)))
end

"A `Job` for each name. With more names than workers, several share each run of the compiler."
function start_all(family::Family, names::AbstractVector{<:AbstractString})
    call(C.jitkiln_family_expect, family, counted(strings(names))...)
    return [Job(family, name) for name in names]
end

"All that a family has built so far, for the `prebuilt` setting of a `Program`."
Binary(family::Family) = Binary(make(C.jitkiln_binary, C.jitkiln_family_get_binary, family))

save_bundle(path::AbstractString, family::Family) = save_bundle(path, Binary(family))

# Asking C for a member at once would block the thread while it is built.
function member(T, f, family::Family, name)
    finish(Job(family, name))
    return make(T, f, family, something(name, C_NULL))
end

function DeviceModule(family::Family, name::Union{AbstractString,Nothing} = nothing)
    return DeviceModule(member(C.jitkiln_module, C.jitkiln_family_get_module, family, name))
end

function known_kernel(family::Family, name::AbstractString)
    known = @lock family.kernels get(family.kernels[], name, nothing)
    known === nothing || return known
    made = Kernel(member(C.jitkiln_kernel, C.jitkiln_family_get_kernel, family, name))
    return @lock family.kernels get!(family.kernels[], name, made)
end

function Kernel(family::Family, name::AbstractString)
    known = known_kernel(family, name)
    return clone(known, Usage(known.usage.unlaunched))
end

@inline function launched_kernel(family::Family, name)
    kernel = known_kernel(family, name)
    if kernel.usage.unlaunched.usage !== nothing
        @atomic kernel.usage.unlaunched.usage = nothing
        throw_lost(kernel.info.name)
    end
    return kernel
end

function launch(family::Family, name, arguments::Vararg{Any,N}; options...) where {N}
    return launch(launched_kernel(family, name), arguments...; options...)
end

spec_setter(::Family) = C.jitkiln_family_set_specs

function set_specs!(family::Family, values::Pair...; named...)
    (@lock family.kernels isempty(family.kernels[])) && finish(Job(family))
    send_specs(family, Any[values..., named...])
    return family
end

"The size in bytes of a family's `__constant__`, which may take a build to learn."
function constant_size(family::Family, name::AbstractString)
    return Int(ask(Csize_t, C.jitkiln_family_get_constant_size, family, name))
end

"""
    write_constant!(family, name, data; offset = nothing)

Writes a `__constant__` in every instance, present and future. It covers the whole variable, unless
an `offset` in bytes is given, and converts as `write` does.
"""
function write_constant!(family::Family, name::AbstractString, data; offset = nothing)
    symbol = any_symbol(family, name)
    bytes = to_write(symbol, something(offset, 0), data)
    offset = start_of(symbol, offset, sizeof(bytes), typeof(data))
    call(C.jitkiln_family_write_constant, family, name, offset, bytes, sizeof(bytes))
    return family
end

function any_symbol(family::Family, name::AbstractString)
    for kernel in @lock family.kernels collect(values(family.kernels[]))
        try
            return DeviceSymbol(DeviceModule(kernel), name)
        catch error
            error isa JitkilnError && error.status === :not_found || rethrow()
        end
    end
    return DeviceSymbol(DeviceModule(family), name)
end

const CPP_TYPES = Dict{Type,String}(
    Bool => "bool", Int8 => "signed char", UInt8 => "unsigned char", Int16 => "short",
    UInt16 => "unsigned short", Int32 => "int", UInt32 => "unsigned", Int64 => "long",
    UInt64 => "unsigned long", Float16 => "__half", Core.BFloat16 => "__nv_bfloat16",
    Float32 => "float", Float64 => "double",
)

cpp(text::AbstractString) = text
cpp(x::Bool) = string(x)
cpp(x::Integer) = string(BigInt(x))

function cpp(T::Type)
    haskey(CPP_TYPES, T) || throw(ArgumentError("C++ has no name for $T; give one as text"))
    return CPP_TYPES[T]
end

"""
    instance("tile", Float32, 32) == "tile<float, 32>"

The name of a template's instance, from number types, integers, `Bool`s and text.
"""
instance(name::AbstractString, arguments...) = "$name<$(join(map(cpp, arguments), ", "))>"
