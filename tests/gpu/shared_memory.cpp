#include "gpu.hpp"

using namespace jitkiln;
using test::has;

namespace {

// Fills all of its dynamic shared memory, and reports how much of it held what was written.
const char* const shared_memory_source = R"(
    __global__ void fill(unsigned* intact) {
        __shared__ volatile unsigned fixed[700];
        extern __shared__ volatile unsigned char bytes[];
        unsigned size;
        asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(size));
        fixed[threadIdx.x] = 1;
        for (unsigned i = threadIdx.x; i < size; i += blockDim.x) bytes[i] = i % 251;
        __syncthreads();
        unsigned count = 0;
        for (unsigned i = threadIdx.x; i < size; i += blockDim.x) count += bytes[i] == i % 251;
        atomicAdd(intact, count * fixed[threadIdx.x]);
    })";
constexpr unsigned static_bytes = 2800;

unsigned intact(const Kernel& kernel, const Launch& launch) {
    const Buffer<unsigned> count(std::vector<unsigned>{0});
    kernel.launch(launch, count);
    return count.read()[0];
}

} // namespace

TEST_CASE("launches opt in to large shared memory by themselves") {
    NEEDS_GPU();
    const Kernel fill = test::load(shared_memory_source).kernel("fill");
    const unsigned most = device_info().max_shared_bytes_per_block - static_bytes;
    std::array<unsigned, 8> results{};
    test::in_threads(8, [&](int i) { results[i] = intact(fill, {1, 256, 47000U + 1000 * i}); });
    for (unsigned i = 0; i < 8; ++i) {
        CHECK(results[i] == 47000 + 1000 * i);
    }
    CHECK(fill.max_shared_bytes() == most);
    CHECK(intact(fill, Launch(1, 256).all_shared()) == most);
    CHECK_THROWS_WITH(intact(fill, {1, 256, most + 1}), has(std::to_string(most + 1)) &&
                                                            has(std::to_string(most)) &&
                                                            has("less 2800 static"));
}

TEST_CASE("a launch never goes past the limit that the user set") {
    NEEDS_GPU();
    const Kernel fill = test::load(shared_memory_source).kernel("fill");
    fill.set_attribute(JITKILN_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 50000);
    CHECK_THROWS_WITH(intact(fill, {1, 256, 50001}), has("50001") && has("was set to 50000"));
    CHECK(intact(fill, Launch(1, 256).all_shared()) == 50000);
    CHECK(fill.attribute(JITKILN_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) == 50000);
}

TEST_CASE("the most shared memory for N blocks is exact") {
    NEEDS_GPU();
    const Kernel fill = test::load(shared_memory_source).kernel("fill");
    for (const unsigned blocks : {2U, 3U, 4U}) {
        const unsigned bytes = fill.max_shared_bytes_for(128, blocks);
        CHECK(fill.active_blocks(128, bytes) == blocks);
        CHECK(fill.active_blocks(128, bytes + 1) == blocks - 1);
    }
    CHECK_THROWS_WITH(fill.max_shared_bytes_for(1024, 3), has("not 3"));
}

TEST_CASE("JITKILN_MAX_SHARED_BYTES is all that the card has beside the static part") {
    NEEDS_GPU();
    const Module module = test::load(shared_memory_source + std::string(R"(
        __global__ void report(unsigned* out) { *out = JITKILN_MAX_SHARED_BYTES; })"));
    const unsigned most = device_info().max_shared_bytes_per_block - static_bytes;
    CHECK(module.target().max_shared_bytes() == most);
    CHECK(intact(module.kernel("report"), {1, 1}) == most);
    CHECK(intact(module.kernel("fill"), Launch(1, 256).program_shared()) == most);
    CHECK_THROWS_WITH(
        intact(test::load(shared_memory_source).kernel("fill"), Launch(1, 1).program_shared()),
        has("does not use"));
}
