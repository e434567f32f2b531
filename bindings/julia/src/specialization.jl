# The specialization constants of kernel handles and modules.

spec_setter(::Kernel) = C.jitkiln_kernel_set_specs
spec_setter(::DeviceModule) = C.jitkiln_module_set_specs

function find_spec(kernel::Kernel, name::String)
    for spec in kernel.specs
        spec.name == chopprefix(name, "::") && return spec
    end
    send_specs(kernel, Any[name => 0]) # the library's error gives the nearest names
    throw(KeyError(name))
end

# Described values, as the arrays that C takes. They live as long as this is preserved.
struct Specs
    describer::Describer
    names::Vector{Cstring}
    values::Vector{Ptr{Cvoid}}
    types::Vector{UInt32}
end

function Specs(@nospecialize(values))
    specs = Specs(Describer(), [], [], [])
    for (name, value) in listed(values)
        push!(specs.names, keep_text(specs.describer, name))
        push!(specs.values, described(specs.describer, value))
        push!(specs.types, C.JITKILN_TYPE_VALUE)
    end
    return specs
end

raw(specs::Specs) =
    (pointer(specs.names), pointer(specs.values), pointer(specs.types), length(specs.names))
raw(::Nothing) = (Ptr{Cstring}(0), Ptr{Ptr{Cvoid}}(0), Ptr{UInt32}(0), 0)

"""
    set_specs!(kernel; radius = 3)
    set_specs!(code, "ns::radius" => 3)
    set_specs!(family; radius = 3)

Sets specialization constants for the later launches of one kernel handle, or of all handles of a
module or family that have not set them themselves. Values are converted as arguments
are. If one value is wrong, none changes.
"""
function set_specs!(owner::Union{Kernel,DeviceModule}, values::Pair...; named...)
    send_specs(owner, Any[values..., named...])
    owner isa Kernel && note_values(owner.usage)
    return owner
end

function send_specs(owner, values::Vector{Any})
    specs = Specs(values)
    GC.@preserve specs call(spec_setter(owner), owner, raw(specs)...)
end

"""
    spec(kernel, name[, T])

This handle's value of a specialization constant: a number, a vector of numbers, or else bytes. With
`T`, it is read as that type.
"""
function spec(kernel::Kernel, name)
    want = find_spec(kernel, String(name))
    bytes, type = zeros(UInt8, want.size), C.JITKILN_TYPE_BYTES(want.size)
    call(C.jitkiln_kernel_get_spec, kernel, want.name, bytes, type)
    return decode(bytes, want.kind, want.scalar, want.element)
end

function spec(kernel::Kernel, name, ::Type{T}) where {T}
    value = Ref{need_bits(T)}()
    call(C.jitkiln_kernel_get_spec, kernel, String(name), value, type_of(T))
    return value[]
end

"The modes that a module has `supported` now, and the `reason` why others are missing."
function spec_modes(code::DeviceModule)
    bits = Ref{UInt32}()
    reason = GC.@preserve code given(ask(Cstring, C.jitkiln_module_get_spec_modes, code, bits))
    supported = [name for (name, bit) in SPEC_MODES.pairs if isodd(bits[] >> bit)]
    return (; supported, reason)
end

"""
    set_spec_mode!(kernel, mode; names = (), threshold = nothing)

`:folded` and `:adaptive` fold the constants in `names`, or else all. The rest are in symbol mode,
whatever an earlier call chose, and `:symbol` takes no names. `threshold` is how many launches with
the same values start a fold in adaptive mode.
"""
function set_spec_mode!(kernel::Kernel, mode::Symbol; names = (), threshold = nothing)
    launches = threshold === nothing ? nothing : UInt32(positive(threshold))
    value = to_value(SPEC_MODES, mode)
    call(C.jitkiln_kernel_set_spec_mode, kernel, value, counted(strings(names))...)
    launches === nothing || call(C.jitkiln_kernel_set_fold_threshold, kernel, launches)
    return kernel
end

"Makes the variant for the present values, and loads it for `stream`. This blocks the thread."
fold!(kernel::Kernel; stream = nothing) = (call(C.jitkiln_kernel_fold, kernel, On(stream)); kernel)

"Whether the variant for the present values is ready for the context of `stream`."
function isfolded(kernel::Kernel; stream = nothing)
    return ask(Int32, C.jitkiln_kernel_is_folded, kernel, On(stream)) != 0
end
