# Loaded code, and its variables.

"""
    DeviceModule(binary)
    DeviceModule(kernel)
    DeviceModule(family, name = nothing)

A loaded binary. Its kernels share its symbols, of which each context has its own.
"""
struct DeviceModule <: Object{C.jitkiln_module}
    handle::Handle{C.jitkiln_module}
    unlaunched::Base.Lockable{Dict{String,Unlaunched},ReentrantLock} # by kernel
end

function DeviceModule(handle::Handle{C.jitkiln_module})
    return DeviceModule(handle, Base.Lockable(Dict{String,Unlaunched}()))
end

DeviceModule(binary::Binary) = DeviceModule(make(C.jitkiln_module, C.jitkiln_module_load, binary))

function binary_and_index(code::DeviceModule)
    binary = Ref{Ptr{C.jitkiln_binary}}(C_NULL)
    index = ask(Csize_t, C.jitkiln_module_get_binary, code, binary)
    return Binary(Handle(binary[])), Int(index)
end

target(code::DeviceModule) = Target(binary_and_index(code)...)

"The `CUlibrary` of a module for the current device. This counts as taking its symbols' `pointer`s."
culibrary(code::DeviceModule) = ask(Ptr{Cvoid}, C.jitkiln_module_get_culibrary, code)

"Unloads the code of all collected modules now, which waits for running kernels."
trim() = call(C.jitkiln_trim)

"""
    DeviceSymbol(code, name)

A `__constant__`, `__device__` or `__managed__` variable, with its `name`, `size` and `space`.

    write(symbol, data; offset, stream, everywhere)
    write(symbol, "grid.dx" => value)
    read(symbol; stream)
    read(symbol, T; offset, stream)
    read!(symbol, array; offset, stream)

These cover the whole variable, unless an `offset` in bytes or a member is given, and are complete
when they return. `write` converts as a launch does, but an `Array` must have the variable's types
already, unless it holds `Int`s or `Float64`s. So must `T` and `array`. With neither, `read` gives a
number, an enumerator's name, a vector or a named tuple. A `stream` gives the order and context.
`everywhere = true` writes a `__constant__` in every context, now or later. `unsafe_write` and
`unsafe_read` take a pointer, a size, `offset` and `stream`, check no type, and do not wait.

`pointer(symbol; stream)` is its address. From then on the module folds nothing.
"""
struct DeviceSymbol <: Object{C.jitkiln_symbol}
    handle::Handle{C.jitkiln_symbol}
    name::String
    size::Int
    space::Symbol
    code::DeviceModule
    lowered_name::String
end

function DeviceSymbol(code::DeviceModule, name::AbstractString)
    handle = make(C.jitkiln_symbol, C.jitkiln_module_get_symbol, code, name)
    raw = ask(C.jitkiln_symbol_info, C.jitkiln_symbol_get_info, handle)
    info = GC.@preserve handle copy_symbol_info(raw)
    return DeviceSymbol(handle, info.name, info.size, info.space, code, info.lowered_name)
end

function layout(symbol::DeviceSymbol)
    binary, target = binary_and_index(symbol.code)
    index = ask(Csize_t, C.jitkiln_binary_find_symbol, binary, target, symbol.lowered_name)
    return layout_from(C.jitkiln_binary_get_symbol_layout, binary, target, index)
end

Base.show(io::IO, symbol::DeviceSymbol) = print(io, "DeviceSymbol(", repr(symbol.name), ")")

function Base.pointer(symbol::DeviceSymbol; stream = nothing)
    return DevicePtr{Cvoid}(ask(UInt64, C.jitkiln_symbol_get_address, symbol, On(stream)))
end

function start_of(symbol, offset, size::Int, what::Type)
    offset === nothing && size != symbol.size && throw(ArgumentError(
        "symbol '$(symbol.name)' has $(symbol.size) bytes, but the $what has $size; " *
        "give an offset to copy a part"))
    return something(offset, 0)
end

function Base.unsafe_write(
    symbol::DeviceSymbol, from::Ptr, size::Integer; offset = 0, stream = nothing
)
    stream === nothing && return call(C.jitkiln_symbol_write, symbol, offset, from, size)
    return call(C.jitkiln_symbol_write_async, symbol, offset, from, size, On(stream))
end

function Base.unsafe_read(
    symbol::DeviceSymbol, to::Ptr, size::Integer; offset = 0, stream = nothing
)
    stream === nothing && return call(C.jitkiln_symbol_read, symbol, offset, to, size)
    return call(C.jitkiln_symbol_read_async, symbol, offset, to, size, On(stream))
end

function copy_and_wait(copy, symbol::DeviceSymbol, array::Array, offset, stream)
    GC.@preserve array begin
        copy(symbol, Ptr{Cvoid}(pointer(array)), sizeof(array); offset, stream)
        stream === nothing || synchronize(stream)
    end
    return array
end

# The size of what `value` becomes at `offset`, which goes to `room` if it is converted and fits.
function symbol_pack(symbol::DeviceSymbol, offset, describer, value, room = UInt8[])
    return GC.@preserve describer Int(ask(Csize_t, C.jitkiln_symbol_pack, symbol, offset,
        Ref(value), room, length(room), Ref(C_NULL)))
end

function check_type(symbol::DeviceSymbol, offset, array::Array)
    describer = Describer()
    symbol_pack(symbol, offset, describer, host_data(describer, array))
    return array
end

# An array that holds the bytes to write.
function to_write(symbol::DeviceSymbol, offset, @nospecialize(data))
    passed = argument(data)
    if isbitstype(eltype(passed)) && passed isa AbstractArray ||
        isbits(passed) && !(passed isa Union{Number,NamedTuple,Nothing})
        exact = passed isa AbstractArray ? convert(Array, passed) : [passed]
        try
            return check_type(symbol, offset, exact)
        catch error
            is_literal = passed isa Tuple || eltype(exact) <: Union{Int,Float64}
            is_literal && error isa Union{JitkilnError,ArgumentError} || rethrow()
        end
    end
    describer = Describer()
    value = describe(describer, data, C_NULL)
    bytes = zeros(UInt8, symbol_pack(symbol, offset, describer, value))
    # Data that is right as it is does not go to the room.
    value.kind == C.JITKILN_VALUE_DATA && sizeof(passed) == length(bytes) &&
        (bytes = collect(reinterpret(UInt8, [passed])))
    symbol_pack(symbol, offset, describer, value, bytes)
    return bytes
end

function Base.write(symbol::DeviceSymbol, (path, data)::Pair{<:AbstractString})
    describer = Describer()
    value = describe(describer, data, C_NULL)
    return GC.@preserve describer call(C.jitkiln_symbol_write_value, symbol, path, Ref(value))
end

function Base.write(
    symbol::DeviceSymbol, data; offset = nothing, stream = nothing, everywhere = false
)
    bytes = to_write(symbol, something(offset, 0), data)
    offset = start_of(symbol, offset, sizeof(bytes), typeof(data))
    if everywhere
        stream === nothing || throw(ArgumentError("a write everywhere takes no stream"))
        call(C.jitkiln_symbol_write_everywhere, symbol, offset, bytes, sizeof(bytes))
    else
        copy_and_wait(unsafe_write, symbol, bytes, offset, stream)
    end
    return sizeof(bytes)
end

function Base.read!(
    symbol::DeviceSymbol, to::Array{T}; offset = nothing, stream = nothing
) where {T}
    need_bits(T)
    offset = start_of(symbol, offset, sizeof(to), typeof(to))
    return copy_and_wait(unsafe_read, symbol, check_type(symbol, offset, to), offset, stream)
end

function Base.read(symbol::DeviceSymbol; stream = nothing)
    return unpack(layout(symbol), read!(symbol, zeros(UInt8, symbol.size); stream))
end

function Base.read(symbol::DeviceSymbol, ::Type{T}; offset = nothing, stream = nothing) where {T}
    offset = start_of(symbol, offset, sizeof(need_bits(T)), T)
    return only(read!(symbol, Vector{T}(undef, 1); offset, stream))
end
