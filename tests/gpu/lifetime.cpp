#include "gpu.hpp"

#include <malloc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <numeric>

using namespace jitkiln;
using test::has;

namespace {

const char* const lifetime_source = R"(
    JITKILN_SPEC(int, step, 1);
    __constant__ int bias;
    __global__ void add(int* sum) { __nanosleep(20000); *sum += step + bias; })";

struct Usage {
    Usage() {
        synchronize();
        trim();
        std::size_t total = 0;
        CU(cuMemGetInfo, &free_device_bytes, &total);
        heap_bytes = mallinfo2().uordblks;
        descriptors = std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
    }

    std::size_t free_device_bytes = 0;
    std::size_t heap_bytes = 0;
    std::ptrdiff_t descriptors = 0;
};

// Made before CUDA starts, so these are destroyed after it has shut down.
struct Survivors {
    Kernel kernel;
    Buffer<int> sum;
    std::optional<Stream> stream;
} survivors;

} // namespace

TEST_CASE("handles are released in any order while their kernel runs") {
    NEEDS_GPU();
    const Buffer<int> sum(std::vector{0});
    std::array<int, 5> order{};
    std::iota(order.begin(), order.end(), 0);
    do {
        std::optional<Compiler> compiler(std::in_place);
        Binary binary = Program(*compiler).add_source(lifetime_source).build();
        Module module = binary.load();
        Kernel kernel = module.kernel("add");
        Symbol symbol = module.symbol("bias");
        const std::array<std::function<void()>, 5> release = {
            [&] { compiler.reset(); }, [&] { binary = {}; }, [&] { module = {}; },
            [&] {
                std::exchange(kernel, {}).launch({1, 1}, sum);
            },
            [&] { std::exchange(symbol, {}).write(0); }};
        for (const int which : order) {
            release[which]();
        }
    } while (std::next_permutation(order.begin(), order.end()));
    CHECK(sum.read()[0] == 120);
}

TEST_CASE("handles are released at exit") {
    NEEDS_GPU();
    if (!test::in_own_process()) {
        return;
    }
    survivors = {test::load(lifetime_source).kernel("add"), Buffer<int>(std::vector{0}), Stream()};
    survivors.kernel.launch({1, 1, 0, *survivors.stream}, survivors.sum);
    CHECK(survivors.sum.read()[0] == 1);
    survivors.kernel.set_spec_mode(JITKILN_SPEC_MODE_ADAPTIVE);
    survivors.kernel.set_fold_threshold(1);
    survivors.kernel.launch({1, 1, 0, *survivors.stream}, survivors.sum);
}

TEST_CASE("memory and descriptors stay flat over 10000 loads", "[long]") {
    NEEDS_GPU();
    if (!test::in_own_process()) {
        return;
    }
    const test::PrimaryContext context;
    const Binary binary = test::program(lifetime_source).build();
    const Buffer<int> sum(std::vector{0});
    const auto cycle = [&](int times) {
        for (int i = 0; i < times; ++i) {
            binary.load().kernel("add").launch({1, 1}, sum);
        }
        return Usage();
    };
    const Usage before = cycle(1000);
    const Usage after = cycle(10000);
    CHECK(sum.read()[0] == 11000);
    CHECK(after.free_device_bytes >= before.free_device_bytes);
    CHECK(after.heap_bytes < before.heap_bytes + 100000);
    CHECK(after.descriptors <= before.descriptors);
}

TEST_CASE("after a device fault the error says what happened", "[faults]") {
    NEEDS_GPU();
    if (!test::in_own_process()) {
        return;
    }
    const Kernel add = test::load(lifetime_source).kernel("add");
    add.launch({1, 1}, nullptr);
    CHECK_THROWS_WITH(synchronize(), has("A kernel has faulted"));
    CHECK_THROWS_WITH(add.launch({1, 1}, nullptr), has("A kernel has faulted"));
}

TEST_CASE("in a forked child the error says what happened", "[faults]") {
    NEEDS_GPU();
    Kernel add = test::load(lifetime_source).kernel("add");
    const Buffer<int> sum(std::vector{0});
    add.launch({1, 1}, sum);
    const pid_t child = fork();
    if (child == 0) {
        try {
            add.launch({1, 1}, sum);
        } catch (const Error& error) {
            add = {};
            _exit(std::string(error.what()).find("forked") != std::string::npos ? 0 : 2);
        }
        _exit(1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    CHECK(status == 0);
    add.launch({1, 1}, sum);
    CHECK(sum.read()[0] == 2);
}
