// Texts in memory, as a debugger finds them.
#include "support/api.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <regex>
#include <set>

using namespace test;

namespace {

const char* const twice = "__device__ __noinline__ int twice(int x) { return 2 * x; }\n";
const char* const lined_caller = "#include \"twice.h\"\n"
                                 "__global__ void k(int* x) { int unused; *x = twice(*x); }\n";

Program with_line_info(const Compiler& owner) {
    return Program(owner)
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

std::size_t sources_under(const std::string& folder) {
    const std::filesystem::recursive_directory_iterator files(folder);
    return std::count_if(begin(files), end(files),
                         [](const auto& file) { return file.path().extension() == ".cu"; });
}

} // namespace

TEST_CASE("line information leads to files that hold the texts in memory, also after a hit") {
    const Scratch scratch;
    const Compiler own = Compiler().set_cache_directory(scratch / "my cache@home");
    for (const jitkiln_cache_outcome outcome :
         {JITKILN_CACHE_OUTCOME_MISS, JITKILN_CACHE_OUTCOME_HIT}) {
        const Binary binary = with_line_info(own).build();
        CHECK(binary.cache_outcome() == outcome);
        const Names paths = files_of(binary);
        REQUIRE(paths.size() == 2);
        CHECK(std::set{read(paths[0]), read(paths[1])} ==
              std::set<std::string>{lined_caller, twice});
        const jitkiln::Diagnostic warning = binary.target().diagnostics().at(0);
        CHECK(warning.file == "odd name.cu");
        CHECK(warning.line == 2);
        CHECK(paths[0].starts_with(scratch / "my cache@home/"));
        std::filesystem::remove(paths[0]);
        std::filesystem::resize_file(paths[1], 1);
    }
    own.clear_cache();
    CHECK(sources_under(scratch.path()) == 0);
}

TEST_CASE("a read-only cache gives its copies of texts, and so its hits") {
    const Scratch scratch;
    const Names paths = files_of(with_line_info(fresh_compiler(scratch)).build());
    const Binary binary =
        with_line_info(fresh_compiler(scratch).set_cache_mode(JITKILN_CACHE_READ_ONLY)).build();
    CHECK(binary.cache_outcome() == JITKILN_CACHE_OUTCOME_HIT);
    CHECK(files_of(binary) == paths);
}

TEST_CASE("texts that the cache cannot take go to a folder that is limited and cleared too") {
    const auto [mode, name] = GENERATE(
        table<jitkiln_cache_mode, std::string>({{JITKILN_CACHE_OFF, "cache"},
                                                {JITKILN_CACHE_READ_ONLY, "cache"},
                                                {JITKILN_CACHE_ON, "a \"quoted\\\ncache"}}));
    const Scratch home;
    const Scratch temporary;
    const ScopedVariable folder("TMPDIR", temporary.path());
    Compiler own = Compiler().set_cache_directory(home / name).set_cache_mode(mode);
    own.set_cache_limits(0, 25000);
    for (int index = 0; index < 4; ++index) {
        const std::string text = saxpy + std::string(10000 + index, ' ');
        const Binary binary = Program(own)
                                  .add_source("a.cu", text)
                                  .add_option("-lineinfo")
                                  .add_target("compute_90")
                                  .build();
        CHECK(read(files_of(binary).at(0)) == text);
    }
    CHECK(sources_under(home.path()) == 0);
    CHECK(sources_under(temporary.path()) == 2);
    own.set_cache_mode(JITKILN_CACHE_ON).clear_cache();
    CHECK(sources_under(temporary.path()) == 0);
}

TEST_CASE("texts are not saved in a folder that others can reach") {
    const Scratch scratch;
    const ScopedVariable folder("TMPDIR", scratch.path());
    const std::string open = scratch / ("jitkiln-sources-" + std::to_string(geteuid()));
    REQUIRE(mkdir(open.c_str(), 0700) == 0);
    REQUIRE(chmod(open.c_str(), 0755) == 0);
    const Compiler uncached = Compiler().set_cache_mode(JITKILN_CACHE_OFF);
    CHECK(with_line_info(uncached).build().target().kernels().size() == 1);
    CHECK(std::filesystem::is_empty(open));
}
