#include "options/options.hpp"
#include "base/serial.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

#include <filesystem>

namespace {

using Strings = std::vector<std::string>;

kiln::CompileOptions for_compile(const Strings& words) {
    return kiln::read_compile_options(kiln::read_command_line(words), false);
}

kiln::BuildOptions for_build(const Strings& words) {
    return kiln::read_build_options(kiln::read_command_line(words), false);
}

Strings targets_of(const Strings& words) {
    Strings names;
    for (const kiln::Architecture& target : for_build(words).targets) {
        names.push_back(target.name());
    }
    return names;
}

Strings macros_of(const Strings& words) {
    Strings macros;
    for (const kiln::MacroOption& macro : for_compile(words).macros) {
        macros.push_back(macro.definition.value_or("no " + macro.name));
    }
    return macros;
}

} // namespace

TEST_CASE("targets come from each of nvcc's ways to name them") {
    CHECK(targets_of({"-arch=sm_80", "-arch", "sm_90a"}) == Strings{"sm_90a"});
    CHECK(targets_of({"-arch=native"}).empty());
    CHECK(targets_of({"-arch=compute_80", "-code=sm_80,sm_86"}) == Strings{"sm_80", "sm_86"});
    CHECK(targets_of({"-gencode arch=compute_80,code=sm_80",
                      "-gencode=arch=compute_90,code=\\\"sm_90,compute_90\\\""}) ==
          Strings{"sm_80", "sm_90", "compute_90"});
    CHECK(for_build({"-gencode=arch=compute_90,code=lto_90"}).lto);
    CHECK_THROWS_WITH(targets_of({"-gencode", "arch=compute_90"}), test::has("is incomplete"));
    CHECK_THROWS_WITH(targets_of({"-arch=hopper"}), test::has("-arch=hopper"));
}

TEST_CASE("a word may hold several options, and a value may hold blanks and commas") {
    const Strings words = {" -O3 -std=gnu++17  --use_fast_math",
                           "-Imy headers -DX=a - b -O3",
                           "-DTYPES=int,float",
                           "-DA=1,B",
                           "-Xptxas",
                           "-v -O2"};
    const auto options = kiln::decode<kiln::CompileOptions>(kiln::encode(for_compile(words)));
    CHECK(options.ptxas == Strings{"-v", "-O2"});
    CHECK(options.dialect == "c++17");
    CHECK(options.has("-use_fast_math"));
    CHECK(options.include_paths == Strings{"my headers"});
    CHECK(options.notes.at(0) == "ignored the option '-O3': it does not affect device code");
    CHECK(macros_of(words) == Strings{"X=a - b", "TYPES=int,float", "A=1", "B"});
}

TEST_CASE("the last -D or -U of a macro counts") {
    CHECK(macros_of({"-DA=1", "-DB", "-UA", "-UC", "-DC=2", "-DB=3"}) ==
          Strings{"no A", "C=2", "B=3"});
}

TEST_CASE("a word that can be read in two ways is refused") {
    for (const char* word : {"-DSPAN=m -w", "-D SPAN=m -g", "-O3 -DN=4 -c -O2", "-DN= -G"}) {
        CHECK_THROWS_WITH(for_compile({word}), test::has("can be read in two ways"));
    }
    CHECK(macros_of({"-D", "SPAN=m -w", "-DP=(m -w)", "-DFLAG -w", "-DA=1 -DB=2 --restrict"}) ==
          Strings{"SPAN=m -w", "P=(m -w)", "FLAG", "A=1", "B=2"});

    const test::Scratch folder;
    CHECK(kiln::read_command_line({"-Iinc -DN=9 -w2"}, false, folder.path()).size() == 2);
    std::filesystem::create_directory(std::filesystem::path(folder.path()) / "inc -DN=9");
    CHECK_THROWS_WITH(kiln::read_command_line({"-Iinc -DN=9 -O3"}, false, folder.path()),
                      test::has("can be read in two ways"));
}

TEST_CASE("an include path is one path, whatever it holds") {
    for (const char* path : {"inc -DN=9", "a,b", "\"q\"", " lead", "=x"}) {
        CHECK(kiln::read_compile_options({kiln::include_path_option(path)}, false).include_paths ==
              Strings{path});
    }
}

TEST_CASE("of the host compiler's options only those that change the meaning are kept") {
    const kiln::CompileOptions options =
        for_compile({"-Xcompiler", "-fopenmp,-fplugin=x.so,-wrapper,sh,-MFout,@file,-march=a/b,-B.",
                     "-march=znver3"});
    CHECK(options.host == Strings{"-fopenmp", "-march=znver3"});
    CHECK(options.notes.size() == 1);
    CHECK(!options.host_changes_types);
    CHECK(for_compile({"-Xcompiler=-funsigned-char"}).host_changes_types);
    CHECK(for_compile({"-fshort-enums"}).host_changes_types);
}
