# Jobs, tasks that change threads, and the garbage collector.

case("waiting for a job holds up no other task of the thread") do
    job = Job(program(ENDLESS))
    @test timedwait(job, 0.01) === :timed_out && !isready(job)
    waiters = [@async(wait(job)) for _ in 1:2]
    yield()
    @test all(istaskstarted, waiters) && !any(istaskdone, waiters)
    cancel!(job)
    foreach(wait, waiters)
    @fails :cancelled "cancelled" fetch(job)
    @test timedwait(job, 0) === :ok
end

case("an interrupt cancels a build") do
    compiler = Compiler(; workers = 1)
    builder = @async build(configure!(program(ENDLESS, compiler); time_limit = nothing))
    @test timedwait(() -> Jitkiln.counters(compiler).workers_started > 0, 600) === :ok
    schedule(builder, InterruptException(); error = true)
    @fails TaskFailedException "InterruptException" wait(builder)
    # The only worker is free again.
    @test build(program("__global__ void next() {}", compiler)).cache === :miss
    @fails :timeout "" build(configure!(program(ENDLESS); time_limit = 0.01))
    @fails :out_of_memory "" build(configure!(program(ENDLESS); memory_limit = 1))
end

# Yields and collects garbage, which would be fatal inside a callback of the library.
struct RestlessLogger <: Base.CoreLogging.AbstractLogger
    messages::Channel{String}
end

Base.CoreLogging.min_enabled_level(::RestlessLogger) = Base.CoreLogging.Debug
Base.CoreLogging.shouldlog(::RestlessLogger, _...) = true

function Base.CoreLogging.handle_message(logger::RestlessLogger, level, message, rest...; named...)
    yield()
    GC.gc(false)
    put!(logger.messages, "$level: $message")
end

case("tasks on several threads build, fail and log at once") do
    compiler, logger = Compiler(; log = :debug), RestlessLogger(Channel{String}(Inf))
    shared = Program(compiler; targets = "sm_90")
    outcomes = Base.CoreLogging.with_logger(logger) do
        map(fetch, map(1:6) do i
            Threads.@spawn begin
                configure!(shared; options = "-DSEEN_$i")
                text = "__device__ char a[$i];" * (isodd(i) ? "" : "no$i x;")
                mine = add_source!(copy(shared), text)
                try
                    Jitkiln.symbol_info(target(build(mine)), "a").size
                catch error
                    match(r"no\d", error.message).match
                end
            end
        end)
    end
    @test outcomes == [1, "no2", 3, "no4", 5, "no6"]
    close(logger.messages)
    @test count(startswith("Debug: "), collect(logger.messages)) >= 6
    @test Jitkiln.UNLOGGED[] == 0
end

case("a thread that waits inside the library lets the collector run") do
    job = Job(configure!(program(ENDLESS); time_limit = 120))
    wait_in_c(seconds) = Jitkiln.ask(Int32, Jitkiln.C.jitkiln_job_wait, job, seconds)
    @test wait_in_c(0.0) == 0
    # This task is the one to block: it is bound to its thread, which a spawned one might take.
    collector = Threads.@spawn (Libc.systemsleep(0.2); GC.gc(false); cancel!(job))
    wait_in_c(-1.0)
    wait(collector)
    @fails :cancelled "cancelled" fetch(job)
end

alive() = (GC.gc(); Jitkiln.trim(); map(standin_count, ["libraries", "allocations", "streams"]))

case("objects keep what they need, and are collected") do
    before = alive()
    held = Any[]
    fill!() = (push!(held, Kernel(load(EMPTY), "k"), Buffer([1]), Stream()); nothing)
    use(kernel, _, stream) = kernel(; blocks = 1, threads = 1, stream)
    wait(@async fill!())
    copies = deepcopy(held)
    empty!(held)
    @test alive() == before + [1, 1, 1]
    wait(@async use(copies...))
    empty!(copies)
    @test alive() == before
end
