// Events, fills, pinned memory, and launches over two and three dimensions.
#include "gpu.hpp"

#include <algorithm>

using namespace jitkiln;

TEST_CASE("events order streams and time them, and pinned memory lets the host go on", "[solver]") {
    NEEDS_GPU();
    const Kernel slow = test::load(R"(
        __global__ void slow(int* out) {
            unsigned long long start, now;
            asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
            do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now)); while (now - start < 100000000);
            *out = 7;
        })")
                            .kernel("slow");
    const Stream first = test::non_blocking_stream();
    const Stream second = test::non_blocking_stream();
    const Buffer<int> out(std::vector{0});
    const PinnedBuffer<int> read(1);
    const Event start;
    const Event end;
    const Event copied(current_device, JITKILN_EVENT_NO_TIMING);
    start.record(first);
    slow.launch({1, 1, 0, first}, out);
    end.record(first);
    end.order_before(second);
    out.read_async(0, read.data(), 1, second);
    copied.record(second);
    CHECK_FALSE(copied.is_done());
    copied.synchronize();
    CHECK(read[0] == 7);
    CHECK(end.is_done());
    CHECK(end.seconds_since(start) > 0.099);
}

TEST_CASE("fills take values of any size", "[solver]") {
    NEEDS_GPU();
    const auto check_fill = [](auto value, std::size_t count) {
        Buffer<decltype(value)> buffer(count);
        buffer.fill(value);
        const auto found = buffer.read();
        CHECK(static_cast<std::size_t>(std::count(found.begin(), found.end(), value)) == count);
    };
    for (const std::size_t count : {1, 1001, 5'000'000}) {
        check_fill('a', count);
        check_fill(short{0x1234}, count);
        check_fill(0.1F, count);
        check_fill(0.1, count);
        check_fill(0.0, count);
        check_fill(std::array<char, 3>{1, 2, 3}, count);
        check_fill(std::array{1, 2, 3}, count);
    }
}

TEST_CASE("a launch in two or three dimensions reaches each element once", "[solver]") {
    NEEDS_GPU();
    const Kernel visit = test::load(R"(
        __global__ void visit(int* counts, int nx, int ny, int nz) {
            const int x = blockIdx.x * blockDim.x + threadIdx.x;
            const int y = blockIdx.y * blockDim.y + threadIdx.y;
            const int z = blockIdx.z * blockDim.z + threadIdx.z;
            if (x < nx && y < ny && z < nz) atomicAdd(&counts[(z * ny + y) * nx + x], 1);
        })")
                             .kernel("visit");
    using Size = std::array<int, 3>;
    for (const auto& [x, y, z] :
         {Size{100, 37, 1}, Size{3, 700000, 1}, Size{33, 9, 70}, Size{1, 1, 999}}) {
        Buffer<int> counts(std::size_t{1} * x * y * z);
        counts.fill(0);
        visit.launch(z == 1 ? Launch::over_2d(x, y) : Launch::over_3d(x, y, z), counts, x, y, z);
        const std::vector<int> found = counts.read();
        CHECK(std::count(found.begin(), found.end(), 1) == x * y * z);
    }
}
