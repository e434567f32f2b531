#include "gpu.hpp"

using namespace jitkiln;

namespace {

const char* const occupancy_source = R"(
    template <int Values, int Shared, int Barrier = 0> __global__ void k(float* x, int rounds) {
        __shared__ float tile[Shared];
        float v[Values];
        #pragma unroll
        for (int i = 0; i < Values; ++i) v[i] = x[i * 64 + threadIdx.x];
        tile[threadIdx.x % Shared] = v[0];
        asm volatile("bar.sync %0;" :: "n"(Barrier) : "memory");
        for (int r = 0; r < rounds; ++r) {
            #pragma unroll
            for (int i = 0; i < Values; ++i) v[i] = v[i] * v[(i + 1) % Values] + tile[r % Shared];
        }
        #pragma unroll
        for (int i = 0; i < Values; ++i) x[i * 64 + threadIdx.x] = v[i];
    })";

const std::array names = {"k<1, 1>",    "k<30, 100>",  "k<50, 3000>", "k<70, 12000>",
                          "k<120, 33>", "k<220, 900>", "k<2, 1, 15>"};

Module occupancy_module() {
    Program program = test::program(occupancy_source);
    for (const char* name : names) {
        program.add_name(name);
    }
    return program.build().load();
}

} // namespace

TEST_CASE("offline occupancy equals the driver's") {
    NEEDS_GPU();
    const test::PrimaryContext context;
    const Module loaded = occupancy_module();
    for (const char* name : names) {
        const Kernel kernel = loaded.kernel(name);
        const unsigned most = kernel.max_shared_bytes();
        kernel.set_attribute(JITKILN_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, int(most));
        int differences = 0;
        for (int block = 16; block <= 1024; block += 16) {
            for (const unsigned shared : {0U, 100U, 5000U, most / 7, most / 3, most / 2, most}) {
                int blocks = -1;
                CU(cuOccupancyMaxActiveBlocksPerMultiprocessor, &blocks, kernel.cufunction(), block,
                   shared);
                const int offline =
                    int(loaded.target().occupancy(name, block, shared).active_blocks);
                const int online = int(kernel.active_blocks(block, shared));
                if ((offline != blocks || online != blocks) && ++differences < 4) {
                    UNSCOPED_INFO(name << ": block " << block << ", shared " << shared
                                       << ": driver " << blocks << ", offline " << offline
                                       << ", online " << online);
                }
            }
        }
        CHECK(differences == 0);
    }
}

TEST_CASE("the best block size is the driver's") {
    NEEDS_GPU();
    const test::PrimaryContext context;
    const Module loaded = occupancy_module();
    for (const char* name : names) {
        CAPTURE(name);
        const Kernel kernel = loaded.kernel(name);
        int grid = 0;
        int block = 0;
        CU(cuOccupancyMaxPotentialBlockSize, &grid, &block, kernel.cufunction(), nullptr, 0, 0);
        CHECK(int(kernel.best_block_size().block_size) == block);
        CHECK(int(kernel.best_block_size().grid_size) == grid);
        CHECK(int(loaded.target().occupancy(name).block_size) == block);

        const auto per_thread = [](int size) { return std::size_t{300} * size; };
        const BestBlockSize best = kernel.best_block_size(per_thread);
        CU(cuOccupancyMaxPotentialBlockSize, &grid, &block, kernel.cufunction(), per_thread, 0, 0);
        CHECK(int(best.block_size) == block);
    }
}
