# Batches, events, fills, pinned memory, and elements in two and three dimensions.

const BATCHED = "__constant__ int table[2]; __global__ void k(int n, int* x) { *x = table[n]; }"

case("a batch runs at the submit with the values of the add") do
    kernel, x = Kernel(load(BATCHED), "k"), Buffer{Int32}(undef, 1)
    batch, stream = Batch(), Stream()
    for step in 1:5
        before = last_launch()
        Jitkiln.independent(batch) do
            add!(batch, kernel, 0, x; elements = 1)
            add!(batch, kernel, step, x; elements = (100, 50))
        end
        @test_throws Exception add!(batch, kernel, 0.5, x; elements = 1)
        @test length(batch) == 2 && last_launch() == before
        submit!(batch; stream, times = 2)
        @test isempty(batch) && last_launch() == before + 4 && seen_argument(Int32, 1) == step
    end
    @test seen().replayed == 1 && seen().grid == (4, 7, 1)
    @test seen().stream == Jitkiln.stream_handle(stream)
end

case("copies, fills and events go in order") do
    code, batch, stream = load(BATCHED), Batch(), Stream()
    a, b, x = Buffer{Float64}(undef, 2), Buffer{Float64}(undef, 2), Buffer{Int32}(undef, 2)
    first, second = Jitkiln.pinned(Float64, 2), zeros(2)
    add_fill!(batch, a, 0.1)
    add_copy!(batch, b, a)
    add_read!(batch, first, b)
    add_write!(batch, b, [3, 4])
    add_read!(batch, second, b)
    add_write!(batch, DeviceSymbol(code, "table"), [8, 9])
    add!(batch, Kernel(code, "k"), 0, x; blocks = 1, threads = 1, stream)
    @fails DimensionMismatch "from 3" add_write!(batch, b, 1:3)
    start = Jitkiln.record!(Jitkiln.Event(), stream)
    submit!(batch; keep = true)
    finish = Jitkiln.record!(Jitkiln.Event(), stream)
    Jitkiln.wait_for(Stream(), finish)
    @test Jitkiln.seconds_since(finish, start) == 0.001 # the stand-in's time for a launch
    @test Jitkiln.isdone(finish) && length(batch) == 7
    @test first == [0.1, 0.1] && second == [3, 4]
    @test seen_constant(NTuple{2,Int32}, "table") == (8, 9)
    @test Array(fill!(x, 7)) == [7, 7]
end
