# Launches, attributes, specialization, families, and CUDA.jl's types.

using CUDA

const SCALE = "__global__ void scale(float* x, float by, int n) { x[n] *= by; }"
const ONE = (blocks = 1, threads = 1)

@enum Mode::Int8 slow fast

struct Tensor
    storage::Buffer{Float32}
end

Jitkiln.argument(tensor::Tensor) = pointer(tensor.storage, 3)

case("arguments are converted to the parameters' types") do
    kernel = Kernel(load("""
        #include <cuda_bf16.h>
        struct Window { int low; float high; };
        enum class Mode : short { slow, fast };
        __global__ void k(float*, bool, size_t, __half, __nv_bfloat16, double, Window, int3, Mode,
                          const char*, float*) {}"""), "k")
    x, triple = Buffer{Float32}(undef, 4), Int32.((7, 8, 9))
    kernel(x, 1, 5, 1, -3, 1 // 4, Window(1, 2), triple, fast, C_NULL, Tensor(x); ONE...)
    first = UInt(pointer(x))
    expected = Any[first, true, UInt64(5), 0x3c00, 0xc040, 0.25, Window(1, 2), triple, Int16(1),
        UInt(0), first + 8]
    for (index, value) in enumerate(expected)
        @test seen_argument(typeof(value), index) === value
    end
    @test kernel.info.params[7].kind === :struct
    @test startswith(repr(kernel), "Kernel(k(float*, bool, ")
end

case("a bfloat16 is rounded to the nearest, once") do
    bits(x) = reinterpret(UInt16, only(Array(Buffer{Core.BFloat16}([x]))))
    half = 2.0^-8 # of the step after 1
    @test map(bits, [1 + half, 1 + 3half, 1 + half + 1e-12, 1 + 3half - 1e-12, -Inf, NaN, 1e38]) ==
        [0x3f80, 0x3f82, 0x3f81, 0x3f81, 0xff80, 0x7fff, 0x7e96]
end

case("a finite number does not become infinite") do
    kernel = Kernel(load("""
        #include <cuda_bf16.h>
        using Two = float[2];
        JITKILN_SPEC(float, gain, 1); JITKILN_SPEC(Two, gains, {});
        __global__ void k(float, __half, __nv_bfloat16, double, float* x) {
            *x = gain * gains[1];
        }"""), "k")
    run(numbers...; options...) = kernel(numbers..., C_NULL; ONE..., options...)
    @fails ArgumentError "argument 1 is the float 1e+300" run(1e300, 0, 0, 0)
    @fails ArgumentError "argument 2 is the integer 65520" run(0, 65520, 0, 0)
    @fails ArgumentError "argument 3 is the float -3.4e+38" run(0, 0, -3.4e38, 0)
    @fails ArgumentError "argument 4" run(0, 0, 0, big(10)^400)
    @fails ArgumentError "'gain' is the float 1e+300" run(0, 0, 0, 0; specs = (gain = 1e300,))
    @fails ArgumentError "gains" set_specs!(kernel; gains = [1, 1e300])
    @fails ArgumentError "does not fit" Buffer{ComplexF32}([complex(Inf, 1e300)])
    @fails ArgumentError "does not fit" Buffer{Float32}([1e300])
    run(Inf, 65519, -Inf, 1e300)
    @test seen_argument(Float32, 1) === Inf32 && seen_argument(Float16, 2) === floatmax(Float16)
end

case("wrong arguments launch nothing") do
    kernel, x = Kernel(load(SCALE), "scale"), Buffer{Float32}(undef, 1)
    run(arguments...) = kernel(arguments...; ONE...)
    before = last_launch()
    @fails ArgumentError "kernel 'scale' takes 3 arguments, but was given 1" run(x)
    @fails ArgumentError "argument 3 is the integer 2147483648" run(x, 2, 2^31)
    @fails ArgumentError "argument 3 is the float 0.5" run(x, 2, 0.5)
    @fails :invalid_argument "argument 1 is a pointer to float64" run(Buffer([1.0]), 2, 0)
    @fails ArgumentError "copy it to the GPU first" run([1f0], 2, 0)
    @fails :invalid_argument "argument 3 is a 4-byte struct" run(x, 2, 'a')
    @fails :invalid_argument "argument 1 is an 8-byte integer" run(0, 2, 0)
    @test last_launch() == before
end

case("the shape of a launch arrives") do
    kernel, stream = Kernel(load(EMPTY), "k"), Stream()
    run(; options...) = (kernel(; options...); seen())
    wide = run(; blocks = (4, 6), threads = (8, 4, 2), cluster = (2, 3), stream, shared_bytes = 5)
    @test (wide.grid, wide.block, wide.cluster) == ((4, 6, 1), (8, 4, 2), (2, 3, 1))
    @test wide.stream == Jitkiln.stream_handle(stream) && wide.shared_bytes == 5
    # A CUlaunchAttribute is an id, padding and 64 bytes of value. 10 is MEM_SYNC_DOMAIN.
    odd = run(; elements = 1000, threads = 128, cooperative = true, dependent = true, priority = -1,
        shared_bytes = :all, attributes = [(10, 1, 0, 0, 0, 0, 0, 0, 0)])
    @test odd.grid == (8, 1, 1) && odd.shared_bytes == 232_448 && seen_attribute(10)[1] == 1
    @test (odd.cooperative, odd.dependent, odd.priority) == (1, 1, -1)

    before = last_launch()
    kernel(; elements = 0)
    @fails ArgumentError "size (4, 0, 1)" kernel(; blocks = (4, 0), threads = 1)
    @fails ArgumentError "`blocks` or `elements`" kernel()
    @fails :invalid_argument "MAX_SHARED_BYTES" kernel(; elements = 1, shared_bytes = :program)
    @test last_launch() == before
end

case("attributes and occupancy are per device") do
    kernel = Kernel(load(SCALE), "scale")
    first, second = Jitkiln.attributes(kernel), Jitkiln.attributes(copy(kernel); device = 1)
    carveout = :preferred_shared_memory_carveout
    second[carveout] = 50
    @test first[carveout] == -1 && Jitkiln.attributes(kernel; device = 1)[carveout] == 50
    @test length(first) == 16 && Dict(first)[:num_regs] == kernel.info.registers
    @test haskey(first, :binary_version) && !haskey(first, :colour)
    @fails :unsupported "999" first[999]
    calls = standin_count("cuKernelSetCacheConfig")
    Jitkiln.set_cache_preference!(kernel, :l1)
    @test standin_count("cuKernelSetCacheConfig") > calls

    @test Jitkiln.max_shared_bytes(kernel) == 232_448
    @test Jitkiln.max_shared_bytes(kernel; threads = 128, blocks = 2, device = 1) == 32_768
    @test Jitkiln.active_blocks(kernel, 256; shared_bytes = 30_000, device = 1) == 2
    @test Jitkiln.active_clusters(kernel; blocks = 4, threads = 1024, cluster = 4) == 2 * 132 ÷ 4
    need(threads) = (yield(); threads == 64 ? 0 : 2^17)
    best = Jitkiln.best_block_size(kernel; shared_bytes = need, device = 1)
    @test best == (threads = 64, blocks = 16 * 40)
    @test Jitkiln.best_block_size(kernel).threads == 1024

    kernel(C_NULL, 2, 0; ONE...)
    @test Jitkiln.culibrary(DeviceModule(kernel)) == seen().library
    @test allunique([C_NULL, Jitkiln.cukernel(kernel), Jitkiln.cufunction(kernel)])
end

const SPECIALIZED = """
    using Two = float[2];
    JITKILN_SPEC(int, radius, 3); JITKILN_SPEC(Two, gains, {});
    __global__ void k(float* x, int) { *x = radius * gains[1]; }"""

case("each handle and launch has its own values, whatever thread its task is on") do
    # A declared constant is one that the stand-in can find by name.
    text = replace(SPECIALIZED, "JITKILN_SPEC(int, radius, 3)" => "__constant__ int radius")
    binary = build(declare_spec!(program(text), :radius, "radius", Int32))
    kernel = Kernel(DeviceModule(binary), "k")
    set_specs!(kernel, "gains" => [1, 0.5]; radius = 5)
    @fails ArgumentError "'radius' is the float" set_specs!(kernel; gains = (0, 0), radius = 0.5)
    @fails :invalid_argument "3 numbers" set_specs!(kernel; radius = 6, gains = 1:3)
    @fails :not_found "radius" set_specs!(kernel; radios = 6)
    @test Jitkiln.spec(kernel, :radius) === Int32(5) && Jitkiln.spec(kernel, :gains) == [1, 0.5]
    @test Jitkiln.spec(kernel, :gains, NTuple{2,Float32}) === (1f0, 0.5f0)
    @fails :invalid_argument "an array of 2 int32" Jitkiln.spec(kernel, :gains, NTuple{2,Int32})

    before = last_launch()
    @sync for mine in 10:15
        Threads.@spawn begin
            own, stream = set_specs!(copy(kernel); radius = mine), Stream(; non_blocking = true)
            for _ in 1:10
                own(C_NULL, mine; ONE..., stream)
                yield()
                kernel(C_NULL, -mine; ONE..., stream, specs = (radius = -mine,))
            end
        end
    end
    launches = (before + 1):last_launch()
    @test length(launches) == 120 && Jitkiln.spec(kernel, :radius) == 5
    @test all(n -> seen_constant(Int32, "radius", n) == seen_argument(Int32, 2, n), launches)
end

case("a declared constant has its exact type") do
    source = program("__constant__ short w[4]; __global__ void k(short* x) { *x = w[*x]; }")
    declare_spec!(source, :half, "w", Float16)
    declare_spec!(source, :bfloat, "w", Core.BFloat16; offset = 2)
    declare_spec!(source, :count, "w", UInt32; offset = 4)
    kernel = set_specs!(Kernel(DeviceModule(build(source)), "k"); half = 1, bfloat = 1, count = 7)
    kernel(C_NULL; ONE...)
    @test seen_constant(NTuple{4,UInt16}, "w") == (0x3c00, 0x3f80, 7, 0)
    @test Jitkiln.spec(kernel, :count) === UInt32(7)
    @fails :invalid_argument "is a float16" Jitkiln.spec(kernel, :bfloat, Float16)
    @fails ArgumentError "the text 'a'" build(configure!(source; specs = (count = 'a',)))
end

case("a fold gives other code") do
    code = load(SPECIALIZED)
    kernel = Kernel(code, "k")
    library() = (kernel(C_NULL, 0; ONE...); seen().library)
    generic = library()
    @test Jitkiln.spec_modes(code).supported == [:symbol, :folded, :adaptive]
    @fails :not_found "radius" set_spec_mode!(kernel, :folded; names = :radios)
    @fails :invalid_argument "names" set_spec_mode!(kernel, :symbol; names = :radius)
    set_spec_mode!(kernel, :adaptive; names = [:radius], threshold = 1000)
    @test !Jitkiln.isfolded(kernel) && Jitkiln.isfolded(Jitkiln.fold!(kernel))
    @test library() != generic
    stateful = load("JITKILN_SPEC(int, n, 1); __device__ int s; __global__ void k() { s += n; }")
    @test occursin("writable", Jitkiln.spec_modes(stateful).reason)
end

case("a family makes instances that share constants") do
    family = Family(program("""
        __constant__ int factor; __global__ void plain() {}
        template <class T, int N> __global__ void scale(T* x, T by) { *x *= factor * by * N; }"""))
    @test Jitkiln.constant_size(family, "factor") == 4
    @fails ArgumentError "the float 0.5" write_constant!(family, "factor", 0.5)
    write_constant!(family, "factor", Int32(1))
    write_constant!(family, "factor", Int16(3); offset = 0)
    name = Jitkiln.instance("scale", Int16, -2)
    @test name == "scale<short, -2>"
    @test Jitkiln.kernel_info(target(fetch(Job(family, name))), name).params[2].size == 2
    Jitkiln.launch(family, name, C_NULL, 7; ONE...)
    names = ["scale<int, 1>", "scale<long, 1>"]
    binaries = fetch.(Jitkiln.start_all(family, names))
    @test Jitkiln.kernel_info(target(binaries[2]), names[2]).params[2].size == 8
    @test seen_constant(Int32, "factor") == 3 && seen_argument(Int16, 2) == 7
    @test read(DeviceSymbol(DeviceModule(family, "scale<int, 1>"), "factor"), Int32) == 3
    @test Kernel(DeviceModule(family), "plain").info.name == Kernel(family, "plain").info.name
    @fails JitkilnError "nothing" Kernel(family, "scale<nothing, 1>")
end

case("modules and families set constants, and a handle's are not lost") do
    text = "__constant__ int radius = 3; template <class T> __global__ void k(T* x) {" *
        "*x = radius; }"
    family = Family(declare_spec!(program(text), :radius, "radius", Int32))
    radius(name) = (Jitkiln.launch(family, name, C_NULL; ONE...); seen_constant(Int32, "radius"))
    set_specs!(Kernel(family, "k<int>"); radius = 8)
    @fails ArgumentError "call set_specs! on the module" radius("k<int>")
    own = set_specs!(Kernel(family, "k<int>"); radius = 4)
    own(C_NULL; ONE...)
    @test radius("k<int>") == 3
    set_specs!(family; radius = 8)
    @test radius("k<int>") == radius("k<float>") == 8 && Jitkiln.spec(own, :radius) == 4
    set_specs!(DeviceModule(family, "k<float>"), "radius" => 9.0)
    @test (radius("k<int>"), radius("k<float>")) == (8, 9)
    @fails ArgumentError "'radius' is the float 0.5" set_specs!(family; radius = 0.5)
    @fails :not_found "radius" set_specs!(DeviceModule(own); radios = 1)
end

case("values on a module's temporary handle are not lost, and those on a kept one are no error") do
    code = load(SPECIALIZED)
    @noinline set_and_drop() = (set_specs!(Kernel(code, "k"); radius = 8); nothing)
    set_and_drop()
    @fails ArgumentError "has not been launched" Kernel(code, "k")(C_NULL, 0; ONE...)
    kept = set_specs!(Kernel(code, "k"); radius = 8)
    before = last_launch()
    Kernel(code, "k")(C_NULL, 0; ONE...)
    kept(C_NULL, 0; ONE...)
    @test last_launch() == before + 2
end

case("instances have separate variables only if that is asked for") do
    source = program("__device__ int total; template <int N> __global__ void k() { total += N; }")
    both(family) = [Kernel(family, "k<$n>").info.name for n in 1:2]
    @fails :conflict "total" both(Family(source))
    @test both(Family(source; separate_variables = true)) == ["k<1>", "k<2>"]
end

case("a launch goes to the thread's device, where its buffers must be") do
    kernel, x = Kernel(load(SCALE), "scale"), Buffer{Float32}(undef, 1; device = 1)
    @fails :invalid_argument "device 1" kernel(x, 2, 0; ONE...)
    Jitkiln.set_device!(1)
    kernel(x, 2, 0; ONE...)
    @ccall STANDIN.cuCtxSetCurrent(C_NULL::Ptr{Cvoid})::Cint
    @test seen().device == 1
end

case("buffers and streams end with their context") do
    kernel, context = Kernel(load(SCALE), "scale"), Ref(C_NULL)
    @ccall STANDIN.cuCtxCreate_v2(context::Ptr{Ptr{Cvoid}}, 0::Cuint, 0::Cint)::Cint
    x, stream = Buffer{Float32}(undef, 1), Stream()
    @ccall STANDIN.cuCtxDestroy_v2(context[]::Ptr{Cvoid})::Cint
    @fails :conflict "" Array(x)
    @fails :conflict "" kernel(x, 2, 0; ONE...)
    @fails :conflict "" kernel(C_NULL, 2, 0; ONE..., stream)
    @fails :conflict "" Jitkiln.synchronize(stream)
    GC.gc()
    frees() = map(standin_count, ["cuMemFree_v2", "cuStreamDestroy_v2"])
    before = frees()
    foreach(finalize, (x, stream))
    @test frees() == before
end

case("CUDA.jl's arrays, pointers and streams are taken") do
    kernel, x = Kernel(load(SCALE), "scale"), CuArray{Float32}(0x1000, 4)
    streams = [Stream(; device = 1), Stream()]
    home, other = [CuStream(Jitkiln.stream_handle(stream)) for stream in streams]
    GC.@preserve streams task_local_storage(:stream, home) do
        kernel(x, 2, 0; ONE...)
        @test seen_argument(UInt, 1) == 0x1000 && seen().stream == home.handle && seen().device == 1
        kernel(pointer(x), 2, 0; ONE..., stream = other)
        @test seen_argument(UInt, 1) == 0x1000 && seen().stream == other.handle
        waits(; options...) = -standin_count("cuStreamWaitEvent") +
            (kernel(x, 2, 0; ONE..., options...); standin_count("cuStreamWaitEvent"))
        @test waits() == waits(; stream = home) == waits(; stream = other, ordered = false) == 0
        @test waits(; stream = other) == waits(; stream = nothing) == 2
        @fails :invalid_argument "to int32" kernel(CuArray{Int32}(0x1000, 4), 2, 0; ONE...)
        @fails :invalid_argument "not contiguous" kernel(view(x, 1:2:3), 2, 0; ONE...)
    end
end
