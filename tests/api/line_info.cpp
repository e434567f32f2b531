// Texts in memory, as a debugger finds them.
#include "support.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <regex>
#include <set>

using namespace test;

namespace {

const char* const twice = "__device__ __noinline__ int twice(int x) { return 2 * x; }\n";
const char* const lined_caller = "#include \"twice.h\"\n"
                                 "__global__ void k(int* x) { int unused; *x = twice(*x); }\n";

Program with_line_info() {
    return Program(compiler())
        .add_source("odd name.cu", lined_caller)
        .add_header("twice.h", twice)
        .add_option("-lineinfo")
        .add_target("compute_90");
}

Names files_of(const Binary& binary) {
    const std::string ptx = image_of(binary);
    const std::regex file(R"re(\.file\s+\d+ "([^"]*)")re");
    Names paths;
    for (std::sregex_iterator match(ptx.begin(), ptx.end(), file), end; match != end; ++match) {
        paths.push_back((*match)[1]);
    }
    return paths;
}

} // namespace

TEST_CASE("line information leads to files that hold the texts in memory, also after a hit") {
    const Scratch scratch;
    const ScopedVariable folder("TMPDIR", scratch.path());
    for (const jitkiln_cache_outcome outcome :
         {JITKILN_CACHE_OUTCOME_MISS, JITKILN_CACHE_OUTCOME_HIT}) {
        const Binary binary = with_line_info().build();
        CHECK(binary.cache_outcome() == outcome);
        const Names paths = files_of(binary);
        REQUIRE(paths.size() == 2);
        CHECK(std::set{read(paths[0]), read(paths[1])} ==
              std::set<std::string>{lined_caller, twice});
        const jitkiln::Diagnostic warning = binary.target().diagnostics().at(0);
        CHECK(warning.file == "odd name.cu");
        CHECK(warning.line == 2);
        std::filesystem::remove_all(std::filesystem::path(paths[0]).parent_path().parent_path());
    }
}

TEST_CASE("texts are not saved in a folder that others can reach") {
    const Scratch scratch;
    const ScopedVariable folder("TMPDIR", scratch.path());
    const std::string open = scratch / ("jitkiln-sources-" + std::to_string(geteuid()));
    REQUIRE(mkdir(open.c_str(), 0700) == 0);
    REQUIRE(chmod(open.c_str(), 0755) == 0);
    CHECK(with_line_info().build().target().kernels().size() == 1);
    CHECK(std::filesystem::is_empty(open));
}
