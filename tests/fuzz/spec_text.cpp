// Reads any text as a constant's value: a kind, a scalar, an element and a size, then the name of
// the type and the value on a line each. What it accepts has the right size, and survives "hex:".
#include "support/fuzz.hpp"

#include "binary/describe.hpp"
#include "types/values.hpp"

#include <cstdlib>

std::vector<std::string> fuzz_seeds() {
    const auto seed = [](int kind, int scalar, int element, int size, const char* lines) {
        return std::string{char(kind), char(scalar), char(element), char(size - 1)} + lines;
    };
    return {
        seed(JITKILN_KIND_INTEGER, JITKILN_SCALAR_INT128, 0, 16, "\n-0x7fULL"),
        seed(JITKILN_KIND_INTEGER, JITKILN_SCALAR_BOOL, 0, 1, "\ntrue"),
        seed(JITKILN_KIND_POINTER, 0, 0, 8, "\nnullptr"),
        seed(JITKILN_KIND_FLOAT, JITKILN_SCALAR_FLOAT16, 0, 2, "\n6.1e-5f"),
        seed(JITKILN_KIND_STRUCT, 0, JITKILN_SCALAR_FLOAT64, 24, "\n{inf, nan, 0x1.8p1}"),
        seed(JITKILN_KIND_STRUCT, 0, 0, 4, "uchar2 [2]\n1, 0b10, 3, +4"),
        seed(JITKILN_KIND_STRUCT, 0, 0, 4, "std::array<__nv_bfloat16, 2ul>\n1,2"),
        seed(JITKILN_KIND_STRUCT, 0, 0, 2, "S\nhex:01fF"),
    };
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    if (size < 4) {
        return 0;
    }
    const std::string lines(data + 4, data + size);
    const std::size_t line_end = lines.find('\n');
    constexpr int scalars = JITKILN_SCALAR_COMPLEX128 + 1;
    kiln::SpecConstant spec;
    spec.type = {lines.substr(0, line_end), data[0] % (JITKILN_KIND_STRUCT + 1), data[1] % scalars,
                 data[2] % scalars};
    spec.size = data[3] + 1U;
    if (!kiln::is_consistent(spec.type, spec.size)) {
        return 0; // no image or bundle gives such a constant
    }
    std::string value;
    try {
        value = kiln::parse_value(spec.type, spec.size, lines.substr(line_end + 1));
    } catch (const kiln::Error&) {
        return 0;
    }
    std::string hex = "hex:";
    for (const char byte : value) {
        hex += fmt::format("{:02x}", static_cast<unsigned char>(byte));
    }
    if (value.size() != spec.size || kiln::parse_value(spec.type, spec.size, hex) != value) {
        std::abort();
    }
    return 0;
}
