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

# The grid, the elements and the flag of a jitkiln_launch_config.
extent(blocks, ::Nothing) = (sizes(blocks), 0, UInt32(0))
extent(blocks, elements::Integer) = (sizes(blocks), elements, C.JITKILN_LAUNCH_OVER_ELEMENTS)
extent(blocks, elements::Tuple{Integer}) = extent(blocks, only(elements))
extent(blocks, elements::NTuple{2,Integer}) = extent(blocks, (elements..., 1))

function extent(blocks, elements::NTuple{3,Integer})
    blocks === nothing || throw(ArgumentError("a launch takes `blocks` or `elements`, not both"))
    return (map(UInt32, elements), 0, C.JITKILN_LAUNCH_OVER_3D)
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
stamp_of(x::DeviceView) = stamp_of(x.owner)
stamp_of(x::TensorMap) = stamp_of(x.array)
stamp_of(x::Union{Tuple,NamedTuple}) = mapreduce(stamp_of, max, x; init = UInt64(0))
stamp_of(x) = UInt64(0)

# Calls `use` with the jitkiln_launch_config, while all that it points to is alive.
@inline function with_config(
    use::F, stream, argument_stamps::Ptr = C_NULL; blocks = nothing,
    threads = nothing, elements = nothing, cluster = nothing, shared_bytes = 0,
    cooperative::Bool = false, dependent::Bool = false, priority::Integer = 0,
    attributes = nothing, specs = nothing, needs_shape::Bool = true,
) where {F}
    needs_shape && blocks === elements === nothing &&
        throw(ArgumentError("a launch needs `blocks` or `elements`"))
    bytes, flags = shared(shared_bytes)
    grid, count, over = extent(blocks, elements)
    flags |= cooperative * C.JITKILN_LAUNCH_COOPERATIVE | dependent * C.JITKILN_LAUNCH_DEPENDENT |
        over
    values = specs === nothing ? nothing : Specs(specs)
    return GC.@preserve stream attributes values use(C.jitkiln_launch_config(
        sizeof(C.jitkiln_launch_config), grid, sizes(threads), sizes(cluster), bytes,
        flags, priority, stream_handle(stream), count, extra(attributes)...,
        raw(values)..., stamp_of(stream), argument_stamps,
    ))
end

@noinline function throw_count(info::KernelInfo, count::Int)
    wanted = length(info.params)
    noun = wanted == 1 ? "argument" : "arguments"
    throw(ArgumentError("kernel '$(info.name)' takes $wanted $noun, but was given $count"))
end

# The stream that an argument's own package orders its work on, if it has one.
home_stream(x) = isbits(x) ? nothing : inner_home(x)
home_stream(x::Union{Tuple,NamedTuple}) = first_home(x...)
home_stream(x::DeviceView) = home_stream(x.owner)
home_stream(x::Union{SubArray,Transpose,Adjoint,PermutedDimsArray}) = home_stream(parent(x))
home_stream(::Union{Buffer,Symbol,AbstractString,Number}) = nothing

# Of what a collection or a struct holds.
function inner_home(@nospecialize(x))
    (argument(x) !== x || x isa AbstractArray{<:Number}) && return nothing
    fields = (getfield(x, i) for i in 1:nfields(x) if isdefined(x, i))
    for part in (x isa Union{AbstractArray,AbstractDict} ? values(x) : fields)
        home = home_stream(part)
        home === nothing || return home
    end
    return nothing
end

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

Launches a kernel, and does not wait for it. Arguments are converted to the types of the parameters.

| Option | Meaning |
|:--|:--|
| `blocks`, `threads`, `cluster` | an integer, or a tuple of up to three |
| `elements` | in place of `blocks`: a thread for each, along one to three axes |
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
    described_launch(kernel, stream, arguments; options...) do config, values, types, count
        in_order(stream, ordered ? first_home(arguments...) : nothing) do
            call(C.jitkiln_kernel_launch, kernel, Ref(config), values, types, count)
        end
    end
end

(kernel::Kernel)(arguments::Vararg{Any,N}; options...) where {N} =
    launch(kernel, arguments...; options...)

# Calls `use` with the config, values, types and count that C takes, while all of them are alive.
@inline function described_launch(
    use::F, kernel::Kernel, stream, arguments::NTuple{N,Any}; options...
) where {F,N}
    params = kernel.info.params
    N == length(params) || throw_count(kernel.info, N)
    kernel.usage.is_used || note_first_launch(kernel.usage, kernel.info.name)
    passed, stamps = map(argument, arguments), Ref(map(stamp_of, arguments))
    GC.@preserve arguments stamps with_config(
        stream, pointer_from_objref(stamps); options...
    ) do config
        if all(ntuple(i -> is_plain(passed[i], params[i]), Val(N)))
            with_plain((values, types) -> use(config, values, types, N), passed, params)
        else
            with_described((values, types) -> use(config, values, types, N), kernel, arguments)
        end
    end
end

# Whether an argument can pass as the bits that it has, which takes no memory from the heap.
is_plain(passed, want) = isbits(passed)
is_plain(::Union{Number,NamedTuple,Nothing}, want) = false
is_plain(::MachineNumber, want) = true
is_plain(::DevicePtr, want) = want.kind !== :struct

function is_plain(passed::T, want) where {T<:Tuple}
    has_literal = any(map(part -> part isa Union{Int,Float64,Tuple,NamedTuple}, passed))
    return isbits(passed) && !has_literal && sizeof(T) == want.size
end

# A number is no address, and only its own type can be checked against one that is not known.
converts(x, want) = x isa MachineNumber && want.kind !== :pointer && want.kind !== :unknown

@inline function with_plain(use::F, passed::T, params) where {F,T<:Tuple}
    N, held = Val(fieldcount(T)), Ref(passed)
    GC.@preserve held begin
        bits(i) = pointer_from_objref(held) + fieldoffset(T, i)
        number(x, i) = x isa MachineNumber ? number_value(x, bits(i)) : raw_value(0)
        numbers = Ref(map(number, passed, ntuple(identity, N)))
        GC.@preserve numbers begin
            number_at(i) = pointer_from_objref(numbers) + (i - 1) * sizeof(C.jitkiln_value)
            wanted = ntuple(i -> converts(passed[i], params[i]), N)
            values = Ref(ntuple(i -> wanted[i] ? number_at(i) : bits(i), N))
            word(x, converted) = converted ? UInt32(C.JITKILN_TYPE_VALUE) : type_of(typeof(x))
            types = Ref(map(word, passed, wanted))
            GC.@preserve values types use(pointer_from_objref(values), pointer_from_objref(types))
        end
    end
end

@noinline function with_described(use::F, kernel::Kernel, @nospecialize(arguments::Tuple)) where {F}
    kept, values, types = [], Ptr{Cvoid}[], UInt32[]
    for (index, (given, want)) in enumerate(zip(arguments, kernel.info.params))
        describer, passed = Describer(kept, () -> params(kernel)[index].layout, []), argument(given)
        if is_plain(passed, want) && !converts(passed, want)
            push!(values, keep(describer, [passed]))
            push!(types, type_of(typeof(passed)))
        else
            push!(values, keep(describer, pack(kernel, index, describer, given)))
            push!(types, C.JITKILN_TYPE_BYTES(want.size))
        end
    end
    GC.@preserve kept values types use(Ptr{Cvoid}(pointer(values)), Ptr{Cvoid}(pointer(types)))
end

function pack(kernel::Kernel, index::Int, describer::Describer, @nospecialize(given))
    bytes = zeros(UInt8, kernel.info.params[index].size)
    arguments(value) = (kernel, index - 1, C_NULL, Ref(value), bytes, length(bytes))
    GC.@preserve describer begin
        # A tuple may be the very bits of a struct, however differently the two are nested.
        is_exact = given isa Tuple && isbits(given) && sizeof(given) == length(bytes) &&
            C.JITKILN_OK == C.jitkiln_kernel_pack_argument(
                arguments(host_data(describer, [given]; rank = 0))..., C_NULL)
        is_exact ||
            call(C.jitkiln_kernel_pack_argument, arguments(describe(describer, given, C_NULL))...)
    end
    return bytes
end

"How many clusters of a launch with these options fit on the device at once."
function active_clusters(kernel::Kernel; stream = nothing, options...)
    return with_config(stream; options...) do config
        Int(ask(UInt32, C.jitkiln_kernel_get_active_clusters, kernel, Ref(config)))
    end
end
