#include "gpu.hpp"
#include "link/kinds.hpp"

#include <numeric>

using namespace jitkiln;
using test::add_bytes;

namespace {

constexpr int count = 1000;

std::string input(const std::string& kind, const std::string& source) {
    return test::as_input(kind, source, device_info().architecture);
}

// No two steps commute, so a result shows that each ran once and in its place.
unsigned step(unsigned index, unsigned x) {
    return (x ^ (x >> 3U)) * (2 * index + 3) + index;
}

std::string step_name(std::size_t index) {
    return "step" + std::to_string(index);
}

std::string step_source(std::size_t index) {
    return "namespace lib { __device__ unsigned " + step_name(index) +
           "(unsigned x) { const unsigned index = " + std::to_string(index) +
           "; return (x ^ (x >> 3U)) * (2 * index + 3) + index; } }";
}

std::string kernel_source(std::size_t first, std::size_t end) {
    std::string declarations;
    std::string calls;
    for (std::size_t index = first; index < end; ++index) {
        declarations += "__device__ unsigned " + step_name(index) + "(unsigned);";
        calls += "x = lib::" + step_name(index) + "(x);";
    }
    return "namespace lib {" + declarations +
           "}\n__global__ void run(unsigned* out) { unsigned x = threadIdx.x;" + calls +
           "out[threadIdx.x] = x; }";
}

void check_steps(const Program& program, std::size_t first, std::size_t end) {
    std::vector<unsigned> expected(count);
    std::iota(expected.begin(), expected.end(), 0);
    for (unsigned& x : expected) {
        for (std::size_t index = first; index < end; ++index) {
            x = step(index, x);
        }
    }
    const Buffer<unsigned> out(std::vector<unsigned>(count, 0));
    program.build().load().kernel("run").launch({1, count}, out);
    CHECK(out.read() == expected);
}

} // namespace

TEST_CASE("a function in each kind of input gives the CPU's result") {
    NEEDS_GPU();
    const test::Scratch scratch;
    const std::vector<std::string> kinds = test::every_kind();
    for (std::size_t index = 0; index < kinds.size(); ++index) {
        INFO(kinds[index]);
        const std::string bytes = input(kinds[index], step_source(index));
        Program from_memory = test::program(kernel_source(index, index + 1));
        Program from_file = from_memory;
        check_steps(add_bytes(from_memory, "step", bytes), index, index + 1);
        from_file.add_input_file(scratch.write(kinds[index], bytes)).set_lto(true);
        check_steps(from_file, index, index + 1);
    }
}

TEST_CASE("a mix of all kinds of input gives the CPU's result") {
    NEEDS_GPU();
    const std::vector<std::string> kinds = test::every_kind();
    Program all = test::program(kernel_source(0, kinds.size()));
    for (std::size_t index = 0; index < kinds.size(); ++index) {
        add_bytes(all, kinds[index], input(kinds[index], step_source(index)));
    }
    check_steps(all, 0, kinds.size());
}

TEST_CASE("a prebuilt kernel of each kind calls a function written at run time") {
    NEEDS_GPU();
    for (const std::string& kind : test::every_kind()) {
        INFO(kind);
        Program made = test::program(step_source(0));
        check_steps(add_bytes(made, "prebuilt", input(kind, kernel_source(0, 1))), 0, 1);
    }
}

TEST_CASE("PTX and a library run with no source") {
    NEEDS_GPU();
    const test::Scratch scratch;
    scratch.write("libsteps.a", input("archive", step_source(0)));
    Program made(test::compiler());
    add_bytes(made, "run.ptx", input("ptx", kernel_source(0, 1)));
    check_steps(made.add_library("steps").add_library_path(scratch.path()), 0, 1);
}

TEST_CASE("a complete cubin or fatbin or PTX from nvcc just loads") {
    NEEDS_GPU();
    if (!test::have_nvcc()) {
        return;
    }
    for (const char* form : {"-cubin", "-fatbin", "-ptx"}) {
        INFO(form);
        const std::string bytes = test::nvcc(step_source(0) + kernel_source(0, 1),
                                             {form, "-arch=" + device_info().architecture});
        const std::uint64_t links = test::compiler().counters().links;
        Program made(test::compiler());
        check_steps(add_bytes(made, "whole", bytes), 0, 1);
        CHECK(test::compiler().counters().links == links);
    }
}

TEST_CASE("a constant of an offline object is set once and read by all kernels") {
    NEEDS_GPU();
    if (!test::have_nvcc()) {
        return;
    }
    const char* const offline = R"(
        namespace lib {
        __constant__ int table[2] = {1, 2};
        __device__ int product() { return table[0] * table[1]; }
        __global__ void sum(int* out) { out[0] = table[0] + table[1]; }
        template <class T> __global__ void first(T* out) { out[1] = table[0]; }
        template __global__ void first(int*);
        static __global__ void second(int* out) { out[2] = table[1]; }
        void keep() { second<<<1, 1>>>(nullptr); }
        })";
    const char* const online = R"(
        namespace lib { extern __constant__ int table[2]; __device__ int product(); }
        __global__ void mine(int* out) { out[3] = lib::product() - lib::table[0]; })";
    for (const char* kind : {"object", "lto-object"}) {
        INFO(kind);
        Program made = test::program(online);
        const Module loaded = add_bytes(made, "lib.o", input(kind, offline)).build().load();
        loaded.symbol("lib::table").write(std::array{30, 7});
        const Buffer<int> out(std::vector<int>(4, 0));
        for (const char* name : {"lib::sum", "lib::first<int>", "lib::second", "mine"}) {
            loaded.kernel(name).launch({1, 1}, out);
        }
        CHECK(out.read() == std::vector{37, 30, 7, 180});
    }
}

TEST_CASE("a kernel launches a child kernel") {
    NEEDS_GPU();
    const char* const source = R"(
        __global__ void child(int* out, int base) { out[threadIdx.x] = base + threadIdx.x; }
        __global__ void parent(int* out) {
            child<<<1, 4>>>(out + 4 * threadIdx.x, 10 * threadIdx.x + 10);
        })";
    std::vector<std::string> kinds = test::nvcc_kinds();
    kinds.insert(kinds.end(), {"source", "ltoir", "ptx"});
    for (const std::string& kind : kinds) {
        INFO(kind);
        Program made(test::compiler());
        const Buffer<int> out(std::vector<int>(8, 0));
        add_bytes(made, "nested", input(kind, source));
        made.build().load().kernel("parent").launch({1, 2}, out);
        CHECK(out.read() == std::vector{10, 11, 12, 13, 20, 21, 22, 23});
    }
}

TEST_CASE("a strong definition runs in place of a weak one in any mix with LTO") {
    NEEDS_GPU();
    const char* const weak = R"(
        namespace lib { inline __device__ __noinline__ unsigned step0(unsigned) { return 0; } }
        __device__ unsigned keep(unsigned x) { return lib::step0(x); })";
    for (const char* weak_kind : {"cubin", "ltoir"}) {
        for (const char* strong_kind : {"cubin", "ltoir"}) {
            INFO(weak_kind << " is weak, and " << strong_kind << " is strong");
            Program made = test::program(kernel_source(0, 1));
            add_bytes(made, "weak", input(weak_kind, weak));
            check_steps(add_bytes(made, "strong", input(strong_kind, step_source(0))), 0, 1);
        }
    }
}
