# What nearly every first launch needs. Nothing runs here, since there may be no library yet.

precompile(default_compiler, ())
precompile(Compiler, ())
precompile(Program, (Compiler,))
precompile(configure!, (Program, Symbol, Any))
precompile(strings, (String,))
precompile(strings, (Vector{String},))
precompile(add_source!, (Program, String))
precompile(build, (Program,))
precompile(build, (String,))
precompile(DeviceModule, (Binary,))
precompile(Kernel, (DeviceModule, String))
precompile(throw_error, (Int32, Ptr{C.jitkiln_error}))

for f in values(LIST_SETTINGS)
    precompile(change!, (typeof(f), Program, String))
end

for T in (Int, Int32, Float32, Float64)
    precompile(pack_argument, (KernelInfo, Int, T))
    precompile(pack_argument, (KernelInfo, Int, DevicePtr{T}))
end
