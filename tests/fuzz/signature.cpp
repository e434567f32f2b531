// Any text as the lowered name of a probe, and as NVRTC's log.
#include "compile/signature.hpp"
#include "compile/encoding.hpp"
#include "compile/messages.hpp"
#include "support/fuzz.hpp"

#include <cstdlib>

std::vector<std::string> fuzz_seeds() {
    return {"_ZN9__jitkiln7__probeIFNS_7__codesIJLi280ELi1ELi270EEEE1E1SPKfEEEvv",
            "a.cu(1): error: identifier \"x\" is undefined\n  x;\n  ^\nptxas a.ptx, line 1; fatal "
            ": 'f'\n"};
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const std::string_view text(reinterpret_cast<const char*>(data), size);
    for (const kiln::ValueType& type :
         kiln::read_signature(text).value_or(std::vector<kiln::ValueType>())) {
        if (type.kind == JITKILN_KIND_INTEGER && type.scalar == JITKILN_SCALAR_NONE) {
            std::abort();
        }
    }
    const kiln::Error error =
        kiln::compile_error("a.cu", kiln::read_messages(std::string(text)), {});
    if (kiln::valid_utf8(error.log) != error.log) {
        std::abort();
    }
    return 0;
}
