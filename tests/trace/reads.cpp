#include "pool/rig.hpp"

#include "base/file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <map>

using kiln::hash;
using test::error_of;
using test::has;
using test::Rig;
using test::saxpy;
using Paths = std::vector<std::string>;
using Files = std::map<std::string, kiln::Digest>;

namespace {

const std::string named_kernel = "\nextern \"C\" __global__ void NAME() {}\n";

// Without what is looked for in the toolkit, whose paths are absolute.
Paths relative(Paths paths) {
    std::erase_if(paths, [](const std::string& path) { return path.starts_with('/'); });
    return paths;
}

Files files_of(const kiln::Reads& reads) {
    Files files;
    for (const kiln::FileRead& file : reads.files) {
        files[file.path] = file.content;
    }
    return files;
}

} // namespace

TEST_CASE("a program with no include depends on no file, not even one of its own name") {
    Rig rig;
    rig.folder.write("main.cu", "something else");
    const kiln::Reads reads = rig.compile(saxpy).reads;
    CHECK(reads.files.empty());
    CHECK(reads.present.empty());
    CHECK(reads.absent.empty());
    CHECK(reads.uncacheable.empty());
}

TEST_CASE("files read, files probed and paths absent are told apart, as they were spelt") {
    Rig rig;
    const std::string outer = "#define INNER <inner.h>\n#include INNER\n";
    const std::string absolute = rig.folder.write("absolute.h", "\n\n");
    rig.folder.write("outer.h", outer);
    rig.folder.write("first/inner.h/a folder of that name", "");
    rig.folder.write("second/inner.h", "\n");
    rig.folder.write("second/probed.h", "#error never read\n");
    rig.folder.write("unread.h", "");
    const kiln::Reads reads = rig.compile("#include \"outer.h\"\n#include \"" + absolute + R"("
#if !__has_include(<probed.h>) || __has_include(<missing.h>)
#include "unread.h"
#endif
)" + saxpy,
                                          {"-Ifirst", "-Isecond"})
                                  .reads;
    CHECK(files_of(reads) == Files{{"outer.h", hash(outer)},
                                   {"second/inner.h", hash("\n")},
                                   {absolute, hash("\n\n")}});
    CHECK(reads.present == Paths{"second/probed.h"});
    CHECK(relative(reads.absent) ==
          Paths{"first/inner.h", "first/missing.h", "first/probed.h", "second/missing.h"});
    CHECK(reads.uncacheable.empty());
}

TEST_CASE("a header that #pragma once skips under a second name is recorded under both") {
    Rig rig;
    const std::string text = "#pragma once\nstruct Once {};\n";
    rig.folder.write("a.h", text);
    REQUIRE(symlink("a.h", (rig.folder / "b.h").c_str()) == 0);
    CHECK(files_of(rig.compile("#include \"a.h\"\n#include \"b.h\"\n" + saxpy).reads) ==
          Files{{"a.h", hash(text)}, {"b.h", hash(text)}});
}

TEST_CASE("includes nested so deeply that NVRTC reopens files are served whole") {
    Rig rig;
    std::string sum = "0";
    for (int i = 0; i < 40; ++i) {
        rig.folder.write(
            fmt::format("{}.h", i),
            fmt::format("\xEF\xBB\xBF#include \"{}.h\"\r\nconst int n{} = 1;\r\n", i + 1, i));
        sum += fmt::format(" + n{}", i);
    }
    rig.folder.write("40.h", "");
    CHECK(rig.compile("#include \"0.h\"\nstatic_assert(" + sum + " == 40, \"\");\n" + saxpy)
              .reads.files.size() == 41);
}

TEST_CASE("a header on disk is transcoded unless the compile is exact, and hashed as it is") {
    Rig rig;
    std::string utf16 = "\xFF\xFE";
    for (const char c : std::string("#define NAME wide\r\n")) {
        utf16 += {c, '\0'};
    }
    rig.folder.write("a.h", utf16);
    auto request = test::source("#include \"a.h\"" + named_kernel);
    const auto step = rig.run<kiln::NvrtcStep>(request);
    CHECK_THAT(std::string(step.result.image.view()), has(".entry wide"));
    CHECK(files_of(step.reads) == Files{{"a.h", hash(utf16)}});

    request.exact = true;
    CHECK(error_of([&] { rig.run<kiln::NvrtcStep>(request); }).status == JITKILN_ERROR_COMPILE);
}

TEST_CASE("a NUL in a header on disk is an error that names the file") {
    Rig rig;
    rig.folder.write("a.h", std::string("// a comment\n// and") + '\0' + " another\n");
    const auto error = error_of([&] { rig.compile("#include \"a.h\"\n" + saxpy); });
    CHECK(error.status == JITKILN_ERROR_COMPILE);
    CHECK_THAT(error.message, has("a.h") && has("NUL"));
}

TEST_CASE("each step has its own directory, or none") {
    Rig rig;
    const std::string text = "#include \"a.h\"" + named_kernel;
    for (const std::string name : {"one", "two"}) {
        rig.folder.write(name + "/a.h", "#define NAME " + name + "\n");
        rig.directory = rig.folder / name;
        CHECK_THAT(rig.ptx(text), has(".entry " + name));
    }
    for (const std::string& directory : {std::string(), rig.folder / "removed"}) {
        rig.directory = directory;
        CHECK(rig.compile(text).result.refusal);
        CHECK_THAT(rig.ptx("#if __has_include(\"etc/passwd\")\n#error\n#endif\n" + saxpy),
                   has(".entry saxpy"));
    }
    CHECK(rig.pool->workers_started() == 1);
}

TEST_CASE("line information names the step's directory as it is") {
    Rig rig;
    rig.folder.write("a.h", saxpy);
    const auto step = rig.compile("#include \"a.h\"\n", {GENERATE("-lineinfo", "-G")});
    CHECK_THAT(std::string(step.result.image.view()), has(rig.folder / "a.h") && !has("/./"));
    CHECK(step.reads.uncacheable.empty());
}

TEST_CASE("a file that is edited in the middle of a step is recorded as the compiler saw it") {
    Rig rig;
    const std::string before = "#undef NAME\n#define NAME before\n";
    rig.folder.write("a.h", before);
    const std::string text = "#include \"a.h\"\n" + rig.pause_at("read.h") +
                             rig.pause_at("edited.h") + "#include \"a.h\"" + named_kernel;
    auto step = std::async(std::launch::async, [&] { return rig.compile(text); });
    rig.release("read.h");
    rig.folder.write("a.h", "#undef NAME\n#define NAME after\n");
    rig.release("edited.h");
    const auto [result, reads] = step.get();
    CHECK_THAT(std::string(result.image.view()), has(".entry before"));
    CHECK(files_of(reads) == Files{{"a.h", hash(before)}});
}

TEST_CASE("any one file call of a worker may fail, and the wrong header is never taken") {
    const test::Scratch shared;
    const std::string path = shared.write("countdown", "\xff\xff\xff\xff");
    const test::ScopedVariable variable("KILN_TEST_COUNTDOWN", path);
    const kiln::Descriptor countdown(open(path.c_str(), O_RDWR | O_CLOEXEC));
    const auto exchange = [&](int next) {
        int left = 0;
        REQUIRE(pread(countdown.get(), &left, sizeof left, 0) == sizeof left);
        REQUIRE(pwrite(countdown.get(), &next, sizeof next, 0) == sizeof next);
        return left;
    };
    Rig rig(test::build_path("tests/trace/failing-worker"));
    // Each of the three has something else to fall back on: a later folder, or a standard header.
    rig.folder.write("first/a.h", "#include \"math.h\"\n");
    rig.folder.write("first/math.h", "#if __has_include(<b.h>)\n#define NAME right\n#endif\n");
    rig.folder.write("first/b.h", "");
    rig.folder.write("second/a.h", "");
    const auto compile = [&] {
        return rig.ptx("#include <a.h>" + named_kernel, {"-Ifirst", "-I" + rig.folder / "second"});
    };
    compile();
    int errors = 0;
    for (int failing = 0, left = -1; left < 0; ++failing) {
        exchange(failing);
        std::string ptx;
        const kiln::Error error = error_of([&] { ptx = compile(); });
        left = exchange(-1);
        INFO("call " << failing << ": " << error.message);
        if (error.status == JITKILN_OK) {
            REQUIRE_THAT(ptx, has(".entry right"));
        } else {
            REQUIRE(error.status == JITKILN_ERROR_IO);
            REQUIRE_THAT(error.message, has("Input/output error"));
            ++errors;
        }
    }
    CHECK(errors > 5);
    CHECK_THAT(compile(), has(".entry right"));
    CHECK(rig.pool->workers_started() == 1);
}

TEST_CASE("a program that uses the clock is not cached, wherever it does") {
    Rig rig;
    const std::string use = "__device__ char stamp[] = STAMP;\n";
    rig.folder.write("a.h", "#define STAMP __DATE__\n");
    CHECK_THAT(rig.compile("#include \"a.h\"\n" + use).reads.uncacheable,
               has("'a.h' uses __DATE__"));
    CHECK_THAT(rig.compile(use, {"-DSTAMP=__TIME__"}).reads.uncacheable, has("__TIME__"));
    CHECK_THAT(rig.compile("#define STAMP __TIME__\n" + use).reads.uncacheable, has("__TIME__"));
    CHECK(
        rig.compile("#define STAMP \"__TIME__\" // or __DATE__\n" + use).reads.uncacheable.empty());
}

TEST_CASE("a compile that writes a file is not cached, and the file is written") {
    Rig rig;
    if (rig.run<kiln::ExamineToolkitStep>({}).result.nvrtc_version < 12080) {
        test::skip("this NVRTC has no precompiled headers");
        return;
    }
    rig.folder.write("a.h", "#define NAME own\n");
    for (const char* option : {"--create-pch=own.pch", "--use-pch=own.pch"}) {
        auto request = test::source("#include \"a.h\"" + named_kernel, {option});
        request.exact = true;
        const auto step = rig.run<kiln::NvrtcStep>(request);
        CHECK_THAT(std::string(step.result.image.view()), has(".entry own"));
        CHECK_THAT(step.reads.uncacheable, has(option));
        CHECK(kiln::is_file(rig.folder / "own.pch"));
    }
}

TEST_CASE("the device runtime library that a link adds is recorded byte for byte") {
    Rig rig;
    const Paths& folders = rig.toolkit.library_paths;
    if (std::none_of(folders.begin(), folders.end(), [](const std::string& folder) {
            return kiln::is_file(folder + "/libcudadevrt.a");
        })) {
        test::skip("this toolkit has no libcudadevrt.a");
        return;
    }
    auto source =
        test::source("__global__ void child() {}\n__global__ void parent() { child<<<1, 1>>>(); }");
    source.relocatable = true;
    source.format = JITKILN_FORMAT_CUBIN;
    kiln::LinkRequest request;
    request.inputs = {
        {"parent", JITKILN_FORMAT_CUBIN, rig.run<kiln::NvrtcStep>(source).result.image}};
    request.architecture = source.architecture;
    const kiln::Reads reads = rig.run<kiln::LinkStep>(request).reads;
    REQUIRE(reads.files.size() == 1);
    CHECK_THAT(reads.files[0].path, has("libcudadevrt.a"));
    CHECK(reads.files[0].content == hash(test::read(reads.files[0].path)));
    CHECK(reads.uncacheable.empty());
}

TEST_CASE("with an NVRTC whose file calls cannot be followed, nothing is cached") {
    Rig rig;
    const test::ScopedVariable real("KILN_TEST_REAL_NVRTC", rig.toolkit.nvrtc);
    const std::string libraries = kiln::parent_path(rig.toolkit.nvrtc);
    for (const std::string& name : kiln::list_directory(libraries)) {
        if (name.starts_with("libnvrtc-builtins")) {
            REQUIRE(symlink(kiln::join_path(libraries, name).c_str(),
                            (rig.folder / name).c_str()) == 0);
        }
    }
    rig.toolkit.nvrtc = rig.folder.write(
        "libnvrtc.so", test::read(test::build_path("tests/trace/libthreaded-nvrtc.so")));
    const auto step = rig.compile(saxpy);
    CHECK(step.result.refusal); // so nvcc is asked
    CHECK_THAT(step.reads.uncacheable, has("cannot follow"));
}
