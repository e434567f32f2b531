// What reaches the driver from jitkiln.hpp, as the stand-in driver sees it.
#include "driver/standin/standin.h"
#include "support/catch.hpp"

#include <jitkiln/jitkiln.hpp>

#include <cstdlib>

using namespace jitkiln;

namespace {

thread_local std::size_t allocations = 0;

constexpr const char* text = R"(
    enum class Edge : char { clamp, wrap };
    struct Pair { char tag; double weight; };
    JITKILN_SPEC(int, radius, 3);
    __constant__ float taps[3];
    __global__ void mixed(float* x, const int* none, void* raw, Edge, Pair, double, bool) {
        *x = taps[radius];
    }
    __global__ void empty() {}
    template <class T, int N> __global__ void fill(T* x) { *x = taps[N]; }
)";

enum class Edge : char { clamp, wrap };

struct Pair {
    char tag;
    double weight;
};

const Program& program() {
    static const Program shared = Program(Compiler()).add_source(text).add_target("sm_90");
    return shared;
}

standin_launch last_launch() {
    standin_launch launch{};
    REQUIRE(standin_get_launch(0, &launch) != 0);
    return launch;
}

template <class T>
T argument(std::uint32_t index) {
    T value{};
    REQUIRE(standin_get_argument(0, index, &value, sizeof value) == std::int64_t{sizeof value});
    return value;
}

void launch_mixed(const Kernel& kernel, const Launch& config, const Buffer<float>& x) {
    kernel.launch(config, x, nullptr, Address(0xabc), Edge::wrap, Pair{'p', 0.25}, -1.5, true);
}

} // namespace

void* operator new(std::size_t size) {
    allocations += standin_is_running() == 0 ? 1 : 0;
    if (void* memory = std::malloc(size == 0 ? 1 : size)) {
        return memory;
    }
    throw std::bad_alloc();
}

void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
    return std::malloc(size == 0 ? 1 : size);
}

void operator delete(void* memory) noexcept {
    std::free(memory);
}

void operator delete(void* memory, std::size_t /*size*/) noexcept {
    std::free(memory);
}

TEST_CASE("each kind of argument, and the shape of the launch, reach the driver") {
    const Module code = program().build().load();
    const Buffer<float> x(4);
    const Stream stream;
    launch_mixed(code.kernel("mixed"), Launch({4, 3}, {8, 2, 2}, 64, stream).cluster(2), x);

    CHECK(argument<float*>(0) == x.data());
    CHECK(argument<std::uint64_t>(1) == 0);
    CHECK(argument<std::uint64_t>(2) == 0xabc);
    CHECK(argument<char>(3) == 1);
    CHECK(argument<Pair>(4).weight == 0.25);
    CHECK(argument<double>(5) == -1.5);
    CHECK(argument<bool>(6));
    const standin_launch launch = last_launch();
    CHECK(launch.grid[1] == 3);
    CHECK(launch.block[2] == 2);
    CHECK(launch.cluster[0] == 2);
    CHECK(launch.shared_bytes == 64);
    CHECK(launch.stream == stream.raw());

    code.kernel("empty").launch(Launch::over(1000, 256));
    CHECK(last_launch().grid[0] == 4);
    CHECK_THROWS_WITH(code.kernel("empty").launch({1, 1}, 1), test::has("empty"));
}

TEST_CASE("a repeat launch allocates nothing, also with a long name or a changed value") {
    const Family family(program());
    const Kernel kernel = family.kernel("mixed");
    const Buffer<float> x(4);
    const std::string name = instance<unsigned long long>("fill", 2);
    Specs specs;
    const auto launch_all = [&](int radius) {
        launch_mixed(kernel, {1, 32}, x);
        family.launch(name, {1, 32}, x.address());
        specs.set("radius", radius);
    };
    launch_all(1);
    launch_all(1);
    const std::size_t before = allocations;
    launch_all(2);
    const std::size_t after = allocations;
    CHECK(before > 0);
    CHECK(after == before);
}

TEST_CASE("values given with a launch leave the kernel's own alone") {
    const Kernel kernel = program().build().load().kernel("empty");
    kernel.set_spec("radius", 1);
    const Kernel clone = kernel.clone();
    clone.set_specs(Specs().set("radius", 2));
    kernel.launch({1, 1}, Specs().set("radius", 0));
    CHECK(kernel.spec<int>("radius") == 1);
    CHECK(clone.spec<int>("radius") == 2);
    CHECK_THROWS_WITH(kernel.launch({1, 1}, Specs().set("radius", 0.5f)), test::has("radius"));
    CHECK(kernel.module().spec_modes().supports(JITKILN_SPEC_MODE_FOLDED));
}

TEST_CASE("a whole symbol takes only a value of its size") {
    using Taps = std::array<float, 3>;
    const Symbol taps = program().build().load().symbol("taps");
    taps.write(std::vector<float>{1, 2, 3});
    CHECK_THROWS_WITH(taps.write(9.0f), test::has("has 12 bytes, but the value has 4"));
    CHECK_THROWS_WITH(taps.read<double>(), test::has("but the value has 8"));
    const float five = 5;
    taps.write(4, &five, sizeof five);
    CHECK(taps.read<Taps>() == Taps{1, 5, 3});
}

TEST_CASE("a family's constant reaches an instance") {
    const Family family(program());
    const float taps[3] = {4, 5, 6};
    family.write_constant("taps", taps);
    CHECK(family.constant_size("taps") == 12);
    CHECK_THROWS_WITH(family.write_constant("taps", 1.0F),
                      test::has("12 bytes, but the value has 4"));
    family.launch(instance<int>("fill", 1), {1, 1}, nullptr);
    CHECK(std::string(last_launch().kernel) == "fill<int, 1>");
    float seen[3] = {};
    standin_get_constant(0, "taps", seen, sizeof seen);
    CHECK(seen[2] == 6);
}

TEST_CASE("buffers and streams are freed once, however they were moved") {
    const std::int64_t buffers = standin_count("allocations");
    const std::int64_t streams = standin_count("streams");
    {
        Stream first;
        Stream stream;
        stream = std::move(first);
        Buffer<short> source(std::vector<short>{1, 2, 3});
        Buffer<short> target(std::vector<short>{7, 8, 9});
        target.copy_from_async(source, stream);
        stream.synchronize();
        CHECK_THROWS_WITH(source.copy_from(Buffer<short>(2)), test::has("cannot be filled from 2"));
        source = std::move(target);
        CHECK(source.read() == std::vector<short>{1, 2, 3});
        CHECK(standin_count("allocations") == buffers + 1);
    }
    CHECK(standin_count("allocations") == buffers);
    CHECK(standin_count("streams") == streams);
    CHECK(standin_count("complaints") == 0);
}

TEST_CASE("attributes come by name, and an exception crosses the occupancy search") {
    const Kernel kernel = program().build().load().kernel("mixed");
    kernel.set_attribute(JITKILN_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 70000);
    CHECK(kernel.attributes().at("max_dynamic_shared_size_bytes") == 70000);
    const auto throwing = [](std::uint32_t) -> int { throw std::domain_error("mine"); };
    CHECK_THROWS_AS(kernel.best_block_size(throwing), std::domain_error);
}
