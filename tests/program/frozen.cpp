#include "support.hpp"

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
    FamilyProgram frozen(made);
    CHECK(frozen.member_of("plain").empty());
    CHECK(frozen.member_of("&k< real >").empty());
    const std::string member = frozen.member_of("k<unsigned>");
    CHECK(frozen.member_of("::k<unsigned int>") == member);
    const BinaryPtr instance = frozen.build(member, 0, {});
    CHECK(frozen.build(member, 80, {}) == instance);
    CHECK(status_of([&] { instance->find_kernel(0, "::k<unsigned int>"); }) == JITKILN_OK);
    CHECK(status_of([&] { instance->find_kernel(0, "k<float>"); }) == JITKILN_ERROR_NOT_FOUND);
}

TEST_CASE("with no target, a member has code that runs on the device") {
    Program made = program(templates);
    made.targets.clear();
    FamilyProgram frozen(made);
    REQUIRE(frozen.needs_device());
    CHECK(frozen.build("", 86, {})->targets().at(0).architecture.name() == "sm_86");
    const BinaryPtr future = frozen.build("", 990, {});
    CHECK(future->targets().at(0).architecture.is_virtual);
    CHECK(future->targets()[0].cuda_version >= 12000);
    CHECK(future->target_for(990) == 0);
    CHECK(status_of([&] { frozen.build("", 35, {}); }) == JITKILN_ERROR_UNSUPPORTED);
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
    FamilyProgram frozen(made);
    scratch.write("k.cu", "#error not frozen");
    const BinaryPtr old = frozen.build("k<int>", 0, {});

    scratch.write("second/h.h", "// two");
    CHECK(frozen.build("k<int>", 0, {}) == old);
    CHECK_THROWS_WITH(frozen.build("k<char>", 0, {}), has("second/h.h' has changed"));
    scratch.write("second/h.h", "// one");
    CHECK_NOTHROW(frozen.build("k<char>", 0, {}));
    scratch.write("first/h.h", "// shadow");
    CHECK(status_of([&] { frozen.build("k<long>", 0, {}); }) == JITKILN_ERROR_CONFLICT);
}

TEST_CASE("the first member with a kernel fixes JITKILN_MAX_SHARED_BYTES") {
    FamilyProgram frozen(program(tiled));
    frozen.build("", 0, {});
    CHECK(max_shared(frozen.build("k<2048>", 0, {})) == 232448 - 2048);
    CHECK(max_shared(frozen.build("k<1024>", 0, {})) == 232448 - 2048);
    CHECK_THROWS_WITH(frozen.build("k<4096>", 0, {}), has("4096") && has("230400"));
}

TEST_CASE("members that race agree on JITKILN_MAX_SHARED_BYTES, or one does not fit", "[threads]") {
    FamilyProgram frozen(program(tiled));
    auto small = std::async(std::launch::async, [&] { return frozen.build("k<256>", 0, {}); });
    const jitkiln_status large = status_of([&] { frozen.build("k<512>", 0, {}); });
    CHECK((large == JITKILN_OK || large == JITKILN_ERROR_LIMIT));
    CHECK(max_shared(small.get()) == 232448 - (large == JITKILN_OK ? 512 : 256));
}

TEST_CASE("threads that want one member build it once, even with no cache", "[threads]") {
    Program made = program(templates);
    made.compiler = std::make_shared<Compiler>(build_path("jitkiln-worker"));
    made.compiler->configure([](Settings& settings) { settings.cache_mode = JITKILN_CACHE_OFF; });
    FamilyProgram frozen(made);
    const auto build_in_threads = [&](const std::string& member) {
        std::vector<std::future<jitkiln_status>> threads(4);
        for (auto& thread : threads) {
            thread = std::async(std::launch::async,
                                [&] { return status_of([&] { frozen.build(member, 0, {}); }); });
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
