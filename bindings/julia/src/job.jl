# Builds in flight. Waiting goes through Julia's event loop, so it holds up no other task.

"""
    Job(program)
    Job(family, name)

Starts a build. `fetch` waits for its `Binary` or throws its error. `wait`, `isready` and
`timedwait(job, seconds)` tell when it has ended, well or badly. A collected job is cancelled.
"""
struct Job <: Object{C.jitkiln_job}
    handle::Handle{C.jitkiln_job}
end

Job(program::Program) = Job(made_from(C.jitkiln_job, C.jitkiln_program_start, program))

Base.isready(job::Job) = ask(Int32, C.jitkiln_job_wait, job, 0.0) != 0

function Base.timedwait(job::Job, seconds::Real)
    isnan(seconds) && throw(ArgumentError("the time to wait is not a number"))
    start = time_ns()
    GC.@preserve job while !isready(job)
        left = seconds - (time_ns() - start) / 1e9
        left > 0 || return :timed_out
        descriptor = RawFD(ask(Int32, C.jitkiln_job_get_fd, job))
        poll_fd(descriptor, left > 1e9 ? -1.0 : left; readable = true)
    end
    return :ok
end

Base.wait(job::Job) = (timedwait(job, Inf); nothing)

function Base.fetch(job::Job)
    wait(job)
    return Binary(make(C.jitkiln_binary, C.jitkiln_job_get_binary, job))
end

"Ends a job at once, unless it has ended. Work that another job is waiting for goes on."
cancel!(job::Job) = call(C.jitkiln_job_cancel, job)

# For a job that nobody else has: an interrupt of the waiting task stops the work too.
function finish(job::Job)
    try
        return fetch(job)
    finally
        cancel!(job)
    end
end

"""
    build(program)
    build([compiler,] text; settings...)

Builds a `Binary`, from a `Program` or from CUDA C++ with a program's settings. Other tasks run
meanwhile, and an interrupt cancels it.
"""
build(program::Program) = finish(Job(program))
build(text::AbstractString; settings...) = build(default_compiler(), text; settings...)

function build(compiler::Compiler, text::AbstractString; settings...)
    return build(add_source!(Program(compiler; settings...), text))
end
