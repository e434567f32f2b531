# The root object: toolkit, workers, cache and log.

"""
    Compiler(; settings...)
    configure!(compiler; settings...)

A toolkit, a pool of worker processes, a cache and a log. A setting applies to later builds.

| Setting | Meaning |
|:--|:--|
| `toolkit` | the folder of the only toolkit to use; `nothing` searches |
| `workers` | the most to run at once; 0 goes by the cores and the memory |
| `in_process` | runs the compilers in this process, so that a crash of theirs ends it |
| `cache` | `:on`, `:read_only`, `:off` or `:default` |
| `cache_directory` | its folder; `nothing` is the default |
| `cache_limits` | `(memory_bytes, disk_bytes)`, where 0 is the default |
| `log` | what Julia's logger gets: `:error`, `:warning` (at first), `:note`, `:debug`, `nothing` |
"""
struct Compiler <: Object{C.jitkiln_compiler}
    handle::Handle{C.jitkiln_compiler}
end

function Compiler(; log = :warning, settings...)
    try
        dlopen(C.library_path)
    catch cause
        advice = "install jitkiln, or set JITKILN_LIB_DIR to the folder that holds its library"
        error(sprint(showerror, cause), "\n", advice)
    end
    compiler = Compiler(make(C.jitkiln_compiler, C.jitkiln_compiler_create))
    return configure!(compiler; log, settings...)
end

"The compiler of the programs that are given none."
const default_compiler = OncePerProcess{Compiler}(() -> Compiler())

"Changes the settings of a `Compiler`, or adds to those of a `Program`, and returns it."
function configure!(object::Object; @nospecialize(settings...))
    for (name, value) in settings
        configure!(object, name, value)
    end
    return object
end

function configure!(compiler::Compiler, name::Symbol, @nospecialize(value))
    if name === :toolkit
        call(C.jitkiln_compiler_set_toolkit, compiler, something(value, C_NULL))
    elseif name === :workers
        call(C.jitkiln_compiler_set_worker_count, compiler, value)
    elseif name === :in_process
        call(C.jitkiln_compiler_set_in_process, compiler, value::Bool)
    elseif name === :cache
        call(C.jitkiln_compiler_set_cache_mode, compiler, to_value(CACHE_MODES, value))
    elseif name === :cache_directory
        call(C.jitkiln_compiler_set_cache_directory, compiler, something(value, C_NULL))
    elseif name === :cache_limits
        call(C.jitkiln_compiler_set_cache_limits, compiler, value...)
    elseif name === :log
        up_to = to_value(SEVERITIES, something(value, :error))
        callback = value === nothing ? C_NULL : log_callback()
        call(C.jitkiln_compiler_set_log_callback, compiler, up_to, callback, C_NULL)
    else
        throw(ArgumentError("a Compiler has no setting `$name`"))
    end
end

"Finds the toolkit, and describes it. The error lists every place that was tried."
function toolkit_info(compiler::Compiler = default_compiler())
    raw = ask(C.jitkiln_toolkit_info, C.jitkiln_compiler_get_toolkit_info, compiler)
    has_linker = raw.nvjitlink_version > 0
    return GC.@preserve compiler (
        root = unsafe_string(raw.root),
        found_by = unsafe_string(raw.found_by),
        nvrtc_path = unsafe_string(raw.nvrtc_path),
        nvrtc_version = cuda_version(raw.nvrtc_version),
        nvjitlink_path = given(raw.nvjitlink_path),
        nvjitlink_version = has_linker ? cuda_version(raw.nvjitlink_version) : nothing,
        include_paths = map(unsafe_string, copy_array(raw.include_paths, raw.include_path_count)),
        architectures = map(Int, copy_array(raw.architectures, raw.architecture_count)),
    )
end

"What a compiler has done since it was created, counted in compile and link steps."
function counters(compiler::Compiler = default_compiler())
    raw = ask(C.jitkiln_counters, C.jitkiln_compiler_get_counters, compiler)
    return map(Int, (; raw.memory_hits, raw.disk_hits, raw.misses, raw.compiles, raw.links,
        raw.workers_started))
end

"Where the cache is, and how full. This walks its directory."
function cache_info(compiler::Compiler = default_compiler())
    raw = ask(C.jitkiln_cache_info, C.jitkiln_compiler_get_cache_info, compiler)
    directory = GC.@preserve compiler given(raw.directory)
    sizes = (; raw.disk_entries, raw.disk_bytes, raw.disk_limit, raw.memory_entries,
        raw.memory_bytes, raw.memory_limit)
    return (; directory, mode = to_symbol(CACHE_MODES, raw.mode), map(saturate, sizes)...)
end

saturate(size::UInt64) = Int(min(size, typemax(Int)))

"Removes every entry of the cache."
clear_cache!(compiler = default_compiler()) = call(C.jitkiln_compiler_clear_cache, compiler)

"Removes the least recently used entries until the cache is within its limits."
trim_cache!(compiler = default_compiler()) = call(C.jitkiln_compiler_trim_cache, compiler)
