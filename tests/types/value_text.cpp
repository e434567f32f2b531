#include "support/core.hpp"

#include "types/values.hpp"

#include <limits>

using namespace kiln;
using namespace test;

namespace {

constexpr std::string_view refused = "refused";

std::string parse(const ValueType& type, std::uint32_t size, std::string_view text) {
    try {
        return parse_value(type, size, text);
    } catch (const Error&) {
        return std::string(refused);
    }
}

std::string integer(jitkiln_scalar scalar, std::string_view text) {
    return parse({"", JITKILN_KIND_INTEGER, scalar}, scalar_size(scalar), text);
}

std::string real(jitkiln_scalar scalar, std::string_view text) {
    return parse({"", JITKILN_KIND_FLOAT, scalar}, scalar_size(scalar), text);
}

} // namespace

TEST_CASE("an integer must lie in the range of its type") {
    CHECK(integer(JITKILN_SCALAR_INT8, "-128") == "\x80");
    CHECK(integer(JITKILN_SCALAR_INT8, " +0x7f ") == "\x7f");
    CHECK(integer(JITKILN_SCALAR_UINT64, "18446744073709551615") == bytes_of(UINT64_MAX));
    CHECK(integer(JITKILN_SCALAR_INT128, "-1") == std::string(16, '\xff'));
    CHECK(integer(JITKILN_SCALAR_UINT64, "0xffULL") == bytes_of<std::uint64_t>(255));
    CHECK(integer(JITKILN_SCALAR_INT8, "0b101") == "\5");
    CHECK(parse({"", JITKILN_KIND_POINTER}, 8, "nullptr") == std::string(8, '\0'));
    CHECK(integer(JITKILN_SCALAR_BOOL, "true") == bytes_of(true));
    CHECK(parse({"", JITKILN_KIND_INTEGER}, 1, "255") ==
          parse({"", JITKILN_KIND_INTEGER}, 1, "-1"));
    for (const char* text : {"128", "-129", "", "-", "0x", "1.0", "1e2", "1 2", "--1", "1,2",
                             "true", "010", "u", "0b2"}) {
        CHECK(integer(JITKILN_SCALAR_INT8, text) == refused);
    }
    CHECK(integer(JITKILN_SCALAR_UINT32, "-1") == refused);
    CHECK(integer(JITKILN_SCALAR_UINT128, "340282366920938463463374607431768211456") == refused);
    CHECK(integer(JITKILN_SCALAR_BOOL, "2") == refused);
}

TEST_CASE("a real number is rounded as the compiler would round it") {
    CHECK(real(JITKILN_SCALAR_FLOAT32, "0.1f") == bytes_of(0.1F));
    CHECK(real(JITKILN_SCALAR_FLOAT32, "-0") == bytes_of(-0.0F));
    CHECK(real(JITKILN_SCALAR_FLOAT32, "inf") == bytes_of(std::numeric_limits<float>::infinity()));
    CHECK(real(JITKILN_SCALAR_FLOAT64, "0x1.8p1") == bytes_of(3.0));
    CHECK(real(JITKILN_SCALAR_FLOAT32, "1e39") == refused);
    CHECK(real(JITKILN_SCALAR_FLOAT32, "1.5x") == refused);
    const std::vector<std::pair<const char*, std::uint16_t>> halves = {
        {"0", 0},         {"1", 0x3c00},    {"-2", 0xc000}, {"0.1", 0x2e66},  {"65504", 0x7bff},
        {"2049", 0x6800}, {"2051", 0x6802}, {"6e-8", 1},    {"-inf", 0xfc00}, {"1.9999", 0x4000}};
    for (const auto& [text, bits] : halves) {
        CHECK(real(JITKILN_SCALAR_FLOAT16, text) == bytes_of(bits));
    }
    CHECK(real(JITKILN_SCALAR_FLOAT16, "65520") == refused);
    CHECK(real(JITKILN_SCALAR_FLOAT16, "1e300") == refused);
    CHECK(real(JITKILN_SCALAR_BFLOAT16, "3.14159") == bytes_of<std::uint16_t>(0x4049));
}

TEST_CASE("an array takes all its numbers, and any type takes its bytes") {
    const ValueType floats{"", JITKILN_KIND_STRUCT, JITKILN_SCALAR_NONE, JITKILN_SCALAR_FLOAT32};
    CHECK(parse(floats, 12, "1, 2.5,3") == bytes_of(std::array{1.0F, 2.5F, 3.0F}));
    CHECK(parse(floats, 8, "{1, 2}") == bytes_of(std::array{1.0F, 2.0F}));
    CHECK(parse(floats, 12, "1, 2") == refused);
    CHECK(parse({"", JITKILN_KIND_STRUCT, JITKILN_SCALAR_COMPLEX128}, 16, "1,-1") ==
          bytes_of(std::array{1.0, -1.0}));
    const ValueType opaque{"", JITKILN_KIND_STRUCT};
    CHECK(parse(opaque, 2, "hex:01Ff") == "\x01\xff");
    for (const char* text : {"hex:01", "hex:01fg", "hex:01ff00", "1"}) {
        CHECK(parse(opaque, 2, text) == refused);
    }
}

TEST_CASE("CUDA's vector types and std::array take their elements") {
    const auto named = [](const char* type, std::uint32_t size, std::string_view text) {
        return parse({type, JITKILN_KIND_STRUCT}, size, text);
    };
    CHECK(named("float3", 12, "1,2,0.5") == bytes_of(std::array{1.0F, 2.0F, 0.5F}));
    CHECK(named("dim3", 12, "{8, 4, 1}") == bytes_of(std::array{8, 4, 1}));
    CHECK(named("char2 [2]", 4, "1,2,3,-1") == "\1\2\3\xff");
    CHECK(named("cuda::std::__4::array<short, 2ul>", 4, "-1,7") ==
          bytes_of(std::array<short, 2>{-1, 7}));
    CHECK(named("uchar2", 2, "1,-1") == refused);
    CHECK(named("dim2", 8, "1,2") == refused);
    CHECK(named("mine::array<int, 2>", 8, "1,2") == refused);
}
