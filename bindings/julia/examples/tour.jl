# A tour of jitkiln, with each result checked against the CPU. It needs a GPU.
#
#     julia --project=bindings/julia bindings/julia/examples/tour.jl

using Jitkiln

function report(what, found, expected)
    println(what, ": ", found == expected ? "right" : "WRONG")
    return found == expected
end

# One kernel with its radius as a variable, for one launch alone, and folded into the code.
function specialize()
    code = DeviceModule(build("""
        JITKILN_SPEC(int, radius, 1);
        __constant__ int weights[9];

        __global__ void filter(const int* in, int* out, size_t count) {
            size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
            if (i >= count) return;
            out[i] = 0;
            for (int d = 0; d <= 2 * radius; ++d) out[i] += weights[d] * in[(i + d) % count];
        }"""))
    weights, input = Int32[3, -1, 4, 1, -5, 9, 2, -6, 5], rand(Int32(0):Int32(100), 100_003)
    write(DeviceSymbol(code, "weights"), weights)
    kernel, x, y = Kernel(code, "filter"), Buffer(input), Buffer{Int32}(undef, length(input))
    on_cpu(radius) = sum(weights[d + 1] * circshift(input, -d) for d in 0:(2 * radius))

    kernel(x, y, length(x); elements = length(x), specs = (radius = 2,))
    right = report("a radius for one launch", Array(y), on_cpu(2))
    set_spec_mode!(set_specs!(kernel; radius = 4), :folded)
    kernel(x, y, length(x); elements = length(x))
    return right & report("a folded radius", Array(y), on_cpu(4))
end

# An instance of a template for the element type at hand, built when it is first launched.
function instantiate(values::Vector{T}) where {T}
    text = "template <class T> __global__ void scale(T* x, T by) { x[threadIdx.x] *= by; }"
    family, x = Family(add_source!(Program(), text)), Buffer(values)
    Jitkiln.launch(family, Jitkiln.instance("scale", T), x, 3; blocks = 1, threads = length(x))
    return report("an instance for $T", Array(x), 3 * values)
end

# A device function that is built on its own, linked in, and shipped as a bundle.
function link()
    cube = build("__device__ int cube(int x) { return x * x * x; }"; output = :lto_ir)
    program = add_source!(add_input!(Program(), cube), """
        __device__ int cube(int);
        __device__ int total;
        __global__ void sum_cubes() { atomicAdd(&total, cube(threadIdx.x)); }""")
    code = DeviceModule(Binary(Jitkiln.bundle(build(program))))
    Kernel(code, "sum_cubes")(; blocks = 1, threads = 64)
    return report("a linked function", read(DeviceSymbol(code, "total"), Int32), sum((0:63) .^ 3))
end

function (@main)(_)
    println("running on ", Jitkiln.device_info().name)
    return specialize() & instantiate([0.5, 1.5]) & link() ? 0 : 1
end
