# A kernel, its attributes and its occupancy.

"""
    Kernel(code, name)
    Kernel(family, name)

An entry point, with values for its specialization constants. Calling it is `Jitkiln.launch`, and
`info` is its `KernelInfo`. A `copy` has its own values and mode, and shares the attributes.
"""
struct Kernel <: Object{C.jitkiln_kernel}
    handle::Handle{C.jitkiln_kernel}
    info::KernelInfo
    specs::Vector{SpecInfo}
    usage::Usage
end

function Kernel(handle::Handle{C.jitkiln_kernel})
    raw = ask(C.jitkiln_kernel_info, C.jitkiln_kernel_get_info, handle)
    info = GC.@preserve handle KernelInfo(raw, C.jitkiln_kernel_get_param_info, handle)
    return Kernel(handle, info, specs_of(binary_and_index(module_of(handle))...), Usage())
end

function Kernel(code::DeviceModule, name::AbstractString)
    handle = make(C.jitkiln_kernel, C.jitkiln_module_get_kernel, code, name)
    (; info, specs) = Kernel(handle)
    unlaunched = @lock code.unlaunched get!(code.unlaunched[], info.name, Unlaunched(nothing))
    return Kernel(handle, info, specs, Usage(unlaunched))
end

module_of(kernel) = DeviceModule(make(C.jitkiln_module, C.jitkiln_kernel_get_module, kernel))
DeviceModule(kernel::Kernel) = module_of(kernel.handle)

params(kernel::Kernel) = params(binary_and_index(DeviceModule(kernel))..., kernel.info.lowered_name)

function clone(kernel::Kernel, usage::Usage)
    handle = make(C.jitkiln_kernel, C.jitkiln_kernel_clone, kernel)
    return Kernel(handle, kernel.info, kernel.specs, usage)
end

Base.copy(kernel::Kernel) = (note_use(kernel.usage); clone(kernel, Usage()))

Base.deepcopy_internal(kernel::Kernel, seen::IdDict) = get!(() -> copy(kernel), seen, kernel)

function Base.show(io::IO, (; info)::Kernel)
    types = (something(param.type_name, "$(param.size) bytes") for param in info.params)
    print(io, "Kernel(", info.name, "(", join(types, ", "), "))")
end

"The `CUfunction` for the context of `stream`, which lives as long as the kernel's module."
function cufunction(kernel::Kernel; stream = nothing)
    note_use(kernel.usage)
    return ask(Ptr{Cvoid}, C.jitkiln_kernel_get_handles, kernel, On(stream), C_NULL)
end

"The `CUkernel` for the context of `stream`, which lives as long as the kernel's module."
function cukernel(kernel::Kernel; stream = nothing)
    note_use(kernel.usage)
    handle = Ref(C_NULL)
    call(C.jitkiln_kernel_get_handles, kernel, On(stream), handle, C_NULL)
    return handle[]
end

struct Attributes <: AbstractDict{Symbol,Int}
    kernel::Kernel
    device::Int32
end

"""
    attributes(kernel; device = nothing)

A live dictionary of the `CUfunction_attribute`s that the driver has, such as `:num_regs`. What is
set in it holds for all handles of that kernel on that device. A newer attribute goes by its number.
"""
attributes(kernel::Kernel; device = nothing) = Attributes(kernel, ordinal(device))

attribute_value(key::Integer) = key
attribute_value(key) = to_value(ATTRIBUTES, key)

function Base.getindex((; kernel, device)::Attributes, key)
    return Int(ask(Int32, C.jitkiln_kernel_get_attribute, kernel, device, attribute_value(key)))
end

function Base.setindex!(all::Attributes, value, key)
    call(C.jitkiln_kernel_set_attribute, all.kernel, all.device, attribute_value(key), value)
    return all
end

function Base.collect((; kernel, device)::Attributes)
    count = length(ATTRIBUTES.pairs)
    values, available = zeros(Int32, count), zeros(Int32, count)
    call(C.jitkiln_kernel_get_attributes, kernel, device, values, available, count)
    return [name => Int(values[i + 1]) for (name, i) in ATTRIBUTES.pairs if available[i + 1] != 0]
end

Base.get(all::Attributes, key, default) = get(Dict(collect(all)), key, default)
Base.length(all::Attributes) = length(collect(all))

function Base.iterate(all::Attributes, left = collect(all))
    return isempty(left) ? nothing : (first(left), left[2:end])
end

"Splits on-chip memory for a kernel: `:none`, `:shared`, `:l1` or `:equal`."
function set_cache_preference!(kernel::Kernel, preference::Symbol; device = nothing)
    value = to_value(PREFERENCES, preference)
    call(C.jitkiln_kernel_set_cache_preference, kernel, ordinal(device), value)
    return kernel
end

"""
    max_shared_bytes(kernel; threads = 0, blocks = 0, device = nothing)

The most dynamic shared memory that a block can have. With `blocks`, the most that still fits that
many blocks of `threads` threads on a multiprocessor.
"""
function max_shared_bytes(kernel::Kernel; threads = 0, blocks = 0, device = nothing)
    f = C.jitkiln_kernel_get_max_shared_bytes
    return Int(ask(UInt32, f, kernel, ordinal(device), threads, blocks))
end

"How many blocks of `threads` threads fit on one multiprocessor at once."
function active_blocks(kernel::Kernel, threads::Integer; shared_bytes = 0, device = nothing)
    f = C.jitkiln_kernel_get_active_blocks
    return Int(ask(UInt32, f, kernel, ordinal(device), threads, shared_bytes))
end

# The caller's function may yield or throw, which must not happen inside the library. So the
# callback only notes the block sizes that it has no answer for, and the question is put again.
const Needs = Dict{UInt32,Union{UInt32,Nothing}}

function look_up_need(needs::Ptr{Cvoid}, threads::UInt32)
    return something(get!(unsafe_pointer_to_objref(needs)::Needs, threads, nothing), UInt32(0))
end

"""
    best_block_size(kernel; shared_bytes = 0, device = nothing)

The `threads` of a block with the best occupancy, and the fewest `blocks` that fill the device with
them. `shared_bytes` is a number, or a function of the threads.
"""
function best_block_size(kernel::Kernel; shared_bytes = 0, device = nothing)
    needs, threads = Needs(), Ref{UInt32}()
    fixed, callback = shared_bytes isa Integer ? (shared_bytes, C_NULL) :
        (0, @cfunction(look_up_need, UInt32, (Ptr{Cvoid}, UInt32)))
    while true
        blocks = GC.@preserve needs ask(UInt32, C.jitkiln_kernel_get_best_block_size, kernel,
            ordinal(device), fixed, callback, pointer_from_objref(needs), threads)
        open = findall(isnothing, needs)
        isempty(open) && return (threads = Int(threads[]), blocks = Int(blocks))
        for size in open
            needs[size] = UInt32(shared_bytes(Int(size)))
        end
    end
end
