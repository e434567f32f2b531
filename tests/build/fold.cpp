#include "support/core.hpp"

#include "binary/specs.hpp"
#include "build/fold.hpp"
#include "image/image.hpp"
#include "image/ptx_edits.hpp"

#include <elf.h>

#include <cstring>

using namespace kiln;
using namespace test;

namespace {

template <class T>
T read_at(std::string_view bytes, std::size_t offset) {
    T value{};
    std::memcpy(&value, bytes.substr(offset, sizeof value).data(), sizeof value);
    return value;
}

// The instructions of the kernel `extern "C" k`.
std::string machine_code(const Binary& binary) {
    const std::string_view cubin = binary.targets().at(0).images.at(0).bytes.view();
    const auto header = read_at<Elf64_Ehdr>(cubin, 0);
    const auto section = [&](std::size_t i) {
        return read_at<Elf64_Shdr>(cubin, header.e_shoff + i * sizeof(Elf64_Shdr));
    };
    const char* names = cubin.data() + section(header.e_shstrndx).sh_offset;
    for (std::size_t i = 0; i < header.e_shnum; ++i) {
        if (std::strcmp(names + section(i).sh_name, ".text.k") == 0) {
            return std::string(cubin.substr(section(i).sh_offset, section(i).sh_size));
        }
    }
    FAIL("the cubin has no kernel k");
    return {};
}

BinaryPtr fold_by_name(const Binary& binary, const std::map<std::string, std::string>& values) {
    FoldValues indexed;
    for (const auto& [name, value] : values) {
        indexed[find_spec(binary.targets()[0].specs, name)] = value;
    }
    return fold(binary, 0, indexed, {});
}

void check_equals_literals(const std::string& specs, const std::string& literals,
                           const std::map<std::string, std::string>& values,
                           const std::string& kernel,
                           const std::vector<std::string>& options = {}) {
    const auto built = [&](const std::string& text) {
        Program made = program(text + "\nextern \"C\" __global__ void k" + kernel);
        made.options = options;
        return build(made);
    };
    const BinaryPtr general = built(specs);
    const Digest expected = hash(machine_code(*built(literals)));
    CHECK(hash(machine_code(*general)) != expected);
    CHECK(hash(machine_code(*fold_by_name(*general, values))) == expected);
}

} // namespace

TEST_CASE("a folded filter has the machine code of literals") {
    check_equals_literals("JITKILN_SPEC(int, radius, 1);", "constexpr int radius = 8;",
                          {{"radius", bytes_of(8)}}, R"((const float* in, float* out) {
        const int i = blockIdx.x * blockDim.x + threadIdx.x;
        float sum = 0;
        for (int d = -radius; d <= radius; ++d) sum += in[i + d];
        out[i] = sum / (2 * radius + 1);
    })");
}

TEST_CASE("a folded index computation has the machine code of literals") {
    const std::string shape = "struct Shape { unsigned width, height; };";
    check_equals_literals(shape + "JITKILN_SPEC(Shape, shape, {1, 1});",
                          shape + "constexpr Shape shape = {48, 7};",
                          {{"shape", bytes_of(std::array{48, 7})}}, R"((unsigned* out) {
        const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
        out[i] = i % shape.width * shape.height + i / shape.width % shape.height;
    })");
}

TEST_CASE("a folded branchy kernel has the machine code of literals, under the program's options") {
    const auto options =
        GENERATE(std::vector<std::string>(), std::vector<std::string>{"--use_fast_math"},
                 std::vector<std::string>{"-fmad=false", "-lineinfo"});
    check_equals_literals(
        "JITKILN_SPEC(int, mode, 0); JITKILN_SPEC(bool, clamp, false); JITKILN_SPEC(float, gain, "
        "1);",
        "constexpr int mode = 2; constexpr bool clamp = true; constexpr float gain = 1.5f;",
        {{"mode", bytes_of(2)}, {"clamp", bytes_of(true)}, {"gain", bytes_of(1.5F)}},
        R"((float* p) {
        float x = p[threadIdx.x];
        if (mode == 0) x = expf(x); else if (mode == 1) x = logf(x); else x = sqrtf(x) * gain + x;
        p[threadIdx.x] = clamp ? fminf(x, 1) : x;
    })",
        options);
}

TEST_CASE("a variant folds only what is asked, never reads the source again, and is cached") {
    const Scratch scratch;
    Program made = program("#include \"" + scratch.write("k.h", R"(
        JITKILN_SPEC(int, a, 1);
        JITKILN_SPEC(int, b, 2);
        __constant__ int table[4];
        enum E { e };
        template <class T> __global__ void k(T* p, E) { *p = table[a] + b; })") +
                           "\"");
    made.names = {"k<signed>"};
    made.shared_cap = 4096;
    const BinaryPtr general = build(made);
    CHECK_FALSE(general->targets()[0].reflection.has_writable_state);
    scratch.write("k.h", "#error the front end ran");

    const BinaryPtr variant = fold_by_name(*general, {{"a", bytes_of(3)}});
    const Target& target = variant->targets().at(0);
    CHECK((target.specs.at(0).folded && target.specs[0].symbol.empty()));
    CHECK(target.specs[0].default_value == bytes_of(3));
    CHECK((!target.specs.at(1).folded && target.specs[1].symbol == "b"));
    CHECK(target.reflection.symbols.size() == 1);
    CHECK_FALSE(target.reflection.has_writable_state);
    CHECK(target.max_shared_bytes == 4096);
    CHECK(
        target.reflection.kernels.at(variant->find_kernel(0, "k<signed>")).params.at(1).type.kind ==
        JITKILN_KIND_INTEGER);
    CHECK(fold_by_name(*general, {{"a", bytes_of(3)}})->cache() == JITKILN_CACHE_OUTCOME_HIT);

    const Image both = fold_by_name(*variant, {{"b", bytes_of(4)}})->targets()[0].images[0];
    CHECK(InitialValues(both).of("a") == bytes_of(3));
    CHECK(InitialValues(both).of("b") == bytes_of(4));
    CHECK(status_of([&] {
              fold_by_name(*variant, {{"a", bytes_of(0)}});
          }) == JITKILN_ERROR_CONFLICT);
}

TEST_CASE("constants in global memory are not state, and what can be written is") {
    const auto [is_state, declaration, body] = GENERATE(table<bool, std::string, std::string>({
        {false, "constexpr int N = 4, zero = 0; struct S { static constexpr int M = 5; };",
         "*p = N + zero + S::M;"},
        {false, "constexpr int t[] = {1, 2, 3}; __device__ const int u[] = {4, 5, 6};",
         "for (int i = 0; i < n; ++i) *p += (*p > 0 ? t : u)[i];"},
        {false, "#include <cuda/std/limits>\n", "*p = cuda::std::numeric_limits<int>::max();"},
        {true, "__device__ int t[] = {1, 2};", "*p = t[n];"},
        {true, "static __device__ int t[2];", "*p = t[n];"},
        {true, "static __managed__ int m = 1;", "*p = m;"},
        {true, "static __device__ int t[] = {1, 2};", "*p = t[n]; t[*p & 1] = 0;"},
        {true, "template <int> __device__ int c = 1;", "atomicAdd(&c<0>, n);"},
        {true, "", "static int calls = 1; *p = calls++;"},
        {true, "static __device__ int x = 1;", "*(n > 0 ? &x : p) = 2;"},
        {true, "static __device__ int x = 1;", "*(int**)p = &x;"},
        {true, "static __device__ int x = 1; __constant__ int* to = &x;", "*to = 2;"},
        {true, "static __device__ int x = 1; __noinline__ __device__ void f(int* q) { ++*q; }",
         "f(&x); f(p);"},
        {true, "static __device__ int x = 1;",
         R"(asm volatile("{ .reg .b64 t; mov.b64 t, %0; st.u32 [t], 2; }" :: "l"(&x));)"},
    }));
    CAPTURE(declaration, body);
    Program made =
        program(declaration + "JITKILN_SPEC(int, n, 1);\n__global__ void k(int* p) {" + body + "}");
    made.options = {body.starts_with("*p = N") ? "-G" : "-lineinfo"};
    const BinaryPtr general = build(made);
    CHECK(general->targets()[0].reflection.has_writable_state == is_state);
    CHECK(read_bundle("", write_bundle(*general)).targets[0].reflection.has_writable_state ==
          is_state);
    if (!is_state) {
        const BinaryPtr variant = fold_by_name(*general, {{"n", bytes_of(2)}});
        CHECK_FALSE(variant->targets()[0].reflection.has_writable_state);
    }
    for (const SymbolInfo& symbol : general->targets()[0].reflection.symbols) {
        CHECK_THAT(symbol.name, !has("cuda::"));
    }
}

TEST_CASE("a constant that the host declared folds into the machine code") {
    Program made = program(R"(
        __constant__ struct { int unused, count; } settings = {7, 1};
        extern "C" __global__ void k(float* p) {
            for (int i = 0; i < settings.count; ++i) *p = sinf(*p);
        })");
    made.specs.declarations = {{"count", "settings", 4, JITKILN_TYPE_INT32}};
    const BinaryPtr general = build(made);
    CHECK(fold_obstacle(general->targets()[0], 0).empty());
    const BinaryPtr variant = fold_by_name(*general, {{"count", bytes_of(0)}});
    CHECK(machine_code(*variant).size() * 4 < machine_code(*general).size());
    CHECK(variant->targets()[0].specs[0].symbol == "settings");
    CHECK(InitialValues(variant->targets()[0].images[0]).of("settings") ==
          bytes_of(std::array{7, 0}));
}

TEST_CASE("loads in PTX become literals of their own width and sign, within the value only") {
    const std::string ptx = R"(.version 8.0
.target sm_90
.address_size 64
.visible .const .align 8 .b8 t[16] = {1, 2, 3, 4};
.visible .const .align 4 .u32 t2 = 9;
.visible .entry k()
{
	ld.const.s8 	%r1, [t+4];
	ld.const.u8 	%rs1, [t+4];
	ld.const.v2.u32 	{%r2, %r3}, [t];
	ld.const.u64 	%rd1, [t];
	ld.const.f32 	%f1, [t+8];
	ld.const.u32 	%r4, [t2+4];
	ret;
}
)";
    const std::string value = bytes_of(std::array<std::uint32_t, 2>{0xfe, 0x3f800000});
    const std::string folded =
        fold_in_ptx({"k.ptx", JITKILN_FORMAT_PTX, Blob(ptx)}, {{"t", 4, value}});
    CHECK_THAT(folded, has("t[16] = {1, 2, 3, 4, 254, 0, 0, 0, 0, 0, 128, 63, 0, 0, 0, 0};\n"
                           ".visible .const .align 4 .u32 t2 = 9;"));
    CHECK_THAT(folded, has("{\n"
                           "\tmov.b32 %r1, 0xfffffffe;\n"
                           "\tmov.b16 %rs1, 0xfe;\n"
                           "\tld.const.v2.u32 \t{%r2, %r3}, [t];\n"
                           "\tmov.b32 %r3, 0xfe;\n"
                           "\tld.const.u64 \t%rd1, [t];\n"
                           "\tmov.b32 %f1, 0x3f800000;\n"
                           "\tld.const.u32 \t%r4, [t2+4];\n"));
}
