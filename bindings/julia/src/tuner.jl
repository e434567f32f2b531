# A kernel that finds its best configuration for each problem, and remembers it.

"""
    Tuner(program[, name]; tune, settings...)
    Tuner(binary)

A kernel to call, whose first call for a kind of problem tunes it, which blocks the thread. `tune`
has the values to try for macros, template parameters, specialization constants and options, as in
`(BLOCK = [128, 256], T = [Float32, Float64])`. A call takes what `Jitkiln.launch` takes, less what
is set here. Expressions are text, over the parameters and the kernel's arguments.

| Setting | Meaning |
|:--|:--|
| `where` | an expression that an allowed configuration makes true |
| `blocks`, `threads`, `elements`, `cluster`, `shared_bytes` | expressions, integers, or tuples |
| `problem` | the sizes that tell problems apart, such as `"m, n, k"` |
| `evaluations`, `seconds` | the budget for each problem; by default 128 evaluations |
| `candidate_seconds` | how long a candidate may run |
| `reference` | a function of the arguments that gives the expected arrays, as in `(; y = ...)` |
| `rtol`, `atol`, `check` | how far a float may differ; `check = false` compares nothing |
| `in_place` | times candidates in this context, for arguments that cannot be copied |
| `warm_l2`, `seed` | does not empty the L2 cache before each run; seeds the search |
| `tuning`, `progress` | `false` never tunes; `false` shows nothing on a terminal |

`Kernel(tuner)` is the default configuration, whose specialization values and variables every launch
has. `Binary(tuner)` has the results and the winners' code. A tuner from that needs no toolkit, and
never tunes.
"""
mutable struct Tuner <: Object{C.jitkiln_tuner}
    const handle::Handle{C.jitkiln_tuner}
    const known::GivenValues
    const reference::Any
    @atomic default::Union{Base.RefValue{Kernel},Nothing}
end

parameter_text(x) = cpp(x)

function parameter_text(x::Union{Float32,Float64})
    isfinite(x) || throw(ArgumentError("C++ has no literal for $x; give it as text"))
    return x isa Float32 ? replace(string(x), 'f' => 'e') * "f" : string(x)
end

expression(::Describer, ::Nothing) = Cstring(C_NULL)
expression(describer::Describer, x::Union{AbstractString,Integer}) = keep_text(describer, cpp(x))
expression(describer::Describer, sizes::Tuple) = keep_text(describer, join(map(cpp, sizes), ", "))

limit(value) = value === nothing ? 0 : positive(value)

function Tuner(
    program::Program, name::Union{AbstractString,Nothing} = nothing; tune, where = nothing,
    blocks = nothing, threads = nothing, elements = nothing, cluster = nothing,
    shared_bytes = nothing, problem = nothing, evaluations = nothing, seconds = nothing,
    candidate_seconds = nothing, reference = nothing, rtol = nothing, atol = nothing,
    check::Bool = true, in_place::Bool = false, warm_l2::Bool = false, seed::Integer = 0,
    tuning::Bool = true, progress::Bool = true,
)
    check || reference === nothing ||
        throw(ArgumentError("with `check = false` nothing would be compared with the reference"))
    held, known, parameters = Describer(), GivenValues(), C.jitkiln_tuning_parameter[]
    for (key, given) in listed(tune)
        values = given isa Union{AbstractString,Type} ? (given,) : given
        known[Symbol(key)] = Dict(parameter_text(value) => value for value in values)
        texts = Cstring[keep_text(held, parameter_text(value)) for value in values]
        push!(parameters, C.jitkiln_tuning_parameter(sizeof(C.jitkiln_tuning_parameter),
            keep_text(held, key), keep(held, texts), length(texts)))
    end
    flags = !tuning * C.JITKILN_TUNE_OFF | in_place * C.JITKILN_TUNE_IN_PLACE |
        warm_l2 * C.JITKILN_TUNE_WARM_L2 | !check * C.JITKILN_TUNE_NO_CHECK |
        !(rtol === atol === nothing) * C.JITKILN_TUNE_OWN_TOLERANCE |
        progress * C.JITKILN_TUNE_SHOW_PROGRESS
    expressions = Any[where, blocks, elements, threads, cluster, shared_bytes, problem]
    config = C.jitkiln_tuner_config(
        sizeof(C.jitkiln_tuner_config), keep(held, parameters), length(parameters),
        (expression(held, each) for each in expressions)..., limit(evaluations), limit(seconds),
        limit(candidate_seconds), something(rtol, 0), something(atol, 0), seed, flags, 0,
    )
    handle = GC.@preserve held @lock program.lock make(
        C.jitkiln_tuner, C.jitkiln_tuner_create, program, something(name, C_NULL), Ref(config))
    return Tuner(handle, known, reference, nothing)
end

function Tuner(binary::Binary)
    handle = make(C.jitkiln_tuner, C.jitkiln_tuner_open, binary)
    return Tuner(handle, GivenValues(), nothing, nothing)
end

Base.deepcopy_internal(tuner::Tuner, ::IdDict) = tuner

Binary(tuner::Tuner) = Binary(make(C.jitkiln_binary, C.jitkiln_tuner_make_binary, tuner))
DeviceModule(tuner::Tuner) = DeviceModule(Kernel(tuner))

function Kernel(tuner::Tuner)
    default = @atomic :acquire tuner.default
    default === nothing || return default[]
    # Tasks that race here get the same handle.
    made = Kernel(make(C.jitkiln_kernel, C.jitkiln_tuner_get_kernel, tuner))
    @atomic :release tuner.default = Ref(made)
    return made
end

"The `Report` of the last problem that a tuner has tuned or looked up."
function report(tuner::Tuner)
    return Report(make(C.jitkiln_report, C.jitkiln_tuner_get_report, tuner), tuner.known)
end

"A hash of a tuner's code and space, which may take a build to learn."
function identity_of(tuner::Tuner)
    GC.@preserve tuner unsafe_string(ask(Cstring, C.jitkiln_tuner_get_identity, tuner))
end

"Writes a tuner's results for all problems and GPUs."
export_results(tuner::Tuner, path::AbstractString) =
    call(C.jitkiln_tuner_export_results, tuner, path)

"Adds exported results to a tuner and to the cache. They must be for the same code."
import_results!(tuner::Tuner, path::AbstractString) =
    (call(C.jitkiln_tuner_import_results, tuner, path); tuner)

# An interrupt must not unwind through the library, so it is let in only here.
function cancel_on_interrupt(thrown::Ptr{Cvoid}, ::UInt64, ::UInt64)
    try
        reenable_sigint(GC.safepoint)
        return Int32(0)
    catch error
        push!(unsafe_pointer_to_objref(thrown)::Vector{Any}, error)
        return Int32(1)
    end
end

# The handle of the report, or nothing.
function ask_tuner(tuner::Tuner, packed::Tuple, arrays::Vector{C.jitkiln_array_info}, flags)
    thrown, callback = [], @cfunction(cancel_on_interrupt, Int32, (Ptr{Cvoid}, UInt64, UInt64))
    how = C.jitkiln_tuning_config(sizeof(C.jitkiln_tuning_config), pointer(arrays), length(arrays),
        callback, pointer_from_objref(thrown), flags, 0)
    try
        return GC.@preserve arrays thrown disable_sigint() do
            found = ask(Ptr{C.jitkiln_report}, C.jitkiln_tuner_tune, tuner, packed..., Ref(how))
            found == C_NULL ? nothing : Handle(found)
        end
    finally
        isempty(thrown) || throw(first(thrown))
    end
end

# Gives the handle of the report. `packed` is the config, values, types and count that C takes.
@noinline function tune_packed(
    tuner::Tuner, @nospecialize(arguments::Tuple), stream, packed::Tuple, flags = UInt32(0)
)
    tuner.reference === nothing || (flags |= C.JITKILN_TUNING_HAS_REFERENCE)
    known = ask_tuner(tuner, packed, C.jitkiln_array_info[], flags | C.JITKILN_TUNING_ONLY_KNOWN)
    known === nothing || return known
    arrays = array_infos(arguments)
    buffers = tuner.reference === nothing ? Buffer[] :
        add_expected!(arrays, tuner.reference, Kernel(tuner), arguments, stream)
    try
        return ask_tuner(tuner, packed, arrays, flags)
    finally
        foreach(unsafe_free!, buffers)
    end
end

# Calls `use` with what C takes, while `stream` is in order with the arguments' own.
@inline function in_tuned_call(
    use::F, tuner::Tuner, stream, ordered::Bool, arguments::Tuple; options...
) where {F}
    described_launch(
        Kernel(tuner), stream, arguments; needs_shape = false, options...
    ) do config, values, types, count
        in_order(stream, ordered ? first_home(arguments...) : nothing) do
            use(config, values, types, count)
        end
    end
end

function launch(
    tuner::Tuner, arguments::Vararg{Any,N}; stream = first_home(arguments...),
    ordered::Bool = true, options...
) where {N}
    in_tuned_call(tuner, stream, ordered, arguments; options...) do config, values, types, count
        launched = Ref(Int32(0))
        call(C.jitkiln_tuner_try_launch, tuner, Ref(config), values, types, count, launched)
        if launched[] == 0
            tune_packed(tuner, arguments, stream, (Ref(config), values, types, count))
            call(C.jitkiln_tuner_launch, tuner, Ref(config), values, types, count)
        end
    end
    return nothing
end

(tuner::Tuner)(arguments::Vararg{Any,N}; options...) where {N} =
    launch(tuner, arguments...; options...)

"""
    tune!(tuner, arguments...; again = false, options...)

Does all that such a call would do first, launches nothing, and gives the `Report`. With `again`, it
forgets what is known of this problem.
"""
function tune!(
    tuner::Tuner, arguments...; again::Bool = false, stream = first_home(arguments...),
    ordered::Bool = true, options...
)
    handle, flags = Ref{Handle{C.jitkiln_report}}(), again * C.JITKILN_TUNING_AGAIN
    in_tuned_call(tuner, stream, ordered, arguments; options...) do config, rest...
        handle[] = tune_packed(tuner, arguments, stream, (Ref(config), rest...), flags)
    end
    return Report(handle[], tuner.known)
end

# Calls `use` with the winner, and with what C takes for a launch of that.
function with_winner(use, tuner::Tuner, stream, ordered::Bool, arguments::Tuple; options...)
    in_tuned_call(tuner, stream, ordered, arguments; options...) do config, rest...
        tune_packed(tuner, arguments, stream, (Ref(config), rest...))
        winner, chosen = Ref{Ptr{C.jitkiln_kernel}}(), Ref(config)
        call(C.jitkiln_tuner_choose, tuner, Ref(config), rest..., winner, chosen)
        use(Handle(winner[]), chosen, rest...)
    end
end
