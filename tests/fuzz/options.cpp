// Any text as a list of options, one on each line.
#include "options/options.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "base/tokens.hpp"
#include "compile/front_end.hpp"
#include "support/fuzz.hpp"

#include <algorithm>
#include <cstdlib>

std::vector<std::string> fuzz_seeds() {
    return {
        "-O3 -std=c++17\n-D\nA=1,B\n-UB\n-DF(x)=x\n-Imy headers\n-isystem\n/a,/b\n-include\na.h",
        "-gencode\narch=compute_80,code=[sm_80,lto_80]\n-arch=sm_90a\n-code=sm_90\n-rdc=true\n-lm",
        "-Xptxas=-v,-O2\n-Xcudafe\n--diag_suppress=1,2\n-Xcompiler\n\"-DA "
        "-fPIC\"\n-ftz=1\n-Werror"};
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const std::vector<std::string_view> lines =
        kiln::split({reinterpret_cast<const char*>(data), size}, '\n');
    const std::vector<std::string> words(lines.begin(), lines.end());
    for (const bool exact : {false, true}) {
        try {
            const std::vector<kiln::Option> read = kiln::read_command_line(words, exact);
            const kiln::CompileOptions options = kiln::read_compile_options(read, exact);
            // No value may add code, or swallow the line after it.
            const std::string text = kiln::definitions_of(options).text + "end";
            const kiln::Tokens tokens = kiln::read_tokens(text);
            const auto is_code = [](const kiln::Token& token) {
                return token.kind != kiln::Token::directive;
            };
            if (std::count_if(tokens.begin(), tokens.end(), is_code) != 1) {
                std::abort();
            }
            kiln::read_build_options(read, exact);
        } catch (const kiln::Error& error) {
            if (error.status != JITKILN_ERROR_INVALID_ARGUMENT) {
                std::abort();
            }
        }
    }
    return 0;
}
