// Files as people save them, where headers are found, and exact NVRTC behaviour.
#include "support.hpp"

#include <filesystem>

using test::compiled;
using test::error_of;
using test::has;

namespace {

std::string with_line_ends(std::string_view text, std::string_view end) {
    std::string result;
    for (const char letter : text) {
        result += letter == '\n' ? end : std::string_view(&letter, 1);
    }
    return result;
}

// From Latin-1, whose bytes are the code points.
std::string widened(std::string_view text, std::size_t width, bool is_big_endian) {
    std::string result;
    for (const char letter : text) {
        std::string unit(width, '\0');
        unit[is_big_endian ? width - 1 : 0] = letter;
        result += unit;
    }
    return result;
}

std::map<std::string, std::string> saved_forms(const std::string& latin1) {
    return {{"Latin-1", latin1},
            {"no final newline", latin1.substr(0, latin1.size() - 1)},
            {"CRLF", with_line_ends(latin1, "\r\n")},
            {"CR", with_line_ends(latin1, "\r")},
            {"a mark", "\xEF\xBB\xBF" + latin1},
            {"UTF-16LE", "\xFF\xFE" + widened(with_line_ends(latin1, "\r\n"), 2, false)},
            {"UTF-16BE", "\xFE\xFF" + widened(latin1, 2, true)},
            {"UTF-32LE", std::string("\xFF\xFE\0\0", 4) + widened(latin1, 4, false)}};
}

} // namespace

TEST_CASE("a source and its headers compile however they were saved, with true line numbers") {
    const auto sources =
        saved_forms("// caf\xE9\n"
                    "#include \"on disk \xC3\xA9/a.h\"\n"
                    "#include \"memory.cuh\"\n"
                    "static_assert(__LINE__ == 4 && disk == 4 && memory == 1, \"\");\n"
                    "template <int> __global__ void k() {} // end\n");
    const auto headers =
        saved_forms("// \xB5m\n#define LINE \\\n  __LINE__\nenum { disk = LINE };\n");
    const auto in_memory = saved_forms("enum { memory = __LINE__ }; // \xB0\n");
    const jitkiln_front_end front_end = GENERATE(from_range(test::front_ends()));
    for (const auto& [form, bytes] : sources) {
        INFO(form);
        const test::WorkingFolder folder;
        // Widened, the two bytes of the name are two letters.
        folder.write(form.starts_with("UTF") ? "on disk \xC3\x83\xC2\xA9/a.h"
                                             : "on disk \xC3\xA9/a.h",
                     headers.at(form));
        kiln::CompileRequest request = test::request(bytes, {"-lineinfo"});
        request.headers["memory.cuh"] = kiln::Blob(in_memory.at(form));
        request.names = {"k<1>"};
        CHECK(error_of(request, front_end) == "");
    }
}

TEST_CASE("an encoding is never guessed") {
    const std::string wide = widened("__global__ void k() {}\n", 2, false);
    CHECK_THAT(error_of(test::request(wide)), has("byte order mark"));
    CHECK_THAT(error_of(test::request("\xFF\xFE" + wide + 'x')),
               has("kernel.cu(2)") && has("UTF-16LE"));
}

TEST_CASE("a NUL is an error that gives the file and the line") {
    const std::string text("\n// a\0\n__global__ void k() {}\n", 30);
    kiln::CompileRequest request = test::request(text);
    request.exact = GENERATE(false, true);
    CHECK_THAT(error_of(request), has("kernel.cu(2): error: the text holds a NUL"));
    request.text = kiln::Blob("#include <a.h>\n");
    request.headers["a.h"] = kiln::Blob(text);
    CHECK_THAT(error_of(request), has("a.h(2): error: the text holds a NUL"));
}

TEST_CASE("names and paths may hold blanks and letters beyond ASCII") {
    const test::WorkingFolder folder;
    folder.write("m\xC3\xA9tier 1/gain.h", "#define GAIN 2\n");
    kiln::CompileRequest request = test::request("#include <gain.h>\n"
                                                 "__global__ void k(float* o) { *o = GAIN; }\n",
                                                 {"-I", "m\xC3\xA9tier 1", "-lineinfo"});
    request.name = "my noyau \xC3\xA9 (1).cu";
    CHECK(error_of(request, GENERATE(from_range(test::front_ends()))) == "");
}

TEST_CASE("headers in memory find their neighbours, and come before the standard ones") {
    kiln::CompileRequest request =
        test::request("#include <lib/a.h>\n#include <vector>\n#include \"disk/d.h\"\n"
                      "__global__ void k(int* o) { *o = B + C + D + MINE; }\n");
    request.headers = {
        {"lib/a.h", kiln::Blob("#include \"b.h\"\n#include \"../c.h\"\n#include \"on_disk.h\"\n")},
        {"lib/b.h", kiln::Blob("#define B 1\ninline int host_helper() { return 1; }\n")},
        {"b.h", kiln::Blob("#error\n")},
        {"c.h", kiln::Blob("#define C 1\n")},
        {"d_value.h", kiln::Blob("#define D 1\n")},
        {"vector", kiln::Blob("#define MINE 1\n")}};
    const test::WorkingFolder folder;
    folder.write("disk/d.h", "#include \"d_value.h\"\n");
    folder.write("disk/d_value.h", "#error\n");
    folder.write("lib/on_disk.h", "\n");
    CHECK(error_of(request, GENERATE(from_range(test::front_ends()))) == "");
}

TEST_CASE("a link to a header has the neighbours of the link, and #pragma once holds for both") {
    const bool is_once = GENERATE(false, true);
    const test::WorkingFolder folder;
    folder.write("real/k.h", std::string(is_once ? "#pragma once\nstruct Once {};\n" : "\n\n") +
                                 "#include \"config.h\"\nstatic_assert(__LINE__ == 4, \"\");\n");
    folder.write("v1/config.h", "#define P 1\n");
    folder.write("v2/config.h", "#define Q 2\n");
    std::filesystem::create_symlink("../real/k.h", "v1/k.h");
    std::filesystem::create_symlink("../real/k.h", "v2/k.h");
    CHECK(error_of(test::request("#include \"v1/k.h\"\n#include \"v2/k.h\"\n"
                                 "#if P != 1 || Q != EXPECTED\n#error\n#endif\n"
                                 "__global__ void k() {}\n",
                                 {is_once ? "-DEXPECTED=0" : "-DEXPECTED=2"}),
                   GENERATE(from_range(test::front_ends()))) == "");
}

TEST_CASE("exact NVRTC behaviour adds and mends nothing") {
    const std::string kernel = "__global__ void k() {}\n";
    const std::pair<kiln::CompileRequest, const char*> refused[] = {
        {test::request("#include <cstdint>\n" + kernel), "has no standard headers"},
        {test::request("__device__ float f = INFINITY;\n"), "\"INFINITY\" is undefined"},
        {test::request("__device__ uint n;\n"), "\"uint\" is undefined"},
        {test::request("__device__ __int128 n;\n"), "128"},
        {test::request("int helper() { return 1; }\n"), "host"},
        {test::request("\xEF\xBB\xBF" + kernel), "unrecognized token"},
        {test::request(kernel, {"-O3"}), "NVRTC refuses the option '-O3'"}};
    for (auto [request, message] : refused) {
        CHECK(error_of(request) == "");
        request.exact = true;
        request.options = kiln::read_compile_options(request.options.typed, true);
        CHECK_THAT(error_of(request), has(message));
    }
    kiln::CompileRequest request = test::request("#include <cuda/std/cstdint>\n"
                                                 "__global__ void k(cuda::std::int64_t) {}\n");
    CHECK(compiled(request).reflection.kernels.at(0).lowered_name == "_Z1kl");
    request.exact = true;
    CHECK(compiled(request).reflection.kernels.at(0).lowered_name == "_Z1kx");
}

TEST_CASE("any name of a source is kept whole in its diagnostics, and finds what is beside it") {
    const test::WorkingFolder folder;
    const std::string name =
        GENERATE("a\nb.cu", "x(3): warning: y.cu", "-DN=9", "@file", "a\\b\".cu",
                 "$(touch x)`touch x`/k.cu", "-I/k.cu", "d: e\n/k.cu");
    folder.write(name.substr(0, name.rfind('/') + 1) + "beside.h", "#define N 1\n");
    kiln::CompileRequest request =
        test::request("#include \"beside.h\"\n__global__ void k() { int unused = N; }\n");
    request.name = name;
    const auto diagnostics =
        compiled(request, GENERATE(from_range(test::front_ends()))).diagnostics;
    REQUIRE(diagnostics.size() == 1);
    CHECK(diagnostics[0].file == name);
    CHECK(diagnostics[0].line == 2);
    CHECK(diagnostics[0].severity == JITKILN_SEVERITY_WARNING);
}
