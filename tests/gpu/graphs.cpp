#include "gpu.hpp"

using namespace jitkiln;
using test::has;

namespace {

const std::string graphs_source = R"(
    JITKILN_SPEC(int, step, 1);
    __constant__ int bias;
    __global__ void add(int* sum) { atomicAdd(sum, step + bias); })";

int take(Buffer<int>& sum) {
    synchronize();
    const int value = sum.read()[0];
    sum.write({0});
    return value;
}

} // namespace

TEST_CASE("a graph keeps its module loaded after every handle is gone") {
    NEEDS_GPU();
    Buffer<int> sum(std::vector{0});
    const Binary binary = test::program("__global__ void add(int* sum) { *sum += 3; }").build();
    binary.load().kernel("add").launch({1, 1}, Buffer<int>(1));
    // This load also unloads the module above, in the middle of the capture.
    const test::Graph graph([&](CUstream stream) {
        binary.load().kernel("add").launch({1, 1, 0, stream}, sum);
    });
    trim();
    graph.launch();
    graph.launch();
    CHECK(take(sum) == 6);
}

TEST_CASE("a graph replays with the values that it was captured with") {
    NEEDS_GPU();
    const Module module = test::load(graphs_source);
    const Kernel add = module.kernel("add");
    add.set_spec_mode(
        GENERATE(as<jitkiln_spec_mode>(), JITKILN_SPEC_MODE_SYMBOL, JITKILN_SPEC_MODE_FOLDED));
    Buffer<int> sum(std::vector{0});
    const test::Graph graph([&](CUstream stream) {
        add.set_spec("step", 10);
        add.launch({1, 1, 0, stream}, sum);
        add.launch({1, 1, 0, stream}, Specs().set("step", 200), sum);
    });
    add.set_spec("step", 3000);
    add.launch({1, 1}, sum);
    graph.launch();
    add.launch({1, 1}, sum);
    CHECK(take(sum) == 6210);
    module.symbol("bias").write(1);
    graph.launch();
    CHECK(take(sum) == 212);
}

TEST_CASE("many graphs with different values come and go") {
    NEEDS_GPU();
    const Kernel add = test::load(graphs_source).kernel("add");
    Buffer<int> sum(std::vector{0});
    for (int value = 1; value <= 1200; ++value) {
        add.set_spec("step", value);
        test::Graph([&](CUstream stream) { add.launch({1, 1, 0, stream}, sum); }).launch();
    }
    CHECK(take(sum) == 1200 * 1201 / 2);
}

TEST_CASE("capturing a module with state freezes its values while the graph lives") {
    NEEDS_GPU();
    const Kernel add =
        test::load(graphs_source + "__device__ int state; __global__ void use() { ++state; }")
            .kernel("add");
    Buffer<int> sum(std::vector{0});
    add.launch({1, 1}, sum);
    add.set_spec("step", 10);
    {
        const test::Graph graph([&](CUstream stream) { add.launch({1, 1, 0, stream}, sum); });
        add.launch({1, 1}, sum);
        add.set_spec("step", 100);
        CHECK_THROWS_WITH(add.launch({1, 1}, sum), has("a captured graph"));
        graph.launch();
        CHECK(take(sum) == 21);
    }
    add.launch({1, 1}, sum);
    CHECK(take(sum) == 100);
}

TEST_CASE("a captured write to a symbol reads its buffer at each replay") {
    NEEDS_GPU();
    const Module module = test::load(graphs_source);
    Buffer<int> sum(std::vector{0});
    int bias = 0;
    const test::Graph graph([&](CUstream stream) {
        module.symbol("bias").write_async(0, &bias, sizeof bias, stream);
        module.kernel("add").launch({1, 1, 0, stream}, sum);
    });
    bias = 40;
    graph.launch();
    CHECK(take(sum) == 41);
}
