// The pure steps: options, the outline of a source, and NVRTC's log.
#include "support.hpp"

#include "compile/messages.hpp"
#include "compile/nvrtc_options.hpp"
#include "compile/outline.hpp"

using Strings = std::vector<std::string>;

TEST_CASE("the value of a macro cannot reach into the text after it") {
    for (const char* word : {"-DA=1\n#error", "-DA=/*", "-DA=\\"}) {
        CHECK(kiln::NvrtcOptions(test::request("", {word}).options).definitions == "");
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
