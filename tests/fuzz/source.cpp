// Any bytes as a source: its encoding, and each look that a compile takes at its text.
#include "compile/differences.hpp"
#include "compile/guesses.hpp"
#include "compile/ptx_answers.hpp"
#include "support/fuzz.hpp"

#include <cstdlib>

std::vector<std::string> fuzz_seeds() {
    return {
        "#ifndef A\n#define A \\\n 1\n#include <a.h>\n#elif __has_include(<b>)\n#endif\n"
        "auto s = R\"x(})x\"; /* c */ // d\r\nusing namespace std; _Pragma(\"push_macro\") L\"\"",
        "namespace a::b { extern \"C\" { __global__ void f(int) { '}'; } } }\nM(x)\n"
        "struct S : B<int> { S() : x{1} {} } s; int main() { f<<<1, 1>>>(); }",
        ".func (.param .b64 r) __jitkiln_answer_0_()\n{\nmov.u64 %rd1, k;\n}\n",
        std::string("\xFF\xFEi\0n\0t\0 \0x\0;\0=\xD8\0\xDE", 18)};
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace kiln;
    CompileRequest request;
    request.name = "dir/a.cu";
    request.text = Blob(std::string(reinterpret_cast<const char*>(data), size));
    request.headers["dir/a.h"] = Blob("\n");
    find_sign_of_host_code(request);
    read_answers(request.text.view(), {"&k"});
    if (without_answer_functions(request.text.view()).size() > size) {
        std::abort();
    }
    try {
        const Toolkit toolkit;
        FileRecord files(false);
        const SeenTexts texts(toolkit, request, files);
        if (texts.source().view().find_first_of(std::string("\r\0", 2)) != std::string::npos) {
            std::abort();
        }
        guess_declarations(texts);
        doubt_from_texts(texts, request.options, {}, files);
    } catch (const Error&) {
        return 0;
    }
    return 0;
}
