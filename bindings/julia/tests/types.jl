# Structs by name, records, views, typed symbols and layouts.

const TYPED = load("""
    #include <cuda/std/mdspan>
    #include <cuda/std/span>
    namespace s = cuda::std;
    using Strided = s::mdspan<float, s::dextents<long, 2>, s::layout_stride>;
    enum class Edge { clamp, wrap };
    struct Pair { float a; int n; };
    struct Params { Pair pair; Edge edge; int low : 3; const float* x; };
    struct Holder { Strided m; };
    struct alignas(64) Map { unsigned long long opaque[16]; };
    __constant__ Params settings;
    __constant__ float table[2];
    __global__ void params(Params p, Pair* out) { *out = {table[0], settings.low}; }
    __global__ void pair(Pair p) {}
    __global__ void views(s::span<float>, Strided, Holder) {}
    __global__ void mapped(const __grid_constant__ Map) {}""")

struct Right
    x::Float32
    y::Int32
end

struct Swapped
    n::Int32
    a::Float32
end

case("a struct is a named tuple or a record") do
    kernel, x = Kernel(TYPED, "params"), Buffer{Float32}(undef, 6)
    given = (edge = :wrap, pair = (n = 3, a = 0.5), low = 2, x = reshape(x, 2, 3))
    run(params, out = Buffer{Right}(undef, 1)) = kernel(params, out; ONE...)
    run(given)
    Whole = Tuple{Right,Int32,Int32,UInt}
    @test seen_argument(Whole, 1) === (Right(0.5, 3), Int32(1), Int32(2), UInt(pointer(x)))
    @fails ArgumentError "p.pair.n" run((; given..., pair = (a = 0, n = 0.5)))
    @fails :invalid_argument "p.x" run((; given..., x = Buffer([1.0])))
    @fails :invalid_argument "not contiguous" run((; given..., x = transpose(given.x)))
    @fails :invalid_argument "argument 2" run(given, Buffer{Swapped}(undef, 1))

    pair = Kernel(TYPED, "pair")
    for value in (Right(2, 5), (2, 5), (2f0, Int32(5)), Dict(:a => 2, :n => 5))
        pair(value; ONE...)
        @test seen_argument(Right, 1) === Right(2, 5)
    end
    @fails :invalid_argument "p.a" pair(Swapped(5, 2); ONE...)
end

case("views go to spans and tensor maps") do
    kernel, x = Kernel(TYPED, "views"), Buffer{Float32}(undef, 32)
    matrix, first = reshape(x, 8, 4), Int(UInt(pointer(x)))
    kernel(x, transpose(view(matrix, 2:3:8, :)), (m = matrix,); ONE...)
    @test seen_argument(NTuple{2,Int}, 1) == (first, 32)
    @test seen_argument(NTuple{5,Int}, 2) == (first + 4, 4, 3, 8, 3)
    @test seen_argument(NTuple{5,Int}, 3) == (first, 8, 4, 1, 8)
    @fails :invalid_argument "2 dimensions" kernel(x, x, (m = matrix,); ONE...)
    @fails BoundsError "" view(matrix, 1:9, :)
    @fails DimensionMismatch "32 elements" reshape(x, 5, 6)

    map = Jitkiln.TensorMap(matrix, (4, 2))
    Kernel(TYPED, "mapped")(map; ONE...)
    @test collect(seen_argument(NTuple{128,UInt8}, 1)) == map.bytes
    @fails :invalid_argument "16" Jitkiln.TensorMap(matrix, (3, 2))
end

case("an array of CUDA.jl in a struct brings its stream") do
    stream, x = Stream(), CuArray{Float32}(0x1000, 4)
    GC.@preserve stream task_local_storage(:stream, CuStream(Jitkiln.stream_handle(stream))) do
        given = (pair = (1, 2), edge = 0, low = 0, x = view(x, 2:3))
        Kernel(TYPED, "params")(given, nothing; ONE...)
        @test seen().stream == Jitkiln.stream_handle(stream)
        @test last(seen_argument(NTuple{3,UInt}, 1)) == 0x1004
    end
end

case("a symbol has a type") do
    table, settings = DeviceSymbol(TYPED, "table"), DeviceSymbol(TYPED, "settings")
    write(table, [1, 2])
    write(table, 5; offset = 4)
    @test read(table) == Float32[1, 5]
    @fails :invalid_argument "int32" write(table, Int32[1, 2])
    @fails :invalid_argument "int32" read(table, NTuple{2,Int32})
    write(settings, (pair = Right(1, 2), edge = :wrap, low = -3, x = nothing))
    write(settings, "pair.a" => 7)
    @test read(settings) == (pair = (a = 7, n = 2), edge = :wrap, low = -3, x = DevicePtr{Cvoid}(0))
end

case("a target tells names and layouts") do
    first, second = Jitkiln.params(Kernel(TYPED, "params"))
    @test (first.name, second.name, Jitkiln.element(second.layout).name) == ("p", "out", "Pair")
    @test [(each.name, each.offset) for each in Jitkiln.members(first.layout)] ==
        [("pair", 0), ("edge", 8), ("low", 12), ("x", 16)]
    @test Jitkiln.enumerators(Jitkiln.layout(target(TYPED), "Edge")) == [:clamp => 0, :wrap => 1]
    view = Jitkiln.params(target(TYPED), "views")[2].layout
    @test (view.form, view.order, length(Jitkiln.dimensions(view))) == (:mdspan, :strided, 2)
end
