#include "gpu.hpp"

#include <numeric>

using namespace jitkiln;
using test::has;

TEST_CASE("a cooperative grid synchronizes, and one too large is refused") {
    NEEDS_GPU();
    const Kernel kernel = test::load(R"(
        #include <cooperative_groups.h>
        __global__ void census(int* arrived, int* seen) {
            if (threadIdx.x == 0) atomicAdd(arrived, 1);
            cooperative_groups::this_grid().sync();
            if (threadIdx.x == 0) atomicMin(seen, *(volatile int*)arrived);
        })")
                              .kernel("census");
    const int most = int(kernel.active_blocks(256) * device_info().multiprocessors);
    const Buffer<int> arrived(std::vector{0});
    const Buffer<int> seen(std::vector{1 << 30});
    kernel.launch(Launch(most, 256).cooperative(), arrived, seen);
    CHECK(seen.read()[0] == most);
    CHECK_THROWS_WITH(kernel.launch(Launch(most + 1, 256).cooperative(), arrived, seen),
                      has("holds " + std::to_string(most)));
}

TEST_CASE("clusters come from the launch or from the kernel") {
    NEEDS_GPU(90);
    const Module module = test::load(R"(
        __global__ void any(int* size) { *size = __clusterSizeInBlocks(); }
        __global__ void __cluster_dims__(2, 1, 1) pair(int* size) { *size = __clusterSizeInBlocks(); })");
    const Buffer<int> size(1);
    const Kernel any = module.kernel("any");
    const Kernel pair = module.kernel("pair");
    any.launch(Launch({4, 2}, 32).cluster({2, 2}), size);
    CHECK(size.read()[0] == 4);
    pair.launch(Launch::over(33 * 3, 33), size);
    CHECK(size.read()[0] == 2);
    CHECK(any.active_clusters(Launch(8, 32).cluster(4)) > 0);
    CHECK(pair.active_clusters(Launch(8, 32)) > 0);
    CHECK_THROWS_WITH(any.launch(Launch(5, 32).cluster(2), size), has("no multiple"));
    CHECK_THROWS_WITH(pair.launch(Launch(4, 32).cluster(4), size), has("requires 2x1x1"));
    CHECK_THROWS_WITH(any.launch(Launch(16, 32).cluster(16), size), has("non_portable"));
    any.set_attribute(JITKILN_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
    any.launch(Launch(16, 32).cluster(16), size);
    CHECK(size.read()[0] == 16);
}

TEST_CASE("a kernel with __block_size__ covers the elements once") {
    NEEDS_GPU(90);
    if (test::compiler().toolkit_info().nvrtc_version < 13000) {
        test::skip("__block_size__ needs CUDA 13");
        return;
    }
    const Module module = test::load(R"(
        __block_size__((128, 1, 1), (2, 1, 1)) __global__ void paired(int* n) { atomicAdd(n, 1); }
        __block_size__((64, 1, 1)) __global__ void single(int* n) { atomicAdd(n, 1); })");
    const auto threads = [&](const char* name, const Launch& launch) {
        const Buffer<int> count(std::vector{0});
        module.kernel(name).launch(launch, count);
        return count.read()[0];
    };
    CHECK(threads("paired", Launch::over(1024)) == 1024);
    CHECK(threads("paired", {3, 128}) == 768);
    CHECK(threads("single", Launch::over(1024)) == 1024);
}

TEST_CASE("a dependent launch sees what the kernel before it wrote") {
    NEEDS_GPU(90);
    const Kernel step = test::load(R"(
        __global__ void step(int* x) {
            cudaTriggerProgrammaticLaunchCompletion();
            cudaGridDependencySynchronize();
            *x = *(volatile int*)x + 1;
        })")
                            .kernel("step");
    const Stream stream;
    const Buffer<int> x(std::vector{0});
    for (int i = 0; i < 1000; ++i) {
        step.launch(Launch(1, 1, 0, stream).dependent(), x);
    }
    CHECK(x.read()[0] == 1000);
}

TEST_CASE("priority and raw attributes reach the driver") {
    NEEDS_GPU(90);
    const Kernel kernel = test::load("__global__ void k() {}").kernel("k");
    CUlaunchAttribute domain{};
    domain.id = CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN;
    domain.value.memSyncDomain = CU_LAUNCH_MEM_SYNC_DOMAIN_REMOTE;
    const test::PrimaryContext context;
    const Stream stream;
    CUgraph graph = nullptr;
    CU(cuStreamBeginCapture, stream.raw(), CU_STREAM_CAPTURE_MODE_GLOBAL);
    kernel.launch(Launch(1, 1, 0, stream).priority(-2).attributes(&domain, 1));
    CU(cuStreamEndCapture, stream.raw(), &graph);
    CUgraphNode node = nullptr;
    std::size_t count = 1;
    CU(cuGraphGetNodes, graph, &node, &count);
    CUlaunchAttributeValue value{};
    CU(cuGraphKernelNodeGetAttribute, node, CU_LAUNCH_ATTRIBUTE_PRIORITY, &value);
    CHECK(value.priority == -2);
    CU(cuGraphKernelNodeGetAttribute, node, domain.id, &value);
    CHECK(value.memSyncDomain == CU_LAUNCH_MEM_SYNC_DOMAIN_REMOTE);
    CU(cuGraphDestroy, graph);
}

TEST_CASE("a parameter list can be larger than 4 KB") {
    NEEDS_GPU(70);
    std::array<int, 7000> values{};
    std::iota(values.begin(), values.end(), 1);
    const Buffer<int> sum(std::vector{0});
    test::load(R"(
        struct Many { int values[7000]; };
        __global__ void add(const __grid_constant__ Many many, int* sum) {
            atomicAdd(sum, many.values[blockIdx.x]);
        })")
        .kernel("add")
        .launch({7000, 1}, values, sum);
    CHECK(sum.read()[0] == 7000 * 7001 / 2);
}

TEST_CASE("a tensor map passes as a grid constant") {
    NEEDS_GPU(90);
    const Kernel kernel = test::load(R"(
        #include <cuda.h>
        __global__ void fetch(int row, const __grid_constant__ CUtensorMap map, int* out) {
            __shared__ alignas(128) int tile[32];
            __shared__ alignas(8) unsigned long long barrier;
            const unsigned to = __cvta_generic_to_shared(tile), bar = __cvta_generic_to_shared(&barrier);
            asm volatile("mbarrier.init.shared.b64 [%0], 1;\n"
                         "fence.proxy.async;\n"
                         "mbarrier.arrive.expect_tx.shared.b64 _, [%0], 128;\n"
                         "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                         " [%1], [%2, {0, %3}], [%0];\n"
                         "{ .reg .pred done; again: mbarrier.try_wait.parity.shared.b64 done, [%0], 0;"
                         " @!done bra again; }"
                         :: "r"(bar), "r"(to), "l"(&map), "r"(row) : "memory");
            for (int i = 0; i < 32; ++i) out[i] = tile[i];
        })")
                              .kernel("fetch");
    std::vector<int> matrix(std::size_t{32} * 8);
    std::iota(matrix.begin(), matrix.end(), 0);
    const Buffer<int> source(matrix);
    const Buffer<int> out(32);
    const test::PrimaryContext context;
    CUtensorMap map{};
    const std::array<cuuint64_t, 2> shape{32, 8};
    const cuuint64_t stride = 128;
    const std::array<cuuint32_t, 2> box{32, 1};
    const std::array<cuuint32_t, 2> steps{1, 1};
    CU(cuTensorMapEncodeTiled, &map, CU_TENSOR_MAP_DATA_TYPE_INT32, 2, source.data(), shape.data(),
       &stride, box.data(), steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
       CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    kernel.launch({1, 1}, 5, map, out);
    CHECK(out.read() == std::vector(matrix.begin() + 160, matrix.begin() + 192));
}

TEST_CASE("the raw handles launch through the driver") {
    NEEDS_GPU();
    const test::PrimaryContext context;
    const Kernel kernel = test::load("__global__ void bump(int* x) { ++*x; }").kernel("bump");
    const Buffer<int> x(std::vector{0});
    int* pointer = x.data();
    void* arguments = &pointer;
    for (CUfunction function :
         {kernel.cufunction(), reinterpret_cast<CUfunction>(kernel.cukernel())}) {
        CU(cuLaunchKernel, function, 1, 1, 1, 1, 1, 1, 0, nullptr, &arguments, nullptr);
    }
    CHECK(x.read()[0] == 2);
}
