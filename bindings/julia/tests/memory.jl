# Devices, buffers, streams and symbols.

case("devices describe themselves") do
    @test Jitkiln.driver_version() == v"13.99" && Jitkiln.device_count() == 2
    info = Jitkiln.device_info(1)
    @test info.name == "Stand-in sm_75" && info.max_shared_bytes_per_block == 65_536
    @test Jitkiln.device_info().ordinal == 0 && Jitkiln.device(Stream(; device = 1)) == 1
    @fails :invalid_argument "2" Jitkiln.synchronize(; device = 2)
    @fails ArgumentError "-1" Jitkiln.device_info(-1)
    waits = standin_count("cuStreamWaitEvent")
    Jitkiln.wait_for(Stream(), nothing)
    @test standin_count("cuStreamWaitEvent") == waits + 1
end

case("a buffer copies within its bounds") do
    buffer = Buffer{Int16}(1:5)
    copyto!(buffer, 2, Int16[0, -2, -3], 2, 2)
    copyto!(buffer, 5, Buffer(Int16[9]), 1, 1)
    @test Array(buffer) == [1, -2, -3, 4, 9] && sizeof(buffer) == 10
    @test copyto!(zeros(Int16, 3), 2, buffer, 3, 2) == [0, -3, 4]
    @fails BoundsError "5-element Buffer{Int16}" copyto!(buffer, 1:6)
    @fails BoundsError "" copyto!(zeros(Int16, 4), buffer)
    @fails DimensionMismatch "5 elements cannot be filled from 4" copyto!(buffer, 1:4)
    @fails DimensionMismatch "from 1" copyto!(buffer, Buffer(Int16[9]))
    @fails DimensionMismatch "from 5" copyto!(zeros(Int16, 6), buffer)
    @fails BoundsError "" copyto!(buffer, 0, buffer, 1, 1)
    @fails ArgumentError "plain bits" Buffer{String}(undef, 1)
    @fails OverflowError "" Buffer{Int16}(undef, typemax(Int))
    @test Array(Buffer(Int16[])) == []

    stream, from, to = Stream(; non_blocking = true), Int16[7, 8], zeros(Int16, 2)
    GC.@preserve from to buffer begin
        unsafe_copyto!(pointer(buffer), pointer(from), 2; stream)
        unsafe_copyto!(pointer(buffer, 4), pointer(buffer, 2), 1; stream)
        unsafe_copyto!(pointer(to), pointer(buffer, 4), 2; stream)
        Jitkiln.synchronize(stream)
    end
    @test to == [8, 9]
    Jitkiln.unsafe_free!(buffer)
    Jitkiln.unsafe_free!(buffer)
    @fails ArgumentError "freed" Array(buffer)
end

case("a lack of memory is met with a collection, and other errors have their code") do
    fail_next("cuMemAlloc_v2", 2)
    @test length(Buffer{Int16}(undef, 4)) == 4
    fail_next("cuMemAlloc_v2", 999)
    @test failure(() -> Buffer{Int16}(undef, 4), :cuda).cuda_code == 999
end

case("a symbol is read and written whole or in part, in any context") do
    code = load("""
        __constant__ int table[3] = {1, 2, 3};
        __global__ void k(int* p) { *p = table[*p]; }""")
    table, stream = DeviceSymbol(code, "table"), Stream(; device = 1)
    whole(; options...) = read!(table, zeros(Int32, 3); options...)
    @test table.size == 12 && table.space === :constant && whole() == [1, 2, 3]
    @test write(table, Int32[4, 5, 6]) == 12
    write(table, Int32(-5); offset = 4)
    @test read(table, Int32; offset = 4) == -5
    write(table, Int32(7):Int32(9); stream)
    @test whole() == [4, -5, 6] && whole(; stream) == [7, 8, 9]
    write(table, Int32[0, 1, 0]; everywhere = true)
    @test whole() == whole(; stream) == [0, 1, 0]
    @test pointer(table) != pointer(table; stream)
    @fails ArgumentError "has 12 bytes, but the Vector{Int64} has 8" write(table, [1, 2])
    @fails ArgumentError "has 12 bytes" read(table, Int32)
    @fails ArgumentError "the text" write(table, "twelve bytes")
    @fails :invalid_argument "12" write(table, Int32[1, 2]; offset = 8)
end
