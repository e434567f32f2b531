# The whole of a device type.

"""
A device type, with typedefs resolved: `name`, `form` (such as `:struct` or `:mdspan`), `size`,
`alignment`, `scalar`, `element_count`, `element_is_const` and `has_members`; for a span or an
mdspan also `order`, `index_scalar` and `data_offset`. See `layout`, and for its parts `members`,
`element`, `enumerators` and `dimensions`.
"""
struct Layout
    binary::Binary
    pointer::Ptr{C.jitkiln_layout}
    raw::C.jitkiln_layout_info
    name::Union{String,Nothing}
    form::Symbol
    size::Int
    alignment::Union{Int,Nothing}
    scalar::Symbol
    element_count::Int
    element_is_const::Bool
    has_members::Bool
    order::Symbol
    index_scalar::Symbol
    data_offset::Int
end

function Layout(binary::Binary, pointer::Ptr{C.jitkiln_layout})
    return GC.@preserve binary begin
        raw = ask(C.jitkiln_layout_info, C.jitkiln_layout_get_info, pointer)
        Layout(binary, pointer, raw, given(raw.name), to_symbol(FORMS, raw.form), raw.size,
            given(raw.alignment), to_symbol(SCALARS, raw.scalar), raw.element_count,
            raw.element_is_const != 0, raw.has_members != 0, to_symbol(ORDERS, raw.order),
            to_symbol(SCALARS, raw.index_scalar), raw.data_offset)
    end
end

Base.show(io::IO, type::Layout) = print(io, "Layout(", repr(something(type.name, type.form)), ")")

function layout_from(f, binary::Binary, arguments...)
    return Layout(binary, ask(Ptr{C.jitkiln_layout}, f, binary, arguments...))
end

"""
    layout(target, "Field<float>")
    layout(symbol)

The `Layout` of any type that the end of a source could name, or of a `DeviceSymbol`. This, `params`
and `spec_layout` may run the compiler.
"""
function layout(target::Target, type_name::AbstractString)
    return layout_from(C.jitkiln_binary_find_layout, target.binary, target.index, type_name)
end

"The `name` and `layout` of each parameter of a `Kernel`, or of a target's kernel by its name."
params(target::Target, kernel::AbstractString) = params(target.binary, target.index, kernel)

function params(binary::Binary, target::Int, kernel::AbstractString)
    index = ask(Csize_t, C.jitkiln_binary_find_kernel, binary, target, kernel)
    info = ask(C.jitkiln_kernel_info, C.jitkiln_binary_get_kernel_info, binary, target, index)
    return GC.@preserve binary map(indices(info.param_count)) do i
        name = given(ask(Cstring, C.jitkiln_binary_get_param_name, binary, target, index, i))
        (; name, layout = layout_from(C.jitkiln_binary_get_param_layout, binary, target, index, i))
    end
end

"The `Layout` of a target's specialization constant."
function spec_layout(target::Target, name)
    index = findfirst(spec -> spec.name == String(name), target.specs)
    index === nothing && throw(KeyError(name))
    return layout_from(C.jitkiln_binary_get_spec_layout, target.binary, target.index, index - 1)
end

"The `Layout` of the elements of a pointer, array, vector, span or mdspan; else `nothing`."
element((; binary, raw)::Layout) = raw.element == C_NULL ? nothing : Layout(binary, raw.element)

function parts_of(make, T::Type, f, type::Layout, count)
    return GC.@preserve type [make(ask(T, f, type.pointer, i)) for i in indices(count)]
end

"""
The `name`, `layout`, `offset`, `is_base`, `bit_count` and `first_bit` of each member. A base, or an
anonymous struct or union, has the name `nothing`.
"""
function members(type::Layout)
    get, count = C.jitkiln_layout_get_member_info, type.raw.member_count
    return parts_of(C.jitkiln_member_info, get, type, count) do raw
        (; name = given(raw.name), layout = Layout(type.binary, raw.layout),
            offset = Int(raw.offset), is_base = raw.is_base != 0, bit_count = Int(raw.bit_count),
            first_bit = Int(raw.first_bit))
    end
end

"The pairs of names and values of an enum."
function enumerators(type::Layout)
    get, count = C.jitkiln_layout_get_enumerator_info, type.raw.enumerator_count
    return parts_of(C.jitkiln_enumerator_info, get, type, count) do raw
        Symbol(unsafe_string(raw.name)) => type.scalar === :uint64 ? raw.value % UInt64 : raw.value
    end
end

"The fixed `extent` or `nothing`, `extent_offset` and `stride_offset` of each dimension."
function dimensions(type::Layout)
    get, count = C.jitkiln_layout_get_dimension_info, type.raw.dimension_count
    return parts_of(C.jitkiln_dimension_info, get, type, count) do raw
        (; extent = raw.is_fixed != 0 ? Int(raw.fixed_extent) : nothing,
            extent_offset = Int(raw.extent_offset), stride_offset = Int(raw.stride_offset))
    end
end

# With the members of bases and of anonymous structs and unions among them.
function named_members(type::Layout, start::Int = 0)
    found = []
    for member in members(type)
        offset = start + member.offset
        member.name === nothing ? append!(found, named_members(member.layout, offset)) :
            push!(found, (; member..., offset))
    end
    return found
end

# The form of the part at a path of names and indices, or nothing if there is no such part.
function form_at(type::Union{Layout,Nothing}, path::AbstractVector)
    (type === nothing || isempty(path)) && return type === nothing ? nothing : type.form
    type.form === :array && return form_at(element(type), path[2:end])
    all, key = named_members(type), first(path)
    index = key isa Int ? key : something(findfirst(member -> Symbol(member.name) === key, all), 0)
    return index in eachindex(all) ? form_at(all[index].layout, path[2:end]) : nothing
end

function enumerator_or(number, type::Layout)
    known = filter(pair -> last(pair) == number, enumerators(type))
    return isempty(known) ? number : first(first(known))
end

# The value of that type which starts at `offset`.
function unpack(type::Layout, bytes::Vector{UInt8}, offset::Int = 0)
    own(size = type.size) = bytes[(offset + 1):(offset + size)]
    type.form === :pointer && return DevicePtr{Cvoid}(only(numbers_in(own(), :uint64)))
    type.scalar === :none || return enumerator_or(only(numbers_in(own(), type.scalar)), type)
    if type.form in (:array, :vector)
        inner, count = element(type), type.element_count
        inner.form === :number && return numbers_in(own(count * inner.size), inner.scalar)
        return [unpack(inner, bytes, offset + i * inner.size) for i in indices(count)]
    end
    type.form in (:struct, :union) && type.has_members || return own()
    found = map(each -> Symbol(each.name) => unpack_part(each, bytes), named_members(type, offset))
    return allunique(first, found) ? (; found...) : own()
end

function unpack_part((; layout, offset, bit_count, first_bit), bytes::Vector{UInt8})
    bit_count == 0 && return unpack(layout, bytes, offset)
    parts = bytes[(offset + 1):(offset + cld(first_bit + bit_count, 8))]
    bits = mod(evalpoly(big(256), parts) >> first_bit, big(2)^bit_count)
    T = NUMBERS[layout.scalar]
    is_negative = T <: Signed && bits >> (bit_count - 1) == 1
    return enumerator_or(T(is_negative ? bits - big(2)^bit_count : bits), layout)
end
