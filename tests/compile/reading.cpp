// The pure steps: options, the outline of a source, and NVRTC's log.
#include "support.hpp"

#include "compile/messages.hpp"
#include "compile/outline.hpp"
#include "options/options.hpp"

namespace {

using Strings = std::vector<std::string>;

Strings targets_of(const Strings& words) {
    Strings names;
    for (const kiln::Architecture& target : kiln::read_build_options(words, false).targets) {
        names.push_back(target.name());
    }
    return names;
}

} // namespace

TEST_CASE("targets come from each of nvcc's ways to name them") {
    CHECK(targets_of({"-arch=sm_80", "-arch", "sm_90a"}) == Strings{"sm_90a"});
    CHECK(targets_of({"-arch=native"}).empty());
    CHECK(targets_of({"-arch=compute_80", "-code=sm_80,sm_86"}) == Strings{"sm_80", "sm_86"});
    CHECK(targets_of({"-gencode arch=compute_80,code=sm_80",
                      "-gencode=arch=compute_90,code=\\\"sm_90,compute_90\\\""}) ==
          Strings{"sm_80", "sm_90", "compute_90"});
    CHECK(kiln::read_build_options({"-gencode=arch=compute_90,code=lto_90"}, false).lto);
    CHECK_THROWS_WITH(targets_of({"-gencode", "arch=compute_90"}), test::has("is incomplete"));
    CHECK_THROWS_WITH(targets_of({"-arch=hopper"}), test::has("-arch=hopper"));
}

TEST_CASE("a word may hold several options, and a value may hold blanks and commas") {
    const kiln::CompileOptions options =
        kiln::read_compile_options({" -O3 -std=gnu++17  --use_fast_math", "-Imy headers",
                                    "-DTYPES=int,float", "-DA=1,B", "-Xptxas", "-v -O2"},
                                   false);
    CHECK(options.words == Strings{"-Xptxas=-v", "-Xptxas=-O2", "-std=c++17", "-use_fast_math"});
    CHECK(options.include_paths == Strings{"my headers"});
    CHECK(options.definitions == "#define TYPES int,float\n#define A 1\n#define B 1\n");
    CHECK(options.notes == Strings{"ignored the option '-O3': it does not affect device code"});
}

TEST_CASE("the value of a macro cannot reach into the text after it") {
    for (const char* word : {"-DA=1\n#error", "-DA=/*", "-DA=\\"}) {
        CHECK(kiln::read_compile_options({word}, false).definitions == "");
    }
}

TEST_CASE("the outline passes over comments, strings and dead branches") {
    const kiln::Tokens tokens = kiln::read_tokens(R"source(
        // #include "no.h"
        #include <yes.h>
        #if 0
        void dead() {
        #endif
        const char* text = R"x(} void quoted() { )x";
        namespace a::b {
        template <class T, int N = (1 > 2)> __global__ void __launch_bounds__(1'024) k(T*) { '}'; }
        struct S : Base<int> { S() : x{1} {} bool operator<(S) const; int x; };
        })source");
    const kiln::Directives directives = kiln::read_directives(tokens);
    REQUIRE(directives.includes.size() == 1);
    CHECK(directives.includes[0].name == "yes.h");
    Strings names;
    for (const kiln::Declaration& declaration : kiln::read_declarations(tokens)) {
        names.push_back(declaration.scope + std::string(declaration.name) +
                        (declaration.kind == kiln::Declaration::function ? "()" : ""));
    }
    CHECK(names ==
          Strings{"text", "a::b::k()", "a::b::S", "a::b::S()", "a::b::operator()", "a::b::x"});
}

TEST_CASE("the log is read message by message") {
    const kiln::Messages messages = kiln::read_messages(
        "my (1).cu(12): warning #177-D: variable \"x\" was declared but never referenced\n"
        "    int x;\n"
        "        ^\n\n"
        "ptxas fatal   : Unresolved extern function 'f'\n"
        "1 error detected in the compilation of \"my (1).cu\".\n");
    REQUIRE(messages.size() == 2);
    CHECK(messages[0].diagnostic.file == "my (1).cu");
    CHECK(messages[0].diagnostic.line == 12);
    CHECK(messages[0].source_line.substr(messages[0].column) == "x;");
    CHECK(messages[1].is_error());
    CHECK(messages[1].quoted() == "f");
}
