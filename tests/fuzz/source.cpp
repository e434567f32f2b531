// Any bytes as a source: its encoding, its outline, and changes that must keep each line in place.
#include "base/error.hpp"
#include "compile/encoding.hpp"
#include "compile/source_file.hpp"
#include "support/fuzz.hpp"

#include <algorithm>
#include <cstdlib>

namespace {

bool lies_in(std::string_view part, std::string_view whole) {
    return part.empty() || (part.begin() >= whole.begin() && part.end() <= whole.end());
}

void check_outline(const std::string& text) {
    kiln::SourceFile file("a.cu", kiln::Blob(text));
    for (const kiln::Include& include : file.directives().includes) {
        if (!lies_in(include.with_quotes(), file.text())) {
            std::abort();
        }
    }
    for (const kiln::Declaration& declaration : file.declarations()) {
        if (declaration.text.empty() || !lies_in(declaration.text, file.text()) ||
            !lies_in(declaration.head, declaration.text) ||
            !lies_in(declaration.body, declaration.text) ||
            file.declaration_at(declaration.text.data()) == nullptr) {
            std::abort();
        }
        file.remove(declaration.text);
        file.insert(declaration.text.end(), ";");
    }
    if (std::ranges::count(file.changed_text(), '\n') != std::ranges::count(text, '\n')) {
        std::abort();
    }
}

} // namespace

std::vector<std::string> fuzz_seeds() {
    return {
        "#ifndef A\n#define A \\\n 1\n#include <a.h>\n#elif 0\n#endif\nauto s = R\"x(})x\"; /* c "
        "*/ // d\r\n",
        "namespace a::b { extern \"C\" { template <class T> [[x]] void f(T) { '}'; } } }\nM(x)\n"
        "struct S : B<int> { public: S() : x{1} {} ~S(); bool operator()(); } s; enum E : int { e "
        "};",
        std::string("\xFF\xFEi\0n\0t\0 \0x\0;\0=\xD8\0\xDE", 18)};
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const std::string bytes(reinterpret_cast<const char*>(data), size);
    check_outline(bytes);
    try {
        const std::string text = kiln::clean_text(bytes, "a.cu").value_or(bytes);
        if (text.find_first_of(std::string("\r\0", 2)) != std::string::npos) {
            std::abort();
        }
    } catch (const kiln::Error&) {
        return 0;
    }
    return 0;
}
