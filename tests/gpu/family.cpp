#include "gpu.hpp"

using namespace jitkiln;
using test::has;

namespace {

const char* const family_source = R"(
    __constant__ int factor = 1;
    static __constant__ int offset;
    __device__ int calls;
    template <class T, int N = 0> __global__ void scale(T* x) {
        *x = *x * factor + offset + N;
        ++calls;
    })";

template <class T>
T scaled(const Family& family, const std::string& name) {
    const Buffer<T> x(std::vector<T>{10});
    family.launch(name, {1, 1}, x);
    return x.read()[0];
}

} // namespace

TEST_CASE("a family's constants reach instances made before and after") {
    NEEDS_GPU();
    const Family family(test::program(family_source));
    family.write_constant("offset", 5);
    CHECK(scaled<int>(family, "scale<int>") == 15);
    family.write_constant("factor", 3);
    CHECK(scaled<int>(family, "scale<int>") == 35);
    CHECK(scaled<double>(family, "scale<double>") == 35);
    CHECK_THROWS_WITH(family.write_constant("calls", 1), has("not a __constant__"));
    CHECK_THROWS_WITH(family.write_constant("factor", 1.0), has("has 4 bytes"));
    CHECK_THROWS_WITH(family.write_constant("facter", 1), has("'factor'"));
}

TEST_CASE("each instance is one module with its own device variables") {
    NEEDS_GPU();
    const Family family(test::program(family_source));
    scaled<unsigned>(family, "scale<unsigned>");
    scaled<unsigned>(family, "&scale< unsigned int >");
    scaled<float>(family, "scale<float>");
    CHECK(family.module("scale<unsigned>").symbol("calls").read<int>() == 2);
    CHECK(family.module("scale<float>").symbol("calls").read<int>() == 1);
    CHECK_THROWS_WITH(family.kernel("scale<nothing>"), has("scale<nothing>"));
}

TEST_CASE("threads that want the same instances build each once") {
    NEEDS_GPU();
    const test::Scratch cache;
    Compiler compiler;
    compiler.set_cache_directory(cache.path());
    const Family family(Program(compiler).add_source(family_source));
    std::array<int, 16> results{};
    test::in_threads(16, [&](int thread) {
        results[thread] = scaled<int>(family, instance<int>("scale", thread % 4));
    });
    for (int thread = 0; thread < 16; ++thread) {
        CHECK(results[thread] == 10 + thread % 4);
    }
    CHECK(compiler.counters().compiles == 4);
}
