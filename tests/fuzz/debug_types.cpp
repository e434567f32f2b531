// Any bytes as DWARF, as the text of PTX, and as the types in a bundle.
#include "image/debug_types.hpp"
#include "base/error.hpp"
#include "support/fuzz.hpp"

#include <cstdlib>

using namespace std::string_literals;

namespace {

std::string section(const char* name, std::string_view bytes) {
    std::string text = fmt::format(".section {}\n{{\n", name);
    for (const unsigned char byte : bytes) {
        text += fmt::format(".b8 {}\n", byte);
    }
    return text + "}\n";
}

// The first byte is the size of the abbreviations, and the entries follow those.
std::string ptx_of(std::string_view bytes) {
    const std::string_view abbreviations = bytes.substr(1, static_cast<unsigned char>(bytes[0]));
    const std::string_view entries = bytes.substr(1 + abbreviations.size());
    const auto length = static_cast<std::uint32_t>(entries.size() + 7);
    return ".entry k(\n" + section(".debug_abbrev", abbreviations) +
           section(".debug_info", std::string(reinterpret_cast<const char*>(&length), 4) +
                                      "\2\0\0\0\0\0\10"s + std::string(entries));
}

// struct S { int n; S* next; }; __global__ void k(S s);
std::string kernel_with_struct() {
    const std::string abbreviations = "\1\x24\0\3\10\x3e\13\13\13\0\0"  // a base type
                                      "\2\x13\1\3\10\13\13\0\0"         // a struct
                                      "\3\15\0\3\10\x49\x13\x38\12\0\0" // a member
                                      "\4\17\0\x49\x13\0\0"             // a pointer
                                      "\5\x2e\1\x6e\10\0\0"             // a function
                                      "\6\5\0\3\10\x49\x13\0\0\0"s;     // a parameter
    return static_cast<char>(abbreviations.size()) + abbreviations +
           "\1int\0\5\4"
           "\2S\0\20\3n\0\13\0\0\0\2\x23\0\3next\0\56\0\0\0\2\x23\10\0"
           "\4\22\0\0\0"
           "\5k\0\6s\0\22\0\0\0\0"s;
}

// What was read once must be read again from its own bytes.
template <class Read>
void check(const Read& read) {
    std::string bytes;
    try {
        bytes = kiln::write_source_types(kiln::read_source_types(read()));
    } catch (const kiln::Error& error) {
        if (error.status != JITKILN_ERROR_BAD_IMAGE) {
            std::abort();
        }
        return;
    }
    if (kiln::write_source_types(kiln::read_source_types(bytes)) != bytes) {
        std::abort();
    }
}

std::string types_in(std::string_view ptx) {
    return kiln::write_source_types(kiln::read_debug_types(ptx));
}

} // namespace

std::vector<std::string> fuzz_seeds() {
    const std::string ptx = ptx_of(kernel_with_struct());
    return {kernel_with_struct(), ptx, types_in(ptx)};
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const std::string_view bytes(reinterpret_cast<const char*>(data), size);
    check([&] { return types_in(bytes.empty() ? "" : ptx_of(bytes)); });
    check([&] { return types_in(bytes); });
    check([&] { return std::string(bytes); });
    return 0;
}
