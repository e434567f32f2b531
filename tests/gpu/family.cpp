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

Family separate(const Program& program) {
    Family family(program);
    family.set_separate_variables();
    return family;
}

} // namespace

TEST_CASE("a family's constants reach instances made before and after") {
    NEEDS_GPU();
    const Family family = separate(test::program(family_source));
    family.write_constant("offset", 5);
    CHECK(scaled<int>(family, "scale<int>") == 15);
    family.write_constant("factor", 3);
    CHECK(scaled<int>(family, "scale<int>") == 35);
    CHECK(scaled<double>(family, "scale<double>") == 35);
    CHECK_THROWS_WITH(family.write_constant("calls", 1), has("not a __constant__"));
    CHECK_THROWS_WITH(family.write_constant("factor", 1.0), has("has 4 bytes"));
    CHECK_THROWS_WITH(family.write_constant("facter", 1), has("'factor'"));
}

TEST_CASE("instances from one run of the compiler each give their own result") {
    NEEDS_GPU();
    Compiler compiler;
    compiler.set_worker_count(1);
    const Family family = separate(Program(compiler).add_source(family_source));
    const std::vector<Job> jobs = family.start_all({"scale<int>", "scale<double>", "scale<short>"});
    family.write_constant("offset", 5);
    CHECK(scaled<int>(family, "scale<int>") == 15);
    family.write_constant("factor", 3);
    CHECK(scaled<double>(family, "scale<double>") == 35);
    CHECK(scaled<short>(family, "scale<short>") == 35);
    CHECK(jobs[0].binary().bundle() == jobs[2].binary().bundle());
}

TEST_CASE("each instance is one module, with its own device variables if those are asked for") {
    NEEDS_GPU();
    const Family family = separate(test::program(family_source));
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
    const Family family = separate(Program(compiler).add_source(family_source));
    std::array<int, 16> results{};
    test::in_threads(16, [&](int thread) {
        results[thread] = scaled<int>(family, instance<int>("scale", thread % 4));
    });
    for (int thread = 0; thread < 16; ++thread) {
        CHECK(results[thread] == 10 + thread % 4);
    }
    CHECK(compiler.counters().compiles == 4);
}

TEST_CASE("instances share a variable in one module, and never split it") {
    NEEDS_GPU();
    Program program = test::program(R"(
        __device__ double total;
        template <class T> __global__ void reduce(T x) { total += x; }
        template <class T> __global__ void finish(T* out) { *out = total; })");
    const auto sum = [](const Family& family) {
        const Buffer<double> out(1);
        family.launch("reduce<double>", {1, 1}, 7.0);
        family.launch("finish<double>", {1, 1}, out);
        return out.read()[0];
    };
    CHECK_THROWS_WITH(sum(Family(program)), has("their own copy of 'total'"));
    CHECK(sum(Family(program.add_name("reduce<double>").add_name("finish<double>"))) == 7);
}

TEST_CASE("specialization values that are set on a family or a module reach its launches") {
    NEEDS_GPU();
    const Family family(test::program(R"(
        JITKILN_SPEC(int, factor, 1);
        template <class T> __global__ void scale(T* x) { *x *= factor; })"));
    CHECK(scaled<int>(family, "scale<int>") == 10);
    family.set_spec("factor", 3);
    CHECK(scaled<int>(family, "scale<int>") == 30);
    CHECK(scaled<float>(family, "scale<float>") == 30);
    family.module("scale<int>").set_spec("factor", 4);
    CHECK(scaled<int>(family, "scale<int>") == 40);
    CHECK(scaled<float>(family, "scale<float>") == 30);
}
