"""
Compiles CUDA C++ at run time, links it, and launches it.

    Program --build--> Binary --> DeviceModule --+-- Kernel --> launch
                                                 +-- DeviceSymbol

Everything before `DeviceModule` works with no GPU, provided that the program names its targets.
Any task can use any object, and the garbage collector releases them.
"""
module Jitkiln

using FileWatching: poll_fd
using Libdl: dlopen
using LinearAlgebra: Adjoint, Transpose

export Binary, Buffer, Compiler, DeviceModule, DevicePtr, DeviceSymbol, DeviceView, Family,
    JitkilnError, Job, Kernel, Program, Stream
export add_input!, add_input_file!, add_source!, add_source_file!, build, cancel!, configure!,
    declare_spec!, set_spec_mode!, set_specs!, write_constant!
export Batch, add!, add_copy!, add_fill!, add_read!, add_write!, submit!
export Tuner

# Not exported, since CUDA.jl and users' variables have many of these names.
public C, Diagnostic, KernelInfo, Layout, ParamInfo, SpecInfo, Target, TensorMap
public Event, independent, isdone, pinned, record!, seconds_since
public Candidate, Report, export_results, identity_of, import_results!, report, time_launch, tune!
public dimensions, element, enumerators, files, layout, members, params, spec_layout, start_all
public Search, ask!, best, tell!
public active_blocks, active_clusters, argument, attributes, best_block_size, bundle, cache_info,
    clear_cache!, constant_size, counters, cufunction, cukernel, culibrary, default_compiler,
    device, device_count, device_info, driver_version, fold!, images, instance, isfolded,
    kernel_info, launch, max_shared_bytes, occupancy, save_bundle, set_cache_preference!,
    set_device!, spec, spec_modes, stream_handle, symbol_info, synchronize, target, targets,
    toolkit_info, trim, trim_cache!, unsafe_free!, version, wait_for

include("capi.jl")
include("constants.jl")
include("log.jl")
include("errors.jl")
include("handles.jl")
include("devices.jl")
include("buffers.jl")
include("reflection.jl")
include("elements.jl")
include("views.jl")
include("values.jl")
include("compiler.jl")
include("binary.jl")
include("layouts.jl")
include("program.jl")
include("job.jl")
include("lost_values.jl")
include("modules.jl")
include("kernel.jl")
include("specialization.jl")
include("launch.jl")
include("family.jl")
include("extents.jl")
include("report.jl")
include("tuner.jl")
include("timing.jl")
include("events.jl")
include("batch.jl")
include("search.jl")
include("precompile.jl")

end
