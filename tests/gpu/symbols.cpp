#include "gpu.hpp"

using namespace jitkiln;
using test::has;

namespace {

const char* const symbols_source = R"(
    namespace ns { __constant__ int table[4] = {1, 2, 3, 4}; }
    template <class T> __device__ T total = 5;
    static __device__ int hidden = 6;
    __managed__ int shared_with_host = 7;
    template <class T> __global__ void a(T* out) { *out = ns::table[0] + ns::table[3]; }
    template <class T> __global__ void b(T* out) { *out = ns::table[1] * ns::table[2]; }
    __global__ void bump() { ++total<int>; ++hidden; ++shared_with_host; })";

Module symbols_module() {
    return test::program(symbols_source).add_name("a<float>").add_name("b<int>").build().load();
}

} // namespace

TEST_CASE("the kernels of a module read one constant table") {
    NEEDS_GPU();
    const Module loaded = symbols_module();
    loaded.symbol("ns::table").write(std::array{10, 20, 30, 40});
    const Buffer<float> sum(1);
    const Buffer<int> product(1);
    loaded.kernel("a<float>").launch({1, 1}, sum);
    loaded.kernel("b<int>").launch({1, 1}, product);
    CHECK(sum.read()[0] == 50);
    CHECK(product.read()[0] == 600);
    CHECK(symbols_module().symbol("ns::table").read<std::array<int, 4>>() ==
          std::array{1, 2, 3, 4});
}

TEST_CASE("template and static and managed variables are found by name") {
    NEEDS_GPU();
    const Module loaded = symbols_module();
    loaded.kernel("bump").launch({1, 1});
    CHECK(loaded.symbol("total<int>").read<int>() == 6);
    CHECK(loaded.symbol("&hidden").read<int>() == 7);
    const Symbol managed = loaded.symbol("shared_with_host");
    CHECK(managed.info().space == JITKILN_SPACE_MANAGED);
    CHECK(managed.read<int>() == 8);
    managed.write(20);
    loaded.kernel("bump").launch({1, 1});
    synchronize();
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    CHECK(*reinterpret_cast<const int*>(managed.address().value) == 21);
    CHECK_THROWS_WITH(loaded.symbol("tabel"), has("'ns::table'"));
}

TEST_CASE("part of a symbol is written on a stream, within its bounds") {
    NEEDS_GPU();
    const Symbol table = symbols_module().symbol("ns::table");
    const Stream stream = test::non_blocking_stream();
    const std::array part{8, 9};
    std::array<int, 4> seen{};
    table.write_async(4, part.data(), sizeof part, stream);
    table.read_async(0, seen.data(), sizeof seen, stream);
    stream.synchronize();
    CHECK(seen == std::array{1, 8, 9, 4});
    CHECK_THROWS_WITH(table.write(12, part.data(), 8), has("has 16 bytes") && has("offset 12"));
    CHECK_THROWS_WITH(table.read(SIZE_MAX, seen.data(), 2), has("has 16 bytes"));
}

TEST_CASE("a symbol's address and size are the driver's") {
    NEEDS_GPU();
    const test::PrimaryContext context;
    const Module loaded = symbols_module();
    for (const SymbolInfo& info : loaded.target().symbols()) {
        CUdeviceptr address = 0;
        std::size_t size = 0;
        if (info.space == JITKILN_SPACE_MANAGED) {
            CU(cuLibraryGetManaged, &address, &size, loaded.culibrary(), info.lowered_name.c_str());
        } else {
            CU(cuLibraryGetGlobal, &address, &size, loaded.culibrary(), info.lowered_name.c_str());
        }
        CHECK(loaded.symbol(info.name).address().value == address);
        CHECK(info.size == size);
    }
    CHECK(loaded.target().symbols().size() == 4);
}

TEST_CASE("a CUB kernel still reads the library's constants whose addresses it takes") {
    NEEDS_GPU();
    const Kernel kernel = test::load(R"(
        #include <cub/block/block_reduce.cuh>
        using Limits = cuda::std::numeric_limits<double>;
        __global__ void pick(int which, int* out) {
            const int* volatile choices[] = {&Limits::digits, &Limits::max_exponent};
            *out = *choices[which];
        })")
                              .kernel("pick");
    const Buffer<int> out(2);
    kernel.launch({1, 1}, 0, out.data());
    kernel.launch({1, 1}, 1, out.data() + 1);
    CHECK(out.read() == std::vector{53, 1024});
}

TEST_CASE("a const variable reads as kernels see it, and takes no write") {
    NEEDS_GPU();
    const Module module = test::load(R"(
        __constant__ const int gain = 3;
        __global__ void get(int* out) { *out = gain; })");
    CHECK_THROWS_WITH(module.symbol("gain").write(7), has("'gain' is const"));
    const Buffer<int> out(1);
    module.kernel("get").launch({1, 1}, out);
    CHECK(out.read()[0] == 3);
    CHECK(module.symbol("gain").read<int>() == 3);
}
