#include "gpu.hpp"

using namespace jitkiln;
using test::has;

namespace {

const char* const attributes_source = R"(
    struct Wide { char tag; double values[5]; };
    struct Huge { int values[2000]; };
    __device__ __noinline__ int deep(int i) { volatile int a[20]; a[i % 20] = i; return a[3]; }
    __global__ void empty() {}
    __global__ void params(char c, Wide w, short s, float4 v, double* out) {
        *out = c + w.values[2] + s + v.w;
    }
    __global__ void huge(int before, Huge h, int* out) { *out = h.values[before]; }
    __global__ void __launch_bounds__(96) tiled(float* x) {
        __shared__ float tile[700];
        tile[threadIdx.x] = x[0];
        __syncthreads();
        x[1] = tile[int(x[2])];
    }
    __global__ void dynamic(int* x) { extern __shared__ int s[]; s[*x] = 1; *x = s[x[1]]; }
    __global__ void spilling(int* x) { volatile int a[300]; a[*x] = 1; *x = a[x[1]]; }
    __global__ void calling(int* x) { *x = deep(*x); })";

int driver_attribute(const Kernel& kernel, int which) {
    int value = 0;
    CU(cuFuncGetAttribute, &value, static_cast<CUfunction_attribute>(which), kernel.cufunction());
    return value;
}

} // namespace

TEST_CASE("reflection equals the driver's own answers") {
    NEEDS_GPU();
    const test::PrimaryContext context;
    const std::string option = GENERATE("-O3", "-rdc=true", "-dlto", "-G");
    const Module module = test::program(attributes_source).add_option(option).build().load();
    REQUIRE(module.target().kernels().size() == 7);
    for (const KernelInfo& info : module.target().kernels()) {
        CAPTURE(option, info.name);
        const Kernel kernel = module.kernel(info.name);
        CHECK(int(info.registers) == driver_attribute(kernel, CU_FUNC_ATTRIBUTE_NUM_REGS));
        CHECK(int(info.static_shared_bytes) ==
              driver_attribute(kernel, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES));
        CHECK(int(info.local_bytes) ==
              driver_attribute(kernel, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES));
        CHECK(info.max_threads == (info.name == "tiled" ? 96 : 0));
        for (std::size_t i = 0; i < info.params.size(); ++i) {
            std::size_t offset = 0;
            std::size_t size = 0;
            CU(cuFuncGetParamInfo, kernel.cufunction(), i, &offset, &size);
            CHECK(info.params[i].offset == offset);
            CHECK(info.params[i].size == size);
        }
    }
}

TEST_CASE("every attribute equals the driver's") {
    NEEDS_GPU();
    const test::PrimaryContext context;
    const Kernel kernel = test::load(attributes_source).kernel("tiled");
    const auto all = kernel.attributes();
    REQUIRE(all.size() == 16);
    for (int which = 0; which < 16; ++which) {
        CHECK(kernel.attribute(which) == driver_attribute(kernel, which));
        CHECK(all.at(jitkiln_attribute_get_name(which)) == driver_attribute(kernel, which));
    }
    CHECK_THROWS_WITH(kernel.attribute(999), has("this driver has no attribute 999"));
}

TEST_CASE("an attribute that was set reads back through every handle") {
    NEEDS_GPU();
    const test::PrimaryContext context;
    const Module module = test::load(attributes_source);
    const Kernel kernel = module.kernel("dynamic");
    constexpr auto carveout = JITKILN_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT;
    REQUIRE(kernel.attribute(carveout) == -1);
    kernel.set_attribute(carveout, 50);
    CHECK(module.kernel("dynamic").attribute(carveout) == 50);
    CHECK(driver_attribute(kernel, carveout) == 50);
    CHECK_THROWS_WITH(kernel.set_attribute(carveout, 101), has("carveout") && has("to 101"));
    CHECK(kernel.attribute(carveout) == 50);
    CHECK_THROWS_WITH(kernel.set_attribute(JITKILN_ATTRIBUTE_NUM_REGS, 8), has("read-only"));
    CHECK_NOTHROW(kernel.set_cache_preference(JITKILN_PREFER_L1));
}
