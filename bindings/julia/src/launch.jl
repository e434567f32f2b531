# Launches.

sizes(::Nothing) = (UInt32(0), UInt32(0), UInt32(0))
sizes(x::Integer) = sizes((x, 1, 1))
sizes(size::Tuple{Integer}) = sizes((size..., 1, 1))
sizes(size::NTuple{2,Integer}) = sizes((size..., 1))

function sizes(size::NTuple{3,Integer})
    # C reads a 0 as 1 or as "not given", and would run a grid that was meant to be empty.
    all(n -> 1 <= n <= typemax(UInt32), size) ||
        throw(ArgumentError(LazyString("a grid, block or cluster cannot have the size ", size)))
    return map(UInt32, size)
end

shared(bytes::Integer) = (UInt32(bytes), UInt32(0))

function shared(how::Symbol)
    how === :all && return (UInt32(0), C.JITKILN_LAUNCH_ALL_SHARED)
    how === :program && return (UInt32(0), C.JITKILN_LAUNCH_PROGRAM_SHARED)
    throw(ArgumentError("shared_bytes is a number, :all or :program, and not $(repr(how))"))
end

const LAUNCH_ATTRIBUTE_SIZE = 72

extra(::Nothing) = (C_NULL, 0)

function extra(attributes::Vector{T}) where {T}
    sizeof(need_bits(T)) == LAUNCH_ATTRIBUTE_SIZE || throw(ArgumentError(
        "a CUlaunchAttribute has $LAUNCH_ATTRIBUTE_SIZE bytes, but a $T has $(sizeof(T))"))
    return (Ptr{Cvoid}(pointer(attributes)), length(attributes))
end

stamp_of(x::Union{Buffer,Stream}) = x.stamp
stamp_of(x) = UInt64(0)

# Calls `use` with the jitkiln_launch_config, while all that it points to is alive.
@inline function with_config(
    use::F, kernel::Kernel, stream, argument_stamps::Ptr = C_NULL; blocks = nothing,
    threads = nothing, elements = nothing, cluster = nothing, shared_bytes = 0,
    cooperative::Bool = false, dependent::Bool = false, priority::Integer = 0,
    attributes = nothing, specs = nothing,
) where {F}
    blocks === elements === nothing && throw(ArgumentError("a launch needs `blocks` or `elements`"))
    bytes, flags = shared(shared_bytes)
    flags |= cooperative * C.JITKILN_LAUNCH_COOPERATIVE | dependent * C.JITKILN_LAUNCH_DEPENDENT |
        (elements !== nothing) * C.JITKILN_LAUNCH_OVER_ELEMENTS
    values = specs === nothing ? nothing : Specs(kernel, specs)
    return GC.@preserve stream attributes values use(C.jitkiln_launch_config(
        sizeof(C.jitkiln_launch_config), sizes(blocks), sizes(threads), sizes(cluster), bytes,
        flags, priority, stream_handle(stream), something(elements, 0), extra(attributes)...,
        raw(values)..., stamp_of(stream), argument_stamps,
    ))
end

@noinline function pack_argument(info::KernelInfo, index::Int, value)
    want = info.params[index]
    try
        return pack(value, want)
    catch error
        throw(explain(error, "kernel '$(info.name)': argument $index", value, want))
    end
end

@noinline function throw_count(info::KernelInfo, count::Int)
    wanted = length(info.params)
    noun = wanted == 1 ? "argument" : "arguments"
    throw(ArgumentError("kernel '$(info.name)' takes $wanted $noun, but was given $count"))
end

# The stream that an argument's own package orders its work on, if it has one.
home_stream(x) = nothing

@inline first_home() = nothing

@inline function first_home(x, rest...)
    home = home_stream(x)
    return home === nothing ? first_home(rest...) : home
end

# The launch waits for `home`, which then waits for the launch. The second half keeps the arrays'
# owner from reading them too soon, and from reusing their memory.
@inline function in_order(work::F, stream, home) where {F}
    (home === nothing || stream_handle(home) == stream_handle(stream)) && return work()
    wait_for(stream, home)
    work()
    return wait_for(home, stream)
end

"""
    launch(kernel, arguments...; blocks, threads, options...)
    launch(family, name, arguments...; elements, options...)
    kernel(arguments...; options...)

Launches a kernel, and does not wait for it. Numbers are converted to the types of the parameters.

| Option | Meaning |
|:--|:--|
| `blocks`, `threads`, `cluster` | an integer, or a tuple of up to three |
| `elements` | in place of `blocks`: a thread for each; `threads`, along x, defaults to the best |
| `shared_bytes` | dynamic shared memory: a number, `:all` or `:program` |
| `stream` | by default the legacy one, or CUDA.jl's for the task if an argument is of CUDA.jl |
| `ordered` | `false` leaves it to the caller to order another `stream` with CUDA.jl's |
| `specs` | specialization values for this launch alone, as a named tuple or pairs |
| `cooperative`, `dependent`, `priority` | as in CUDA |
| `attributes` | a vector of `CUlaunchAttribute`s |
"""
function launch(
    kernel::Kernel, arguments::Vararg{Any,N}; stream = first_home(arguments...),
    ordered::Bool = true, options...
) where {N}
    N == length(kernel.info.params) || throw_count(kernel.info, N)
    packed = ntuple(i -> pack_argument(kernel.info, i, argument(arguments[i])), Val(N))
    note_use(kernel)
    stamps = Ref(map(stamp_of, arguments))
    first_stamp = pointer_from_objref(stamps)
    GC.@preserve arguments stamps with_config(kernel, stream, first_stamp; options...) do config
        in_order(stream, ordered ? first_home(arguments...) : nothing) do
            submit(kernel, config, map(first, packed), map(last, packed))
        end
    end
end

(kernel::Kernel)(arguments::Vararg{Any,N}; options...) where {N} =
    launch(kernel, arguments...; options...)

function submit(kernel::Kernel, config, values::T, types::NTuple{N,UInt32}) where {T<:Tuple,N}
    held, held_types = Ref(values), Ref(types)
    GC.@preserve held begin
        start = pointer_from_objref(held)
        addresses = Ref(ntuple(i -> start + fieldoffset(T, i), Val(N)))
        GC.@preserve addresses held_types call(C.jitkiln_kernel_launch, kernel, Ref(config),
            pointer_from_objref(addresses), pointer_from_objref(held_types), N)
    end
end

"How many clusters of a launch with these options fit on the device at once."
function active_clusters(kernel::Kernel; stream = nothing, options...)
    return with_config(kernel, stream; options...) do config
        Int(ask(UInt32, C.jitkiln_kernel_get_active_clusters, kernel, Ref(config)))
    end
end
