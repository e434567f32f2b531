#include "support/core.hpp"

#include "build/family_program.hpp"

#include <future>

using namespace kiln;
using namespace test;

namespace {

constexpr const char* templates = R"(
using real = float;
template <class T> __global__ void k(T* p) { *p = 1; }
__global__ void plain() {})";

constexpr const char* tiled = R"(
template <int N> __global__ void k(char* p) {
    __shared__ char tile[N];
    tile[*p] = JITKILN_MAX_SHARED_BYTES % 100;
    __syncthreads();
    *p = tile[1];
})";

std::uint32_t max_shared(const BinaryPtr& binary) {
    return binary->targets().at(0).max_shared_bytes;
}

} // namespace

TEST_CASE("each instance is a member of its own, built once for all its spellings") {
    Program made = program(templates);
    made.names = {"k<real>"};
    FamilyProgram family(made);
    CHECK(family.member_of("plain").empty());
    CHECK(family.member_of("&k< real >").empty());
    const std::string member = family.member_of("k<unsigned>");
    const BinaryPtr instance = family.build(member, 0, {});
    CHECK(family.member_of("::k<unsigned int>") == member);
    CHECK(family.build(member, 80, {}) == instance);
    CHECK(status_of([&] { instance->find_kernel(0, "::k<unsigned int>"); }) == JITKILN_OK);
    CHECK(status_of([&] { instance->find_kernel(0, "k<float>"); }) == JITKILN_ERROR_NOT_FOUND);
}

TEST_CASE("which member a name belongs to is the compiler's answer") {
    Program made = program(std::string(templates) + R"(
        template <auto V> __global__ void any() {}
        template <unsigned N> __global__ void typed() {})");
    made.names = {"k<double>"};
    FamilyProgram family(made);
    const auto member_after_build = [&](const char* name) {
        family.build(family.member_of(name), 0, {});
        return family.member_of(name);
    };
    CHECK(member_after_build("any<1>") != member_after_build("any<1ul>"));
    CHECK(member_after_build("any<-1>") != member_after_build("any<-1u>"));
    CHECK(member_after_build("typed<4>") == "typed<4>");
    CHECK(member_after_build("typed<2 + 2>") == "typed<4>");
    CHECK(member_after_build("k<real>") == "k<real>");
    CHECK(member_after_build("k<float>") == "k<real>");
    CHECK(member_after_build("k<decltype(1.0)>") == "k<decltype(1.0)>");
    CHECK(member_after_build("k<double>") == "k<decltype(1.0)>");
    CHECK(family.name_in_member("k<double>") == "k<decltype(1.0)>");

    CHECK(status_of([&] { member_after_build("k<int int>"); }) == JITKILN_ERROR_COMPILE);
    CHECK(member_after_build("k<int>") == "k<int>");
    CHECK(status_of([&] { member_after_build("k<int int>"); }) == JITKILN_ERROR_COMPILE);
}

TEST_CASE("a name of JITKILN_MAX_SHARED_BYTES that is not compiled keeps no member out") {
    FamilyProgram family(program(R"(
        #if 0
        JITKILN_MAX_SHARED_BYTES
        #endif
        template <int N> __global__ void k(char* p) {
            __shared__ char tile[N];
            tile[*p] = 1;
            __syncthreads();
            *p = tile[1];
        })"));
    family.build("k<1024>", 0, {});
    CHECK(max_shared(family.build("k<4096>", 0, {})) == 0);
}

TEST_CASE("with no target, a member has code that runs on the device") {
    Program made = program(templates);
    made.targets.clear();
    FamilyProgram family(made);
    REQUIRE(family.needs_device());
    CHECK(family.build("", 86, {})->targets().at(0).architecture.name() == "sm_86");
    const BinaryPtr future = family.build("", 990, {});
    CHECK(future->targets().at(0).architecture.is_virtual);
    CHECK(future->targets()[0].cuda_version >= 12000);
    CHECK(future->target_for(990) == 0);
    CHECK(status_of([&] { family.build("", 35, {}); }) == JITKILN_ERROR_UNSUPPORTED);
}

TEST_CASE("a device gets machine code before PTX, and newer before older") {
    std::vector<Target> targets;
    for (const char* name : {"compute_75", "compute_86", "sm_80", "sm_86", "sm_90", "sm_90a"}) {
        targets.emplace_back().architecture = Architecture::parse(name);
    }
    const Binary binary(nullptr, targets, JITKILN_OUTPUT_LOADABLE, JITKILN_CACHE_OUTCOME_OFF);
    CHECK(binary.target_for(70) == std::nullopt);
    CHECK(binary.target_for(75) == 0);
    CHECK(binary.target_for(80) == 2);
    CHECK(binary.target_for(89) == 3);
    CHECK(binary.target_for(90) == 5);
    CHECK(binary.target_for(120) == 1);
}

TEST_CASE("sources are frozen, and a changed header stops new members until it is put back") {
    const Scratch scratch;
    Program made = program("");
    made.inputs = {
        {scratch.write("k.cu", std::string("#include <h.h>") + templates), {}, true, {}}};
    made.include_paths = {scratch / "first", scratch / "second"};
    scratch.write("first/unrelated.h", "");
    scratch.write("second/h.h", "// one");
    FamilyProgram family(made);
    scratch.write("k.cu", "#error not frozen");
    const BinaryPtr old = family.build("k<int>", 0, {});

    scratch.write("second/h.h", "// two");
    CHECK(family.build("k<int>", 0, {}) == old);
    CHECK_THROWS_WITH(family.build("k<char>", 0, {}), has("second/h.h' has changed"));
    scratch.write("second/h.h", "// one");
    CHECK_NOTHROW(family.build("k<char>", 0, {}));
    scratch.write("first/h.h", "// shadow");
    CHECK(status_of([&] { family.build("k<long>", 0, {}); }) == JITKILN_ERROR_CONFLICT);
}

TEST_CASE("the first member with a kernel fixes JITKILN_MAX_SHARED_BYTES") {
    FamilyProgram family(program(tiled));
    family.build("", 0, {});
    CHECK(max_shared(family.build("k<2048>", 0, {})) == 232448 - 2048);
    CHECK(max_shared(family.build("k<1024>", 0, {})) == 232448 - 2048);
    CHECK_THROWS_WITH(family.build("k<4096>", 0, {}), has("4096") && has("230400"));
}

TEST_CASE("members that race agree on JITKILN_MAX_SHARED_BYTES, or one does not fit", "[threads]") {
    FamilyProgram family(program(tiled));
    auto small = std::async(std::launch::async, [&] { return family.build("k<256>", 0, {}); });
    const jitkiln_status large = status_of([&] { family.build("k<512>", 0, {}); });
    CHECK((large == JITKILN_OK || large == JITKILN_ERROR_LIMIT));
    CHECK(max_shared(small.get()) == 232448 - (large == JITKILN_OK ? 512 : 256));
}

TEST_CASE("threads that want one member build it once, even with no cache", "[threads]") {
    Program made = program(templates);
    made.compiler = std::make_shared<Compiler>(build_path("jitkiln-worker"));
    made.compiler->configure([](Settings& settings) { settings.cache_mode = JITKILN_CACHE_OFF; });
    FamilyProgram family(made);
    const auto build_in_threads = [&](const std::string& member) {
        std::vector<std::future<jitkiln_status>> threads(4);
        for (auto& thread : threads) {
            thread = std::async(std::launch::async,
                                [&] { return status_of([&] { family.build(member, 0, {}); }); });
        }
        std::vector<jitkiln_status> statuses;
        statuses.reserve(threads.size());
        for (auto& thread : threads) {
            statuses.push_back(thread.get());
        }
        return statuses;
    };
    CHECK(build_in_threads("k<int>") == std::vector<jitkiln_status>(4, JITKILN_OK));
    CHECK(made.compiler->counters().compiles == 1);
    CHECK(build_in_threads("k<none>") == std::vector<jitkiln_status>(4, JITKILN_ERROR_COMPILE));
}

TEST_CASE("the instances of a family get one layout of each type") {
    if (std::string why_not; !find_nvcc(find_toolkit(std::nullopt), why_not)) {
        skip(why_not);
        return;
    }
    const Program made = program(R"(
        #ifdef __CUDACC_RTC__
        typedef int P;
        #else
        typedef long P;
        #endif
        template <class T> __global__ void k(P) {})");
    FamilyProgram nvcc_first(made);
    nvcc_first.build("k<FILE>", 0, {});
    CHECK(nvcc_first.build("k<int>", 0, {})->targets()[0].reflection.kernels.at(0).params[0].size ==
          8);
    FamilyProgram nvrtc_first(made);
    nvrtc_first.build("k<int>", 0, {});
    CHECK(status_of([&] { nvrtc_first.build("k<FILE>", 0, {}); }) == JITKILN_ERROR_CONFLICT);
}
