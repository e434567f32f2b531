// Specialization constants, as far as a build shows them.
#include "support/api.hpp"

using namespace test;

namespace {

constexpr const char* radius = "namespace blur { JITKILN_SPEC(int, radius, 3); }\n";
constexpr const char* reader = "__global__ void k(int* p) { *p = blur::radius * 1000; }\n";

constexpr const char* table = R"(
struct Settings { int taps; float gain; double bias; };
__constant__ Settings settings = {5, 0.5f, 2.0};
__device__ int state;
__global__ void k(int* p) { *p = settings.taps * 1000; state = settings.gain; })";

// PTX shows what a link has folded.
Program to_ptx(const std::string& text) {
    return Program(compiler()).add_source(text).add_target("compute_90");
}

} // namespace

TEST_CASE("a constant of any trivially copyable type is listed with its type and default") {
    const Binary binary = program(R"(
        enum class Edge : unsigned char { clamp, wrap };
        struct Pixel { short x, y; };
        template <class A, class B> struct Pair { A a; B b; };
        JITKILN_SPEC(bool, flag, true);
        JITKILN_SPEC(const double, gain, 1.5);
        JITKILN_SPEC(Edge, edge, Edge::wrap);
        JITKILN_SPEC(const float*, source, nullptr);
        JITKILN_SPEC(int[2][2], grid, {{1, 2}, {3, 4}});
        JITKILN_SPEC(float[1000], large, {7});
        JITKILN_SPEC((Pair<int, int>), pair, {8, 9});
        namespace a { JITKILN_SPEC(Pixel, at, {1, 2}); }
        namespace b { extern "C" { JITKILN_SPEC(Pixel, at, Pixel{3, 4}); } }
        namespace { JITKILN_SPEC(unsigned, local, 6); }
        __global__ void k(double* p) { *p = gain; })")
                              .build();
    CHECK(names_of(binary.target().specs()) == Names{"a::at", "b::at", "edge", "flag", "gain",
                                                     "grid", "large", "local", "pair", "source"});
    CHECK(binary.target().symbols().empty());
    CHECK(binary.target().log().empty());
    CHECK(default_of<bool>(binary, "flag"));
    CHECK(default_of<double>(binary, "gain") == 1.5);
    CHECK(default_of<std::array<int, 4>>(binary, "grid") == std::array{1, 2, 3, 4});
    CHECK(default_of<std::array<int, 2>>(binary, "pair") == std::array{8, 9});
    CHECK(default_of<std::array<short, 2>>(binary, "b::at") == std::array<short, 2>{3, 4});
    CHECK(default_of<std::array<float, 1000>>(binary, "large")[0] == 7);
    CHECK(default_of<unsigned>(binary, "local") == 6);

    const auto type = [&](const char* name) {
        const jitkiln::SpecInfo spec = spec_of(binary, name);
        return std::tuple(spec.type_name, spec.kind, spec.scalar, spec.element);
    };
    using Type = decltype(type(""));
    CHECK(type("gain") == Type("double", JITKILN_KIND_FLOAT, JITKILN_SCALAR_FLOAT64, 0));
    CHECK(type("edge") == Type("Edge", JITKILN_KIND_INTEGER, JITKILN_SCALAR_UINT8, 0));
    CHECK(type("source") == Type("const float*", JITKILN_KIND_POINTER, 0, JITKILN_SCALAR_FLOAT32));
    CHECK(type("grid") == Type("int [2][2]", JITKILN_KIND_STRUCT, 0, JITKILN_SCALAR_INT32));
    CHECK(type("pair") == Type("Pair<int, int>", JITKILN_KIND_STRUCT, 0, 0));
}

TEST_CASE("a default is whatever could initialize such a variable, with no warning") {
    const Binary binary = program(R"(
        #include <cuda_fp16.h>
        struct Even { int n; __device__ explicit constexpr Even(int half) : n(2 * half) {} };
        JITKILN_SPEC(__half, h, {});
        JITKILN_SPEC(float, rounded, 16777217);
        JITKILN_SPEC(char[4], text, "abc");
        JITKILN_SPEC(Even, even, Even(4));
        JITKILN_SPEC(float3, at, {1, 2, 3});
        __global__ void k(float* p) { *p = __half2float(h) + at.z; })")
                              .set_spec_text("h", "1.5")
                              .set_spec_text("at", "4, 5, 6")
                              .fold_spec("at")
                              .build();
    CHECK(binary.target().log().empty());
    CHECK(default_of<std::uint16_t>(binary, "h") == 0x3e00);
    CHECK(default_of<float>(binary, "rounded") == 16777216);
    CHECK(default_of<std::array<char, 4>>(binary, "text") == std::array{'a', 'b', 'c', '\0'});
    CHECK(default_of<int>(binary, "even") == 8);
    CHECK(default_of<std::array<float, 3>>(binary, "at") == std::array<float, 3>{4, 5, 6});
}

TEST_CASE("in symbol mode the default is not folded in, even for a const type") {
    const std::string text = GENERATE(
        as<std::string>(), radius, "namespace blur { JITKILN_SPEC(const int, radius, 3); }",
        "namespace blur { namespace { JITKILN_SPEC(int, radius, 3); } }");
    const std::string ptx = image_of(to_ptx(text + reader).build());
    CHECK_THAT(ptx, has("ld.const") && !has(", 3000;"));
    const Binary folded = to_ptx(text + reader).fold_spec("blur::radius").build();
    CHECK_THAT(image_of(folded), !has("ld.const"));
}

TEST_CASE("a wrong declaration is a clear error") {
    check_fails(
        program("struct S { S() = default; S(const S&); int a; };\nJITKILN_SPEC(S, s, {});"),
        JITKILN_ERROR_COMPILE, {"trivially copyable"});
    check_fails(program(radius).add_option("-std=c++14"), JITKILN_ERROR_COMPILE, {"cxx17"});
    check_fails(program("__device__ int x;\nJITKILN_SPEC(int*, p, &x);"), JITKILN_ERROR_UNSUPPORTED,
                {"'p'", "address"});
}

TEST_CASE("sources share a constant that they declare alike") {
    const auto with = [](const std::string& declaration) {
        return program(std::string(radius) + reader)
            .add_source(declaration + "__global__ void other(int* p) { *p = blur::radius; }");
    };
    CHECK(names_of(with(radius).build().target().specs()) == Names{"blur::radius"});
    CHECK(spec_of(with(radius).fold_spec("blur::radius").build(), "blur::radius").folded);
    check_fails(with("namespace blur { JITKILN_SPEC(int, radius, 4); }"), JITKILN_ERROR_LINK,
                {"'blur::radius'", "defaults differ"});
    check_fails(with("namespace blur { JITKILN_SPEC(float, radius, 3); }"), JITKILN_ERROR_LINK,
                {"'blur::radius'", "'int'", "'float'"});
    check_fails(with("namespace blur { namespace { JITKILN_SPEC(int, radius, 3); } }"),
                JITKILN_ERROR_LINK, {"'blur::radius'", "unnamed"});
}

TEST_CASE("the program's defaults are checked by name, size and kind") {
    const Program made = program(std::string(radius) + reader);
    CHECK(default_of<int>(Program(made).set_spec("::blur::radius", 9).build(), "blur::radius") ==
          9);
    CHECK(default_of<int>(
              Program(made).set_spec("blur::radius", 9).set_spec_text("blur::radius", "-8").build(),
              "blur::radius") == -8);
    check_fails(Program(made).set_spec("radius", 1), JITKILN_ERROR_NOT_FOUND, {"'blur::radius'"});
    check_fails(Program(made).fold_spec("radius"), JITKILN_ERROR_NOT_FOUND, {"'blur::radius'"});
    check_fails(Program(made).set_spec("blur::radius", 1.0F), JITKILN_ERROR_INVALID_ARGUMENT,
                {"4-byte float", "'int'"});
    check_fails(Program(made).set_spec_text("blur::radius", "2.5"), JITKILN_ERROR_INVALID_ARGUMENT,
                {"'2.5'", "'int'"});
}

TEST_CASE("a folded default is a literal for good, even in a plain image") {
    const Binary binary = to_ptx(std::string(radius) + "JITKILN_SPEC(int, other, 1);" + reader)
                              .set_spec_text("blur::radius", "7")
                              .fold_spec("blur::radius")
                              .build();
    const std::string ptx = image_of(binary);
    CHECK_THAT(ptx, has(", 7000;"));
    for (const Binary& each : {binary, Binary::open(compiler(), ptx.data(), ptx.size())}) {
        CHECK(spec_of(each, "blur::radius").folded);
        CHECK(default_of<int>(each, "blur::radius") == 7);
        CHECK_FALSE(spec_of(each, "other").folded);
        CHECK(each.target().symbols().empty());
    }
    check_fails(Program(compiler()).add_input_binary(binary).set_spec("blur::radius", 8),
                JITKILN_ERROR_CONFLICT, {"'blur::radius' is folded"});
}

TEST_CASE("a constant that only a header on disk declares can be folded later") {
    const Scratch scratch;
    scratch.write("radius.h", radius);
    const Binary binary = to_ptx(std::string("#include <radius.h>\n") + reader)
                              .add_include_path(scratch.path())
                              .build();
    CHECK_THAT(
        image_of(Program(compiler()).add_input_binary(binary).fold_spec("blur::radius").build()),
        has(", 3000;"));
}

TEST_CASE("constants and their defaults outlast output that stops early") {
    const jitkiln_output output = GENERATE(as<jitkiln_output>(), JITKILN_OUTPUT_RELOCATABLE,
                                           JITKILN_OUTPUT_PTX, JITKILN_OUTPUT_LTO_IR);
    Program first = program(std::string(radius) + "__constant__ float gain = 2;" + reader)
                        .declare_spec("gain", "gain", 0, JITKILN_TYPE_FLOAT32)
                        .set_spec("blur::radius", 5)
                        .set_output(output);
    Program second = program(saxpy).add_input_binary(first.build());
    CHECK(default_of<int>(second.build(), "blur::radius") == 5);
    CHECK(default_of<float>(second.build(), "gain") == 2);
    second.fold_spec("blur::radius");
    if (output == JITKILN_OUTPUT_LTO_IR) {
        CHECK(spec_of(second.build(), "blur::radius").folded);
    } else {
        check_fails(second, JITKILN_ERROR_UNSUPPORTED, {"'blur::radius'", "LTO-IR"});
    }
    check_fails(first.fold_spec("gain"), JITKILN_ERROR_UNSUPPORTED, {"not loadable"});
}

TEST_CASE("constants fold in debug code, and beside a device-side launch") {
    const std::string text = std::string(radius) + reader;
    const std::string parent = "__global__ void parent(int* p) { k<<<blur::radius, 1>>>(p); }";
    for (Program made : {program(text).add_option("-G"), program(text + parent)}) {
        const std::string trouble = failure([&] { made.build(); }).what();
        if (trouble.ends_with("add libcudadevrt.a as an input")) {
            return skip("the toolkit has no libcudadevrt.a");
        }
        CHECK(default_of<int>(made.build(), "blur::radius") == 3);
        // What the image itself tells, with none of the program's settings.
        const std::string cubin =
            image_of(made.set_spec("blur::radius", 4).fold_spec("blur::radius").build());
        const Binary opened = Binary::open(compiler(), cubin.data(), cubin.size());
        CHECK(default_of<int>(opened, "blur::radius") == 4);
    }
}

TEST_CASE("a constant is not mistaken for another source's constexpr of its name") {
    const Binary other = program("constexpr int n = 7;\n__global__ void b(int* p) { *p = n; }")
                             .set_output(JITKILN_OUTPUT_RELOCATABLE)
                             .build();
    check_fails(program("JITKILN_SPEC(int, n, 1);").add_input_binary(other), JITKILN_ERROR_LINK,
                {"'n'", "rename"});
    const Binary binary =
        program("constexpr int n = 7;").add_source("JITKILN_SPEC(int, n, 1);").build();
    CHECK(default_of<int>(binary, "n") == 1);
}

TEST_CASE("the host declares constants on parts of a __constant__, which stays a symbol") {
    const Program made = program(table)
                             .declare_spec("taps", "settings", 0, JITKILN_TYPE_INT32)
                             .declare_spec("rest", "&settings", 8);
    const Binary binary = made.build();
    CHECK(default_of<int>(binary, "taps") == 5);
    CHECK(default_of<double>(binary, "rest") == 2);
    CHECK(spec_of(binary, "rest").kind == JITKILN_KIND_STRUCT);
    CHECK(names_of(binary.target().symbols()) == Names{"settings", "state"});
    const Binary folded = Program(made).set_spec("taps", 6).fold_spec("taps").build();
    CHECK(spec_of(folded, "taps").folded);
    CHECK(names_of(folded.target().symbols()) == Names{"settings", "state"});

    constexpr jitkiln_status invalid = JITKILN_ERROR_INVALID_ARGUMENT;
    check_fails(Program(made).declare_spec("x", "settings", 3, JITKILN_TYPE_INT8), invalid,
                {"'taps'", "'x'", "overlap"});
    check_fails(program(table).declare_spec("x", "settings", 12, JITKILN_TYPE_INT64), invalid,
                {"offset 12", "16"});
    check_fails(program(table).declare_spec("x", "settings", SIZE_MAX), invalid, {"'x'"});
    check_fails(program(table).declare_spec("x", "state"), invalid, {"not a __constant__"});
    check_fails(program(table).declare_spec("x", "setings"), JITKILN_ERROR_NOT_FOUND,
                {"'x'", "'settings'"});
}

TEST_CASE("constants of a plain cubin have symbol mode only") {
    const std::string cubin = image_of(program(table).build());
    Program made = Program(compiler()).add_input("k.cubin", cubin.data(), cubin.size());
    made.declare_spec("gain", "settings", 4, JITKILN_TYPE_FLOAT32).set_spec_text("gain", "0.25");
    CHECK(default_of<float>(made.build(), "gain") == 0.25F);
    check_fails(made.fold_spec("gain"), JITKILN_ERROR_UNSUPPORTED, {"'gain'", "LTO-IR"});
}

TEST_CASE("a constant that the host declared and folded stays folded when declared again") {
    const auto declare = [](Program made) {
        return made.declare_spec("taps", "settings", 0, JITKILN_TYPE_INT32);
    };
    const std::string cubin =
        image_of(declare(program(table)).set_spec("taps", 6).fold_spec("taps").build());
    Program again = declare(program().add_input("k.cubin", cubin.data(), cubin.size()));
    CHECK(default_of<int>(again.build(), "taps") == 6);
    check_fails(again.set_spec("taps", 7), JITKILN_ERROR_CONFLICT, {"'taps' is folded"});
}

TEST_CASE("a plain image holds the defaults that were set, or is refused") {
    const char* const source = R"(
        JITKILN_SPEC(int, r, 3); JITKILN_SPEC(double, zero, 0); JITKILN_SPEC(int, other, 1);
        __constant__ int table[2] = {1, 2};
        __global__ void k(double* p) { *p = r + zero + other + table[1]; })";
    Program made = Program(compiler())
                       .add_source(source)
                       .add_target(GENERATE("sm_90", "compute_90"))
                       .declare_spec("second", "table", 4, JITKILN_TYPE_INT32)
                       .set_spec("r", 8)
                       .set_spec("zero", -0.5)
                       .set_spec("second", -7);
    for (const Program& each : {made, Program(made).fold_spec("other"),
                                Program(made).set_output(JITKILN_OUTPUT_RELOCATABLE),
                                Program(made).set_output(JITKILN_OUTPUT_PTX)}) {
        const std::string image = image_of(each.build());
        const Binary again = program()
                                 .add_input("image", image.data(), image.size())
                                 .declare_spec("second", "table", 4, JITKILN_TYPE_INT32)
                                 .build();
        CHECK(default_of<int>(again, "r") == 8);
        CHECK(default_of<double>(again, "zero") == -0.5);
        CHECK(default_of<int>(again, "second") == -7);
    }
    const Binary lto_ir = made.set_output(JITKILN_OUTPUT_LTO_IR).build();
    check_error(failure([&] { image_of(lto_ir); }), JITKILN_ERROR_UNSUPPORTED, {"'r'", "bundle"});
    CHECK(default_of<int>(program().add_input_binary(lto_ir).build(), "r") == 8);
}

TEST_CASE("a constant folds beside machine code, whatever its name") {
    const Binary other = program("__device__ int f(int x) { return x + 1; }")
                             .set_output(JITKILN_OUTPUT_RELOCATABLE)
                             .build();
    const Binary binary = program("JITKILN_SPEC(int, USE_INTERNAL_CACHE, 1); __device__ int f(int);"
                                  "__global__ void k(int* p) { *p = f(USE_INTERNAL_CACHE); }")
                              .add_input_binary(other)
                              .fold_spec("USE_INTERNAL_CACHE")
                              .build();
    CHECK(spec_of(binary, "USE_INTERNAL_CACHE").folded);
}
