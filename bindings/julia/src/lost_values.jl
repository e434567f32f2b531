# Notices values that were set on a temporary kernel handle, and so reached no launch.

# Shared by the handles of one kernel. It refers to the `Usage` of the last that was given values
# before any use.
mutable struct Unlaunched
    @atomic usage::Union{WeakRef,Nothing}
end

# What has been done with one handle.
mutable struct Usage
    const unlaunched::Unlaunched
    @atomic has_values::Bool
    @atomic is_used::Bool
end

Usage(unlaunched = Unlaunched(nothing)) = Usage(unlaunched, false, false)

function note_values(usage::Usage)
    @atomic usage.has_values = true
    usage.is_used || @atomic usage.unlaunched.usage = WeakRef(usage)
    return nothing
end

function note_use(usage::Usage)
    @atomic usage.is_used = true
    last = @atomic usage.unlaunched.usage
    if last !== nothing && last.value === usage
        @atomicreplace usage.unlaunched.usage last => nothing
    end
    return nothing
end

@noinline function throw_lost(name::String)
    throw(ArgumentError(
        "kernel '$name': values were set on a handle that has not been launched, and this " *
        "launch would not see them; launch that handle, or call set_specs! on the module or " *
        "the family"))
end

# Only the collector can tell a temporary handle from one that is kept. It runs once, and only if a
# handle with no values of its own starts while another's wait.
@noinline function note_first_launch(usage::Usage, name::String)
    last = usage.has_values ? nothing : @atomicswap usage.unlaunched.usage = nothing
    if last !== nothing
        GC.gc()
        last.value === nothing && throw_lost(name)
    end
    return note_use(usage)
end
