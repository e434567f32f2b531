// The pure steps: options, guesses, and what the compilers print.
#include "support.hpp"

#include "compile/front_end.hpp"
#include "compile/nvcc_commands.hpp"

using Strings = std::vector<std::string>;

TEST_CASE("the value of a macro cannot reach into the text after it") {
    for (const char* word : {"-DA=1\n#error", "-DA=/*", "-DA=\\"}) {
        CHECK(kiln::definitions_of(test::request("", {word}).options).text == "");
    }
}

TEST_CASE("guesses pass over comments, strings, templates and types") {
    const kiln::SeenText seen{"a.cu", kiln::Blob(R"source(
        // __global__ void commented() {}
        const char* text = R"x(} __global__ void quoted() { )x";
        namespace a::b {
        template <class T, int N = (1 > 2)> __global__ void generic(T*) { '}'; }
        extern "C" { __global__ void __launch_bounds__(1'024) k(int) { int local; } }
        struct S : Base<int> { S() : x{1} {} int x; } one, two[2] = {};
        struct Later;
        enum class E : int { e };
        __constant__ Pair<int, int> pair{1, 2};
        }
        int helper() { return 1; })source")};
    kiln::Guesses guesses;
    kiln::add_guesses(seen, false, guesses);
    Strings names;
    for (const auto* list : {&guesses.kernels, &guesses.variables}) {
        for (const kiln::Guess& guess : *list) {
            names.push_back(guess.full_name() + (guess.is_annotated ? "!" : ""));
        }
    }
    CHECK(names == Strings{"a::b::k!", "text", "a::b::one", "a::b::two", "a::b::pair!"});
    CHECK(guesses.exported_helper.value_or(kiln::Diagnostic()).line == 12);
}

TEST_CASE("nvcc's commands lose its own files, and anything else that it prints is refused") {
    const kiln::Nvcc nvcc{"/my cuda/bin/nvcc", "/bin/gcc"};
    const kiln::NvccCommands commands = kiln::read_nvcc_commands(
        "#$ _HERE_=/my cuda/bin\n#$ CICC_PATH=/my cuda/nvvm/bin\n"
        "#$ gcc -DA=1 -E \"-I/my cuda/include\" -include \"cuda_runtime.h\" \"source.cu\" -o x.ii\n"
        "#$ \"$CICC_PATH/cicc\" --c++17 --stub_file_name x.c \"/tmp/tmpxft_1.ii\" -o x.ptx\n"
        "#$ ptxas -arch=sm_90 \"/tmp/tmpxft_1.ptx\" -o x.cubin\n",
        nvcc);
    CHECK(commands.preprocessor.words == Strings{"/bin/gcc", "-DA=1", "-E"});
    CHECK(commands.cicc.words == Strings{"/my cuda/nvvm/bin/cicc", "--c++17"});
    CHECK(commands.ptxas.words == Strings{"/my cuda/bin/ptxas", "-arch=sm_90"});
    CHECK_THROWS_WITH(kiln::read_nvcc_commands("#$ other\n", nvcc), test::has("cannot tell how"));
}

TEST_CASE("the log is read message by message") {
    const kiln::Messages messages = kiln::read_messages(
        "my (1).cu(12): warning #177-D: variable \"x\" was declared but never referenced\n"
        "    int x;\n"
        "        ^\n\n"
        "ptxas fatal   : Unresolved extern function 'f'\n"
        "inc/a.h:7:2: fatal error: b.h: No such file or directory\n"
        "1 error detected in the compilation of \"my (1).cu\".\n");
    REQUIRE(messages.size() == 3);
    CHECK(messages[0].diagnostic.file == "my (1).cu");
    CHECK(messages[0].diagnostic.line == 12);
    CHECK(messages[0].source_line.substr(messages[0].column) == "x;");
    CHECK(kiln::located(messages[2].diagnostic) == "inc/a.h(7): b.h: No such file or directory");
    CHECK(messages[1].is_error());
    CHECK(messages[1].quoted() == "f");
}
