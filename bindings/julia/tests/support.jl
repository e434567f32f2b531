# What the tests share. See tests/driver/standin/standin.h for the stand-in driver.

const OUTCOMES = Bool[]

function case(body, name)
    complaints = standin_count("complaints")
    passed = try
        @testset "$name" begin
            body()
            @test standin_count("complaints") == complaints
        end
        true
    catch error
        error isa Test.TestSetException || rethrow()
        false
    end
    push!(OUTCOMES, passed)
end

# The error that `body` throws, which must have that status or type, and hold `words`.
function failure(@nospecialize(body), kind, words = "")
    try
        body()
    catch error
        suits = kind isa Symbol ? error isa JitkilnError && error.status === kind : error isa kind
        suits && occursin(words, sprint(showerror, error)) || rethrow()
        return error
    end
    throw(ErrorException("nothing was thrown"))
end

macro fails(kind, words, expression)
    esc(:(@test failure(() -> $expression, $kind, $words) isa Exception))
end

const EMPTY = "__global__ void k() {}"

# The front end takes hours over this.
const ENDLESS = """
template <int N, class T> struct Tree { enum { n = Tree<N - 1, T*>::n | Tree<N - 1, T[1]>::n }; };
template <class T> struct Tree<0, T> { enum { n = 1 }; };
__global__ void k(int* p) { *p = Tree<40, int>::n; }"""

program(text, compiler = Jitkiln.default_compiler()) =
    add_source!(Program(compiler; targets = "sm_90"), text; name = "test.cu")
load(text) = DeviceModule(build(configure!(program(text); targets = "sm_75")))

const STANDIN = "libcuda.so.1"

standin_count(name) = @ccall STANDIN.standin_count(name::Cstring)::Int64
fail_next(name, code) = @ccall STANDIN.standin_fail(name::Cstring, 1::UInt64, code::Int32)::Cvoid

struct Seen
    kernel::NTuple{32,UInt64}
    architecture::NTuple{2,UInt64}
    context::Ptr{Cvoid}
    stream::Ptr{Cvoid}
    library::Ptr{Cvoid}
    device::Int32
    replayed::Int32
    grid::NTuple{3,UInt32}
    block::NTuple{3,UInt32}
    cluster::NTuple{3,UInt32}
    shared_bytes::UInt32
    cooperative::Int32
    dependent::Int32
    priority::Int32
    attribute_count::UInt32
    argument_count::UInt32
end

# These ask about a launch by its number, and by default about the last.
last_launch() = standin_count("launches")

function seen(number = last_launch())
    launch = Ref{Seen}()
    @assert 1 == @ccall STANDIN.standin_get_launch(number::UInt64, launch::Ptr{Seen})::Int32
    return launch[]
end

function seen_value(f, T, number, key)
    value = Vector{T}(undef, 1)
    @assert f(number, key, Ptr{Cvoid}(pointer(value)), sizeof(T)) == sizeof(T)
    return only(value)
end

get_argument(n, i, to, size) =
    @ccall STANDIN.standin_get_argument(n::UInt64, i::UInt32, to::Ptr{Cvoid}, size::Csize_t)::Int64
get_attribute(n, i, to, size) =
    @ccall STANDIN.standin_get_attribute(n::UInt64, i::Int32, to::Ptr{Cvoid}, size::Csize_t)::Int64
get_constant(n, s, to, size) =
    @ccall STANDIN.standin_get_constant(n::UInt64, s::Cstring, to::Ptr{Cvoid}, size::Csize_t)::Int64

seen_argument(T, index, number = last_launch()) = seen_value(get_argument, T, number, index - 1)
seen_attribute(id) = seen_value(get_attribute, NTuple{8,UInt64}, last_launch(), id)
seen_constant(T, name, number = last_launch()) = seen_value(get_constant, T, number, name)
