#include "rig.hpp"

#include "base/file.hpp"
#include "cache/disk.hpp"
#include "compile/precompile_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>

using test::has;

namespace {

// Heavy by its size, yet quick to compile.
const std::string ballast = "/*" + std::string(300'000, ' ') + "*/\n";
const std::string named_kernel = "extern \"C\" __global__ void NAME() {}\n";
const std::string heavy_source = "#include <heavy.h>\n" + named_kernel;

struct PchRig : test::Rig {
    PchRig() {
        folder.write("late/heavy.h", "#include <small.h>\n" + ballast);
        folder.write("late/small.h", "#define NAME first\n");
    }

    bool lacks_pch() {
        const bool lacks = run<kiln::ExamineToolkitStep>({}).result.nvrtc_version < 12080;
        if (lacks) {
            test::skip("this NVRTC has no precompiled headers");
        }
        return lacks;
    }

    kiln::Reply reply_to(kiln::CompileRequest request, const kiln::StepStore& with) {
        request.options.include_paths = {folder / "early", folder / "late"};
        return pool->run({toolkit, directory, kiln::StepCall::of<kiln::NvrtcStep>(request), with},
                         settings);
    }

    /// Gives the result, which must be that of a plain compile in every field, as must the reads.
    kiln::CompileResult build(const kiln::CompileRequest& request) {
        kiln::Reply ours = reply_to(request, store);
        kiln::Reply plain = reply_to(request, {});
        auto result = kiln::decode<kiln::CompileResult>(ours.result.view());
        CHECK(result.log == kiln::decode<kiln::CompileResult>(plain.result.view()).log);
        CHECK(ours.result.view() == plain.result.view());
        for (kiln::Reads* reads : {&ours.reads, &plain.reads}) {
            // NVRTC looks at the source's folder as it starts, and a folder is no file.
            std::erase(reads->absent, folder / "folder");
            for (kiln::FileRead& file : reads->files) {
                file.stamp = {}; // a file gets one when it is old enough
            }
        }
        CHECK(kiln::encode(ours.reads) == kiln::encode(plain.reads));
        return result;
    }
    std::string ptx_of(const kiln::CompileRequest& request) {
        return std::string(build(request).image.view());
    }

    void warm_up(const kiln::CompileRequest& request) {
        reply_to(request, store);
        REQUIRE(attempts() == 0);
        build(request);
        CAPTURE(logged(" includes"));
        REQUIRE(uses() == 1);
    }
    std::size_t attempts() { return logged("precompiles the includes").size(); }
    std::size_t uses() { return logged("uses the precompiled").size(); }

    /// Of the includes, which came before that of the test of NVRTC.
    std::string pch_path() const {
        std::filesystem::path oldest;
        for (const auto& file : std::filesystem::recursive_directory_iterator(cache.path())) {
            if (file.path().extension() == ".pch" && file.file_size() > 1'000'000 &&
                (oldest.empty() || file.last_write_time() < last_write_time(oldest))) {
                oldest = file;
            }
        }
        return oldest;
    }

    test::Scratch cache;
    kiln::StepStore store{cache.path(), std::uint64_t{1} << 30U, true, {}};
};

} // namespace

TEST_CASE("precompiled includes serve other bodies, names, instances, macros and workers") {
    PchRig rig;
    if (rig.lacks_pch()) {
        return;
    }
    const std::string start = "#include <heavy.h>\n#include \"mine.h\"\n";
    rig.folder.write("mine.h", "\n");
    rig.warm_up(test::source(start + named_kernel));
    rig.settings.toolkit_state.low = 1; // which takes a new worker

    rig.folder.write("mine.h", "extern \"C\" __global__ void added() {}\n");
    CHECK_THAT(rig.ptx_of(test::source(start + named_kernel)),
               has(".entry first") && has(".entry added"));
    CHECK(rig.build(test::source(start + "\nint = oops;\n")).refusal->diagnostics.at(0).line == 4);

    auto other = test::source("// A comment.\n#define SEVENTY \\\n 70\n#include <heavy.h>\n"
                              "template <int> __global__ void k(int* p) {\n"
                              "    *p = VALUE + SEVENTY + __LINE__; }\n",
                              {"-DVALUE=4100", "-Xptxas=-O1"});
    other.name = "folder/other.cu";
    other.names = {"k<3>"};
    other.preamble = "#define JITKILN_MAX_SHARED_BYTES 1000\n";
    const std::size_t before = rig.uses();
    CHECK_THAT(rig.ptx_of(other), has(" 4176;"));
    CHECK(rig.uses() == before + 1);
    CHECK(rig.attempts() == 1);
    CHECK(rig.workers().size() == 2);
}

TEST_CASE("a macro that the includes mention in any way stays above them") {
    PchRig rig;
    if (rig.lacks_pch()) {
        return;
    }
    rig.folder.write("late/small.h", R"(#define JOIN(a, b) a##b
#if JOIN(PAS, TED) || defined(TESTED)
#define NAME other
#else
#define NAME first
#endif
#undef REMOVED
)");
    rig.warm_up(test::source(heavy_source));
    CHECK_THAT(rig.ptx_of(test::source(heavy_source, {"-DPASTED"})), has(".entry other"));
    CHECK_THAT(rig.ptx_of(test::source("#define TESTED\n" + heavy_source)), has(".entry other"));
    CHECK_THAT(
        rig.ptx_of(test::source(heavy_source + "#ifdef REMOVED\n#error\n#endif\n", {"-DREMOVED"})),
        has(".entry first"));
    CHECK(rig.uses() == 1);
    CHECK(rig.attempts() == 1);

    CHECK_THAT(rig.ptx_of(test::source(heavy_source, {"-DPASTED"})), has(".entry other"));
    CHECK(rig.attempts() == 2);
    CHECK_THAT(rig.ptx_of(test::source(heavy_source, {"-DPASTED=0"})), has(".entry first"));
}

TEST_CASE("precompiled includes are never used once they are stale") {
    PchRig rig;
    if (rig.lacks_pch()) {
        return;
    }
    rig.folder.write("late/small.h", R"(#if __has_include(<flag.h>) || defined(_FLAG)
#define NAME other
#else
#include <name.h>
#endif
)");
    const std::string name = rig.folder.write("late/name.h", "#define NAME first\n");
    rig.folder.write("heavy.h", "#include <heavy.h>\n");
    auto request = test::source("#include \"heavy.h\"\n" + named_kernel);
    rig.warm_up(request);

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
    SECTION("another preamble") {
        request.preamble = "#define _FLAG\n";
    }
    SECTION("another directory") {
        rig.folder.write("elsewhere/heavy.h", "#define NAME other\n" + ballast);
        rig.directory = rig.folder / "elsewhere";
    }
    SECTION("a source in another folder") {
        rig.folder.write("elsewhere/heavy.h", "#define NAME other\n" + ballast);
        request.name = "elsewhere/main.cu";
    }
    CHECK_THAT(rig.ptx_of(request), has(".entry other"));
    CHECK(rig.uses() == 1);
    CHECK_THAT(rig.ptx_of(request), has(".entry other"));
    CHECK(rig.uses() == 2);
}

TEST_CASE("a header in memory that changes for each build is not precompiled again") {
    PchRig rig;
    if (rig.lacks_pch()) {
        return;
    }
    auto request = test::source(heavy_source);
    request.headers["small.h"] = kiln::Blob("#define NAME before\n");
    rig.warm_up(request);
    for (const std::string name : {"second", "third", "fourth"}) {
        request.headers["small.h"] = kiln::Blob("#define NAME " + name + "\n");
        CHECK_THAT(rig.ptx_of(request), has(".entry " + name));
    }
    CHECK(rig.attempts() == 1);
}

TEST_CASE("#pragma once goes by the files as they are now") {
    PchRig rig;
    if (rig.lacks_pch()) {
        return;
    }
    const std::string once = "#pragma once\n#ifdef NAME\n#undef NAME\n#define NAME twice\n"
                             "#else\n#define NAME once\n#endif\n";
    const std::string small = rig.folder.write("late/small.h", once);
    const std::string link = rig.folder / "mine.h";
    const auto request = test::source("#include <heavy.h>\n#include \"mine.h\"\n" + named_kernel);
    REQUIRE(symlink("late/small.h", link.c_str()) == 0);
    rig.warm_up(request);
    CHECK_THAT(rig.ptx_of(request), has(".entry once"));

    // The other file takes over the inode of the precompiled one.
    REQUIRE(std::rename(small.c_str(), link.c_str()) == 0);
    rig.folder.write("late/small.h", once);
    CHECK_THAT(rig.ptx_of(request), has(".entry twice"));
    CHECK(rig.uses() == 3);
}

TEST_CASE("precompiled includes keep their warnings, doubts, kernels and watched words") {
    PchRig rig;
    if (rig.lacks_pch()) {
        return;
    }
    rig.folder.write("late/small.h", R"(#include <sys/uio.h>
__device__ void f() { int above; }
enum Colour { red };
extern "C" __global__ void in_header(Colour) {}
__constant__ const int watched = 1;
#ifdef __GNUC__
#endif
)");
    auto request = test::source("#define MY_LENGTH 1\n#include <heavy.h>\n"
                                "__device__ void g() { int below; }\n");
    request.watched_words = {"watched"};
    rig.warm_up(request);
    const kiln::CompileResult result = rig.build(request);
    CHECK_THAT(result.log, has("above") && has("below"));
    CHECK(result.doubt.weight == kiln::Doubt::serious);
    CHECK(result.seen_words == request.watched_words);
    CHECK(result.signatures.contains("in_header"));

    request.text = kiln::Blob(std::string(request.text.view()) + "#define MY_LENGTH 2\n");
    CHECK_THAT(rig.build(request).log, has("declared at line 1)"));
}

TEST_CASE("what a precompiled header has set stays set below it") {
    PchRig rig;
    if (rig.lacks_pch()) {
        return;
    }
    rig.folder.write("late/small.h", R"(#pragma pack(push, 2)
#pragma nv_diag_suppress 177
#ifdef __COUNTER__
enum { counted = __COUNTER__ + __COUNTER__ };
#endif
struct Tag {};
template <class T> __device__ int pick(T, long) { return 111; }
template <class T> __device__ int call(T tag) { return pick(tag, 0); }
extern "C" __global__ void early(int* p) { *p = call(Tag()); }
)");
    const auto request = test::source(R"(#include <heavy.h>
struct Packed { char c; double d; };
#pragma pack(pop)
struct Loose { char c; double d; };
__device__ int pick(Tag, int) { return 222; }
extern "C" __global__ void k(int* p) {
    int unused;
    *p = 1000 * sizeof(Packed) + sizeof(Loose);
#ifdef __COUNTER__
    p[1] = __COUNTER__;
#endif
})");
    rig.warm_up(request);
    CHECK_THAT(rig.ptx_of(request), has(" 10016;") && has(" 222;"));
    CHECK(rig.logged("without the precompiled").empty());
}

TEST_CASE("includes that cannot be precompiled are compiled plainly, and not tried each time") {
    PchRig rig;
    if (rig.lacks_pch()) {
        return;
    }
    std::string reason;
    std::string source = heavy_source;
    SECTION("they use the clock") {
        rig.folder.write("late/small.h", "#define NOW __TIME__\n");
        reason = "__TIME__";
    }
    SECTION("they leave a scope open") {
        rig.folder.write("late/small.h", "namespace open {\n");
        source += "}\n";
        reason = "NVRTC";
    }
    SECTION("the cache is too small") {
        rig.store.limit = 1'000'000;
        reason = "half of the limit";
    }
    for (int i = 0; i < 4; ++i) {
        rig.build(test::source(source));
    }
    CHECK(rig.attempts() == 1);
    CHECK(rig.uses() == 0);
    CHECK_THAT(rig.logged("did not precompile").at(0), has(reason));
    CHECK(kiln::DiskStore(rig.cache.path(), 0).usage().bytes < 100'000);
}

TEST_CASE("a wrong option does not cost others the precompiled includes") {
    PchRig rig;
    if (rig.lacks_pch()) {
        return;
    }
    rig.warm_up(test::source(heavy_source));
    auto wrong = test::source(heavy_source);
    wrong.options.others.push_back({"-maxrregcount", "many"});
    CHECK(test::error_of([&] { rig.reply_to(wrong, rig.store); }).status != JITKILN_OK);
    const std::size_t before = rig.uses();
    rig.build(test::source(heavy_source));
    CHECK(rig.uses() == before + 1);
}

TEST_CASE("a damaged file is dropped before NVRTC sees it") {
    PchRig rig;
    if (rig.lacks_pch()) {
        return;
    }
    rig.warm_up(test::source(heavy_source));
    const std::string path = rig.pch_path();
    const std::uintmax_t size = std::filesystem::file_size(path);
    SECTION("it is cut short") {
        std::filesystem::resize_file(path, size / 2);
    }
    SECTION("a byte has changed") {
        const auto place = static_cast<std::streamoff>(GENERATE_COPY(size / 2, size - 100));
        std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
        const int byte = file.seekg(place).get();
        file.seekp(place).put(static_cast<char>(byte ^ 1));
    }
    CHECK_THAT(rig.ptx_of(test::source(heavy_source)), has(".entry first"));
    CHECK(rig.uses() == 1);
    rig.build(test::source(heavy_source));
    CHECK(rig.attempts() == 2);
    CHECK(rig.uses() == 2);
}

TEST_CASE("a worker that dies with precompiled includes costs the file, and not the build") {
    PchRig rig;
    if (rig.lacks_pch()) {
        return;
    }
    rig.warm_up(test::source(heavy_source));
    const std::string path = rig.pch_path();
    const auto request = test::source(heavy_source + rig.pause_at("pipe.h"));
    auto reply = std::async(std::launch::async, [&] { return rig.reply_to(request, rig.store); });
    REQUIRE(test::eventually([&] { return rig.uses() == 2; }));
    kill(rig.workers().back(), SIGKILL);
    rig.await_worker(2);
    rig.release();
    CHECK_THAT(std::string(reply.get().result.view()), has(".entry first"));
    CHECK(!kiln::is_file(path));
}

TEST_CASE("a precompile that is cut short has no file to leave behind") {
    const PchRig rig;
    if (!kiln::Descriptor(open(rig.cache.path().c_str(), O_RDWR | O_TMPFILE, 0600))) {
        test::skip("this file system has no files without a name");
        return;
    }
    const kiln::PchStore store(rig.store);
    store.write(kiln::hash("key"), [](int file) {
        struct stat status {};
        CHECK((fstat(file, &status) == 0 && status.st_nlink == 0));
        return kiln::PchRecord();
    });
    CHECK(store.open(kiln::hash("key")));
}

TEST_CASE("a crowd of steps shares one precompile, even from an empty cache") {
    PchRig rig;
    if (rig.lacks_pch()) {
        return;
    }
    rig.settings.worker_count = 4;
    std::vector<std::future<kiln::Reply>> replies(12);
    for (auto& reply : replies) {
        reply = std::async(std::launch::async,
                           [&] { return rig.reply_to(test::source(heavy_source), rig.store); });
    }
    for (auto& reply : replies) {
        CHECK_THAT(std::string(reply.get().result.view()), has(".entry first"));
    }
    CHECK(rig.attempts() == 1);
    CHECK(rig.uses() >= 1);
}

TEST_CASE("light includes and a read-only cache leave no file") {
    PchRig rig;
    std::string source = heavy_source;
    SECTION("light") {
        source = "#include <small.h>\n" + named_kernel;
    }
    SECTION("read-only") {
        rig.store.may_write = false;
    }
    rig.build(test::source(source));
    rig.build(test::source(source));
    CHECK(kiln::list_directory(rig.cache.path()).empty());
}
