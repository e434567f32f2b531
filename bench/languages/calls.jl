# The calls of languages.py, from Julia.
using Jitkiln

struct Params
    a::Float32
    x::Jitkiln.DevicePtr{Float32}
    n::Int32
end

program_of(path) = add_source!(Program(), read(path, String))

function time_calls(small, code, one, x, stream)
    function time_call(call::F, name, count) where {F}
        times = map(1:10) do _
            Jitkiln.synchronize(stream)
            @elapsed foreach(call, 1:count)
        end
        println(name, " ", sort(times[2:end])[5] / count * 1e6)
    end

    large, linked = program_of("large.cu"), add_input_file!(program_of("caller.cu"), "large.a")
    time_call(_ -> build(small), "hit_small", 20)
    time_call(_ -> build(large), "hit_large", 1)
    time_call(_ -> build(linked), "hit_archive", 1)
    time_call(_ -> Binary("small.jkb"), "open_small", 20)
    time_call(_ -> Binary("large.jkb"), "open_large", 1)
    many = DeviceModule(build(large))
    time_call(_ -> Kernel(many, "k777"), "find_kernel", 100)
    time_call(_ -> DeviceSymbol(many, "v777"), "find_symbol", 100)

    on = (; blocks = 1, threads = 1, stream)
    thirty, packed = Kernel(code, "thirty"), Kernel(code, "packed")
    arguments = ntuple(i -> (x, 3, 1.0)[mod1(i, 3)], 30)
    time_call(_ -> one(x; on...), "launch_1", 400)
    time_call(_ -> thirty(arguments...; on...), "launch_30", 400)
    time_call(_ -> packed(Params(1, pointer(x), 3); on...), "launch_struct", 400)

    table, tiny = DeviceSymbol(code, "table"), Buffer{Float32}(undef, 4)
    few, host = ones(Float32, 4), ones(Float32, length(x))
    time_call(_ -> write(table, few), "write_symbol", 50)
    time_call(_ -> copyto!(tiny, few), "write_small", 50)
    time_call(_ -> copyto!(few, tiny), "read_small", 50)
    time_call(_ -> copyto!(x, host), "write_large", 2)

    folded = set_spec_mode!(Kernel(DeviceModule(build(program_of("folded.cu"))), "one"), :folded)
    time_call(i -> set_specs!(folded; bias = i % 2)(x; on...), "launch_folded", 400)
    batch = Jitkiln.Batch()
    time_call("batch", 25) do i
        for _ in 1:16
            Jitkiln.add!(batch, packed, Params(i, pointer(x), 3); blocks = 1, threads = 1)
        end
        Jitkiln.submit!(batch; stream)
    end
    tune = (BLOCK = [32, 64],)
    tuned = Tuner(program_of("tuned.cu"); tune, threads = "BLOCK", elements = "n")
    time_call(_ -> tuned(x, 32; stream), "launch_tuned", 400)
end

function main()
    cd(ARGS[1])
    small = program_of("small.cu")
    code = DeviceModule(build(small))
    one, x, stream = Kernel(code, "one"), Buffer{Float32}(undef, 1 << 20), Jitkiln.Stream()
    one(x; blocks = 1, threads = 1, stream)
    Jitkiln.synchronize(stream)
    # This keeps the compile of the rest out of `start`.
    length(ARGS) > 1 || invokelatest(time_calls, small, code, one, x, stream)
end

main()
