#include "worker/source_scan.hpp"
#include "support/catch.hpp"
#include "worker/prefix.hpp"

using kiln::Blob;
using kiln::find_clock_macro;
using test::has;

namespace {

kiln::NvrtcInput input_of(std::string text, std::vector<std::string> options = {}) {
    kiln::NvrtcInput input;
    input.text = std::move(text);
    input.options = std::move(options);
    input.headers = {{"memory.h", Blob("#include <dir/inner.h>\n")},
                     {"dir/inner.h", Blob("#include \"memory.h\"\n")},
                     {"leaky.h", Blob("#include \"disk.h\"\n")}};
    return input;
}

std::string prefix_of(const std::string& text, const std::vector<kiln::UsedHeader>& used) {
    return choose_prefix(input_of(text), false, used).value_or(kiln::Prefix()).text;
}

} // namespace

TEST_CASE("the clock macros are found in code") {
    for (const char* text : {"x = __TIME__;", "/* a */__TIME__", "f(\"\\\\\", __TIME__)",
                             "1'000 + __TIME__[0]", "f('\"', __TIME__)", "R\"x(\")x\" __TIME__",
                             "#if 0\ndon't\n#endif\n__TIME__", "\"//\" __TIME__"}) {
        INFO(text);
        CHECK(find_clock_macro(text) == "__TIME__");
    }
    CHECK(find_clock_macro("__TIMESTAMP__") == "__TIMESTAMP__");
}

TEST_CASE("the clock macros are not found in comments, literals and longer names") {
    for (const char* text :
         {"", "// __TIME__", "// a \\\n__TIME__", "/*\n__DATE__\n*/", "\"\\\" __TIME__\"",
          "R\"(\n\" __TIME__)\"", "MY__TIME__", "__TIME__S", "/* __TIME__"}) {
        INFO(text);
        CHECK_FALSE(find_clock_macro(text));
    }
}

TEST_CASE("options that make NVRTC use files of its own are known in each spelling") {
    for (const char* option :
         {"-pch", "--use-pch=a", "-create-pch a", "--fdevice-time-trace=t", "--time=times.csv"}) {
        CHECK_THAT(find_impurity(input_of("", {option})), has(option));
    }
    CHECK(find_impurity(input_of("", {"-Dpch", "-Itime", "--pch-messages=false"})).empty());
}

TEST_CASE("every way to reach the disk from a source is noticed") {
    for (const char* text :
         {"#include <disk.h>", " # /**/ include \"disk.h\"", "#inc\\\nlude <disk.h>",
          "%:include <disk.h>", "#include MACRO", "#include <leaky.h>", "#include_next <memory.h>",
          "#if __has_include(<disk.h>)", "#define HAS __has_include", "#include"}) {
        INFO(text);
        CHECK(find_disk_include(input_of(text)));
    }
    CHECK(find_disk_include(input_of("", {"--pre-include=disk.h"})) == "'disk.h'");
    CHECK_FALSE(find_disk_include(
        input_of("#include <memory.h>\n// #include <disk.h>\n", {"-include=dir/inner.h"})));
}

TEST_CASE("a prefix ends after the last heavy include, and outside every #if") {
    const std::vector<kiln::UsedHeader> used{{"/cuda/cstdint", 1000},
                                             {"/cuda/cub/cub.cuh", 100},
                                             {"/cuda/cub/detail.cuh", 5'000'000},
                                             {"mine.h", 3000}};
    const std::string start = "// Title\n#define A\n#include <cstdint>\n#include <cub/cub.cuh>\n";
    CHECK(prefix_of(start + "#include \"mine.h\"\nint x;\n", used) == start);

    const std::string guarded = "#if A\n#include <cub/cub.cuh>\n#else\n#error\n#endif\n";
    CHECK(prefix_of(guarded + "#define B\n", used) == guarded);

    CHECK(prefix_of("int x;\n#include <cub/cub.cuh>\n", used).empty());
    CHECK(prefix_of("#if A\n#include <cub/cub.cuh>\nint x;\n#endif\n", used).empty());
    CHECK(prefix_of("#include \"mine.h\"\n", {{"mine.h", 3000}}).empty());
}
