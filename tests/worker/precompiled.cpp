#include "rig.hpp"

#include "base/file.hpp"
#include "base/serial.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

using namespace std::chrono_literals;
using test::error_of;
using test::eventually;
using test::has;

namespace {

// Heavy by its size, yet quick to compile.
const std::string ballast = "/*" + std::string(300'000, ' ') + "*/\n";
const std::string kernel = "extern \"C\" __global__ void NAME() {}\n";
const std::string heavy_source = "#include <heavy.h>\n" + kernel;

kiln::PoolTuning eager() {
    kiln::PoolTuning tuning;
    tuning.precompile_delay = 0ms;
    tuning.precompile_niceness = 0; // or a busy machine would starve the tests
    return tuning;
}

struct PchRig : test::Rig {
    PchRig() : test::Rig(eager()) {
        folder.write("late/heavy.h", "#include <small.h>\n" + ballast);
        folder.write("late/small.h", "#define NAME first\n");
    }

    bool lacks_pch() {
        const bool lacks = pool->examine_toolkit(settings).nvrtc_version < 12080;
        if (lacks) {
            test::skip("this NVRTC has no precompiled headers");
        }
        return lacks;
    }

    kiln::Step<kiln::CompileResult> build(kiln::CompileRequest request) {
        request.options.insert(request.options.end(), {"-Iearly", "-Ilate"});
        return pool->compile(settings, request);
    }
    std::string ptx_of(const kiln::CompileRequest& request) {
        return std::string(build(request).result.image.view());
    }

    /// What the log says of the `count`th attempt to precompile.
    std::string await_attempt(std::size_t count = 1) {
        eventually([&] { return logged(" the includes of").size() >= count; });
        return logged(" the includes of").at(count - 1);
    }
    kiln::Step<kiln::CompileResult> warm_up(const kiln::CompileRequest& request) {
        auto step = build(request);
        REQUIRE(await_attempt() == "precompiled the includes of 'main.cu'");
        return step;
    }
    std::size_t uses() { return logged("used the precompiled includes").size(); }
};

} // namespace

TEST_CASE("CUB gives the same image, log, names and reads with precompiled includes") {
    PchRig rig;
    if (rig.lacks_pch()) {
        return;
    }
    // Without the seed, names of internal symbols hold the time and the process number.
    auto request = test::source(R"(#include <cub/block/block_reduce.cuh>
template <class T> __global__ void sum(T* values) {
    using Reduce = cub::BlockReduce<T, 128>;
    __shared__ typename Reduce::TempStorage storage;
    values[0] = Reduce(storage).Sum(values[threadIdx.x]);
}
__global__ void careless() { int unused; }
)",
                                {"--frandom-seed=1", "-lineinfo"});
    request.format = JITKILN_FORMAT_CUBIN;
    request.names = {"sum<float>"};
    const auto plain = rig.warm_up(request);
    const auto fast = rig.build(request);
    CHECK(rig.uses() == 1);
    CHECK_THAT(plain.result.log, has("unused"));
    CHECK(fast.result.log == plain.result.log);
    CHECK(kiln::hash(kiln::encode(fast.result)) == kiln::hash(kiln::encode(plain.result)));
    CHECK(kiln::hash(kiln::encode(fast.reads)) == kiln::hash(kiln::encode(plain.reads)));

    request.names = {"sum<int>"};
    CHECK(rig.build(request).result.lowered_names.at("sum<int>") == "_Z3sumIiEvPT_");
    CHECK(rig.uses() == 2);
    CHECK(rig.logged(" the includes of").size() == 1);
}

TEST_CASE("precompiled includes serve edits below them, and report their errors", "[threads]") {
    PchRig rig;
    if (rig.lacks_pch()) {
        return;
    }
    const std::string start = "#include <heavy.h>\n#include \"mine.h\"\n";
    rig.folder.write("mine.h", "\n");
    rig.warm_up(test::source(start + kernel));

    rig.folder.write("mine.h", "extern \"C\" __global__ void added() {}\n");
    CHECK_THAT(rig.ptx_of(test::source(start + kernel)),
               has(".entry first") && has(".entry added"));
    const auto error = error_of([&] { rig.build(test::source(start + "\nint = oops;\n")); });
    CHECK(error.diagnostics.at(0).line == 4);
    CHECK(rig.uses() >= 2);
    CHECK(rig.logged(" the includes of").size() == 1);
}

TEST_CASE("precompiled includes are never used once they are stale") {
    PchRig rig;
    if (rig.lacks_pch()) {
        return;
    }
    rig.folder.write("late/small.h", R"(#if __has_include(<flag.h>) || defined(FLAG)
#define NAME other
#else
#include <name.h>
#endif
)");
    const std::string name = rig.folder.write("late/name.h", "#define NAME first\n");
    auto request = test::source(heavy_source);
    rig.warm_up(request);
    CHECK_THAT(rig.ptx_of(request), has(".entry first"));
    REQUIRE(rig.uses() == 1);

    SECTION("an edit that keeps the size and the time") {
        struct stat before {};
        stat(name.c_str(), &before);
        rig.folder.write("late/name.h", "#define NAME other\n");
        const std::array<timespec, 2> times{before.st_atim, before.st_mtim};
        utimensat(AT_FDCWD, name.c_str(), times.data(), 0);
    }
    SECTION("a new header that shadows an old one") {
        rig.folder.write("early/name.h", "#define NAME other\n");
    }
    SECTION("a header in memory that shadows one on disk") {
        request.headers["name.h"] = kiln::Blob("#define NAME other\n");
    }
    SECTION("a new answer to __has_include") {
        rig.folder.write("late/flag.h", "");
    }
    SECTION("another option") {
        request.options = {"-DFLAG"};
    }
    SECTION("a macro above the includes") {
        request.text = kiln::Blob("#define FLAG\n" + heavy_source);
    }
    SECTION("another preamble") {
        request.preamble = "#define FLAG\n";
    }
    SECTION("another directory") {
        rig.folder.write("elsewhere/late/heavy.h", "#define NAME other\n" + ballast);
        rig.settings.directory = rig.folder / "elsewhere";
    }
    CHECK_THAT(rig.ptx_of(request), has(".entry other"));
    CHECK(rig.uses() == 1);

    CHECK_THAT(rig.await_attempt(2), !has("not"));
    CHECK_THAT(rig.ptx_of(request), has(".entry other"));
}

TEST_CASE("an edit of a header in memory is seen through precompiled includes") {
    PchRig rig;
    if (rig.lacks_pch()) {
        return;
    }
    auto request = test::source(heavy_source);
    request.headers["small.h"] = kiln::Blob("#define NAME before\n");
    rig.warm_up(request);
    request.headers["small.h"] = kiln::Blob("#define NAME after\n");
    CHECK_THAT(rig.ptx_of(request), has(".entry after"));
}

TEST_CASE("a file that takes over the inode of a precompiled header is not mistaken for it") {
    PchRig rig;
    if (rig.lacks_pch()) {
        return;
    }
    const std::string once = "#pragma once\n#define NAME first\n";
    const std::string small = rig.folder.write("late/small.h", once);
    rig.warm_up(test::source(heavy_source));
    REQUIRE(std::rename(small.c_str(), (rig.folder / "mine.h").c_str()) == 0);
    rig.folder.write("late/small.h", once);
    rig.folder.write("mine.h", "#undef NAME\n#define NAME mine\n");
    CHECK_THAT(rig.ptx_of(test::source("#include <heavy.h>\n#include \"mine.h\"\n" + kernel)),
               has(".entry mine"));
}

TEST_CASE("precompiled includes are stale once a link to a header has become a copy") {
    PchRig rig;
    if (rig.lacks_pch()) {
        return;
    }
    const std::string once = "#pragma once\n#ifdef NAME\n#undef NAME\n#define NAME twice\n"
                             "#else\n#define NAME once\n#endif\n";
    rig.folder.write("late/small.h", "#include <a.h>\n#include <b.h>\n");
    rig.folder.write("late/a.h", once);
    const std::string link = rig.folder / "late/b.h";
    REQUIRE(symlink("a.h", link.c_str()) == 0);
    rig.warm_up(test::source(heavy_source));
    CHECK_THAT(rig.ptx_of(test::source(heavy_source)), has(".entry once"));
    CHECK(rig.uses() == 1);
    REQUIRE(unlink(link.c_str()) == 0);
    rig.folder.write("late/b.h", once);
    CHECK_THAT(rig.ptx_of(test::source(heavy_source)), has(".entry twice"));
}

TEST_CASE("a template in the includes still sees an overload below them") {
    PchRig rig;
    if (rig.lacks_pch()) {
        return;
    }
    rig.folder.write("late/small.h", R"(struct Tag {};
template <class T> __device__ int pick(T, long) { return 111; }
template <class T> __device__ int call(T tag) { return pick(tag, 0); }
extern "C" __global__ void k(int* p) { *p = call(Tag()); }
)");
    const auto request =
        test::source("#include <heavy.h>\n__device__ int pick(Tag, int) { return 222; }\n");
    const auto plain = rig.warm_up(request);
    CHECK(rig.ptx_of(request) == plain.result.image.view());
    CHECK(rig.uses() == 1);
}

TEST_CASE("precompiled includes repeat their warnings, in order") {
    PchRig rig;
    if (rig.lacks_pch()) {
        return;
    }
    rig.folder.write("late/small.h", "__device__ void f() { int above; }\n");
    const auto request = test::source("#include <heavy.h>\n__device__ void g() { int below; }\n");
    const auto plain = rig.warm_up(request);
    CHECK_THAT(plain.result.log, has("above") && has("below"));
    CHECK(rig.build(request).result.log == plain.result.log);
    CHECK(rig.uses() == 1);
}

TEST_CASE("includes that use the clock are not precompiled") {
    PchRig rig;
    if (rig.lacks_pch()) {
        return;
    }
    rig.folder.write("late/small.h", "__device__ char now[] = __TIME__;\n");
    rig.build(test::source(heavy_source));
    CHECK_THAT(rig.await_attempt(), has("did not precompile") && has("__TIME__"));
    CHECK_THAT(rig.build(test::source(heavy_source)).reads.uncacheable, has("__TIME__"));
}

TEST_CASE("precompiling gives way to a build that needs its place", "[threads]") {
    PchRig rig;
    if (rig.lacks_pch()) {
        return;
    }
    rig.settings.worker_count = 1;
    // The first compile gets past the pipe. Precompiling then meets it again, and hangs.
    rig.folder.write("late/small.h", rig.pause_at("pipe.h"));
    auto first = std::async(std::launch::async, [&] { rig.build(test::source(heavy_source)); });
    close(open((rig.folder / "pipe.h").c_str(), O_WRONLY | O_CLOEXEC));
    first.get();
    const int background = rig.await_worker(2);

    CHECK_THAT(rig.ptx(test::saxpy), has(".entry saxpy"));
    CHECK_THAT(rig.await_attempt(), has("a build needs the place"));
    CHECK(eventually([&] { return test::process_state(background) == 0; }));
}

TEST_CASE("precompiled includes are kept in memory alone, and may die with their worker") {
    PchRig rig;
    const test::ScopedVariable variable("TMPDIR", rig.folder / "missing");
    if (rig.lacks_pch()) {
        return;
    }
    rig.warm_up(test::source(heavy_source));
    kill(rig.workers().back(), SIGKILL);
    CHECK_THAT(rig.ptx_of(test::source(heavy_source)), has(".entry first"));
    CHECK(kiln::list_directory(rig.folder.path()) == std::vector<std::string>{"late"});
}
