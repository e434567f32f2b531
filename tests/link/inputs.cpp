// What can be linked, and how the way to link it is chosen.
#include "support.hpp"

#include <random>

namespace test {
namespace {

bool calls_a_function(const jitkiln::Target& target) {
    return target.images().at(0).data.find(".text._ZN3lib5twiceEf") != std::string::npos;
}

/// The wheels of CUDA 12.4 lack it.
bool have_device_runtime() {
    const Program made = program(saxpy).add_library("cudadevrt");
    if (failure([&] { made.build(); }).status() == JITKILN_ERROR_NOT_FOUND) {
        skip("the toolkit has no libcudadevrt.a");
        return false;
    }
    return true;
}

std::string numbered_function(std::size_t index) {
    const std::string number = std::to_string(index);
    return "__device__ int count" + number + ";\n__device__ int f" + number +
           "() { return ++count" + number + "; }";
}

} // namespace

TEST_CASE("each kind of input links from memory and from a file, told by its content") {
    const Scratch scratch;
    for (const std::string& kind : every_kind()) {
        INFO(kind);
        const std::string bytes = as_input(kind, defines_twice);
        const auto target = linked(linking({{"run.cu", calls_twice}, {"wrong.ptx", bytes}}));
        CHECK(names_of(target.kernels()) == Names{"run"});
        CHECK(target.symbol("lib::factor").space == JITKILN_SPACE_CONSTANT);
        Program from_file = program(calls_twice).add_input_file(scratch.write("wrong.a", bytes));
        CHECK(linked(from_file.set_lto(true)).symbol("lib::factor").size == 4);
    }
}

TEST_CASE("a prebuilt kernel of each kind takes its function from a source") {
    for (const std::string& kind : every_kind()) {
        INFO(kind);
        const auto target =
            linked(linking({{"prebuilt", as_input(kind, calls_twice)}, {"f.cu", defines_twice}}));
        CHECK(target.kernel("run").params.at(0).type_name == "float*");
    }
}

TEST_CASE("all kinds of input link in one program") {
    const Names kinds = every_kind();
    Program made = program();
    std::string declarations;
    std::string sum = "0";
    Names counters;
    for (std::size_t i = 0; i < kinds.size(); ++i) {
        add_bytes(made, kinds[i], as_input(kinds[i], numbered_function(i)));
        declarations += "__device__ int f" + std::to_string(i) + "();";
        sum += " + f" + std::to_string(i) + "()";
        counters.push_back("count" + std::to_string(i));
    }
    made.add_source(declarations + "__global__ void all(int* p) { *p = " + sum + "; }");
    CHECK(names_of(linked(made).symbols()) == counters);
}

TEST_CASE("PTX of another compiler and a library link with no source") {
    const std::string ptx = R"(/* by hand */ .version 7.0
.target sm_75
.address_size 64
.extern .func (.param .b32 out) _ZN3lib5twiceEf (.param .b32 in);
.visible .entry foreign(.param .u64 p) {
    .reg .b64 a; .reg .f32 x;
    ld.param.u64 a, [p]; ld.f32 x, [a];
    { .param .b32 i; .param .b32 o;
      st.param.f32 [i], x; call (o), _ZN3lib5twiceEf, (i); ld.param.f32 x, [o]; }
    st.f32 [a], x; ret;
})";
    const Scratch scratch;
    scratch.write("second/libtwice.a", as_input("archive", defines_twice));
    const Names spellings = {ptx, ptx + '\0', "\xef\xbb\xbf" + ptx, "// a\r\n" + ptx + "\r\n"};
    const std::string& text = spellings[GENERATE(0, 1, 2, 3)];
    Program made = linking({{"foreign", text}}).add_library("twice");
    made.add_library_path(scratch / "first").add_library_path(scratch / "second");
    const std::uint64_t compiles = compiler().counters().compiles;
    CHECK(names_of(linked(made).kernels()) == Names{"foreign"});
    CHECK(compiler().counters().compiles == compiles);
}

TEST_CASE("inputs that both have kernels use each other's functions and variables") {
    const char* const first = R"(
        __device__ int from_second(); __device__ int first_count;
        __device__ int from_first() { return ++first_count; }
        __global__ void a(int* p) { *p = from_second(); })";
    const char* const second = R"(
        __device__ int from_first(); extern __device__ int first_count;
        __device__ int from_second() { return first_count; }
        __global__ void b(int* p) { *p = from_first(); })";
    const std::string kind = GENERATE("cubin", "ptx", "ltoir");
    const auto target =
        linked(linking({{"1", as_input("ltoir", first)}, {"2", as_input(kind, second)}}));
    CHECK(names_of(target.kernels()) == Names{"a", "b"});
    CHECK(names_of(target.symbols()) == Names{"first_count"});
}

TEST_CASE("LTO inlines across inputs, by the switch or because an input has only LTO-IR") {
    Program sources = program(calls_twice).add_source("f.cu", defines_twice);
    CHECK(calls_a_function(linked(sources)));
    CHECK_FALSE(calls_a_function(linked(sources.set_lto(true))));
    CHECK_FALSE(calls_a_function(
        linked(linking({{"run", as_input("ltoir", calls_twice)}, {"f.cu", defines_twice}}))));
    // With no LTO-IR at all, nvJitLink's own -lto would fail.
    CHECK(calls_a_function(linked(
        linking({{"run", as_input("cubin", calls_twice)}, {"f", as_input("ptx", defines_twice)}})
            .set_lto(true))));
}

TEST_CASE("an object with both machine code and LTO-IR follows the switch") {
    if (!have_nvcc()) {
        return;
    }
    const std::string both =
        nvcc(defines_twice, {"-dc", "-gencode=arch=compute_90,code=[sm_90,lto_90]"});
    Program made = linking({{"run.cu", calls_twice}, {"both.o", both}});
    CHECK(calls_a_function(linked(made)));
    CHECK_FALSE(calls_a_function(linked(made.set_lto(true))));
}

TEST_CASE("an input for several architectures gives each target the code that suits it") {
    if (!have_nvcc()) {
        return;
    }
    if (!has_architecture(103)) {
        return skip("it needs the family targets of CUDA 12.9");
    }
    const char* const source = R"(
        #ifdef __CUDA_ARCH__
        __device__ char built_for[__CUDA_ARCH__];
        #endif
        namespace lib { __device__ float twice(float x) { return 2 * x; } })";
    const std::string fatbin =
        nvcc(source,
             {"-fatbin", "-rdc=true", "-Xfatbin=-compress-all",
              GENERATE("--compress-mode=size", "--compress-mode=speed"),
              "-gencode=arch=compute_80,code=sm_80", "-gencode=arch=compute_89,code=compute_89",
              "-gencode=arch=compute_90a,code=sm_90a", "-gencode=arch=compute_100f,code=sm_100f"});
    const auto with_target = [&](const char* target) {
        return linking({{"run.cu", calls_twice}, {"many.fatbin", fatbin}}, target);
    };
    const std::pair<const char*, std::size_t> choices[] = {
        {"sm_80", 800},   {"sm_86", 800},    {"sm_90", 900},    {"sm_90a", 900},
        {"sm_100", 1000}, {"sm_100f", 1000}, {"sm_100a", 1000}, {"sm_120", 890}};
    for (const auto& [target, architecture] : choices) {
        INFO(target);
        CHECK(linked(with_target(target)).symbol("built_for").size == architecture);
    }
    check_fails(with_target("sm_75"), JITKILN_ERROR_BAD_IMAGE,
                {"'many.fatbin'", "sm_80", "compute_89", "sm_90a", "sm_100f", "target is sm_75"});
}

TEST_CASE("code for an earlier or a specific architecture links where it runs") {
    const auto [kind, built_for, target] = GENERATE(table<const char*, const char*, const char*>({
        {"cubin", "sm_80", "sm_86"},
        {"ptx", "sm_75", "sm_90"},
        {"ltoir", "sm_75", "sm_90"},
        {"cubin", "sm_90", "sm_90a"},
        {"cubin", "sm_90a", "sm_90"},
        {"ptx", "sm_90a", "sm_90"},
        {"ltoir", "sm_90a", "sm_90"},
        {"ltoir", "sm_90", "sm_90a"},
        {"cubin", "sm_100f", "sm_100a"},
        {"ptx", "sm_100f", "sm_103"},
        {"ltoir", "sm_100f", "sm_103"},
        {"ptx", "sm_100f", "sm_100"},
        {"ltoir", "sm_100f", "sm_100"},
        {"cubin", "sm_100a", "sm_100f"},
    }));
    INFO(kind << " for " << built_for << " in " << target);
    if (std::stoul(target + 3) < 100 || has_architecture(103)) {
        const std::string input = as_input(kind, defines_twice, built_for);
        CHECK(linked(linking({{"run.cu", calls_twice}, {"f", input}}, target)).symbols().size() ==
              1);
    }
}

TEST_CASE("a complete cubin, fatbin or PTX is taken with no link") {
    if (!have_nvcc()) {
        return;
    }
    for (const char* form : {"-cubin", "-fatbin", "-ptx"}) {
        INFO(form);
        Program made(compiler());
        add_bytes(made, "whole", nvcc(saxpy, {form, "-arch=sm_90"}));
        const std::uint64_t links = compiler().counters().links;
        CHECK(made.build().target().kernel("saxpy").params.size() == 4);
        CHECK(compiler().counters().links == links);
    }
}

TEST_CASE("one source that calls only what CUDA supplies gets no link") {
    const std::uint64_t links = compiler().counters().links;
    const char* const source = R"(
        #include <cassert>
        __global__ void k(void** p) { printf("%p", *p); assert(*p); free(*p); *p = malloc(4); })";
    CHECK(names_of(linked(program(source)).kernels()) == Names{"k"});
    CHECK(compiler().counters().links == links);
    const bool lto = GENERATE(false, true);
    CHECK(linked(program(source).add_source(saxpy).set_lto(lto)).kernels().size() == 2);
}

TEST_CASE("a device-side launch in any kind of input brings in the device runtime") {
    const char* const source = R"(
        __global__ void child(int* p) { *p = 1; }
        __global__ void parent(int* p) { child<<<1, 1>>>(p); })";
    for (const std::string& kind : every_kind()) {
        INFO(kind);
        const Program made = linking({{"nested", as_input(kind, source)}});
        if (!have_device_runtime()) {
            return check_fails(made, JITKILN_ERROR_LINK, {"libcudadevrt.a"});
        }
        CHECK(names_of(linked(made).kernels()) == Names{"child", "parent"});
        CHECK(names_of(linked(Program(made).add_library("cudadevrt")).symbols()) == Names{});
    }
}

TEST_CASE("kernels and symbols of an offline object are found by their C++ names") {
    if (!have_nvcc()) {
        return;
    }
    const char* const source = R"(
        namespace lib {
        __constant__ float gains[3];
        __managed__ int total;
        static __device__ short own;
        namespace { __device__ char unnamed; __global__ void inner() { ++unnamed; } }
        static __global__ void quiet() { own += gains[0]; }
        template <class T, int n> __global__ void fill(T* p) { p[n] = ++total; }
        template __global__ void fill<unsigned, 4>(unsigned*);
        __global__ void set(int*) {}
        __global__ void set(float*) {}
        void keep() { quiet<<<1, 1>>>(); inner<<<1, 1>>>(); }
        })";
    const auto target = linked(
        linking({{"lib.o", as_input(GENERATE("object", "lto-object"), source)}, {"a.cu", saxpy}}));
    CHECK(names_of(target.kernels()) == Names{"lib::fill<unsigned int, 4>", "lib::inner",
                                              "lib::quiet", "lib::set", "lib::set", "saxpy"});
    CHECK(names_of(target.symbols()) ==
          Names{"lib::gains", "lib::own", "lib::total", "lib::unnamed"});
    CHECK(target.kernel("&lib::fill<unsigned,4>").params.at(0).type_name == "unsigned int*");
    CHECK(target.kernel("lib::set(float *)").lowered_name == "_ZN3lib3setEPf");
    CHECK(target.symbol("::lib::gains").size == 12);
    CHECK(target.symbol("lib::total").space == JITKILN_SPACE_MANAGED);
}

TEST_CASE("objects that a host linker joined, and debug code, link") {
    if (!have_nvcc()) {
        return;
    }
    const Scratch scratch;
    run_tool({"ld", "-r", "-o", scratch / "joined.o",
              scratch.write("run.o", as_input("object", calls_twice)),
              scratch.write("f.o", nvcc(defines_twice, {"-dc", "-G", "-arch=sm_90"}))});
    const auto target = linked(program().add_input_file(scratch / "joined.o"));
    CHECK(names_of(target.kernels()) == Names{"run"});
    CHECK(names_of(target.symbols()) == Names{"lib::factor"});
}

TEST_CASE("function pointers, virtual calls and shared memory cross inputs") {
    const std::string shared = R"(
        struct Shape { __device__ virtual int area() const; };
        extern __shared__ int dynamic[];
        __device__ int through(int (*)(int), const Shape&);)";
    const std::string library = shared + R"(
        __device__ int Shape::area() const { return dynamic[0]; }
        __device__ int through(int (*f)(int), const Shape& s) {
            __shared__ int tile[100];
            tile[threadIdx.x] = s.area();
            __syncthreads();
            return f(tile[dynamic[1]]);
        })";
    const std::string user = shared + R"(
        static __device__ int negate(int x) { return -x; }
        __global__ void k(int* p) { *p = through(negate, Shape()); })";
    const std::string kind = GENERATE("cubin", "ptx", "ltoir");
    INFO(kind);
    const auto target = linked(linking({{"user.cu", user}, {"lib", as_input(kind, library)}}));
    CHECK(target.kernel("k").static_shared_bytes == 400);
    CHECK(target.symbols().empty());
}

TEST_CASE("prototypes that agree are not taken for a mismatch in any mix") {
    const std::string types = R"(
        struct Empty {}; struct Odd { char c[3]; }; struct alignas(32) Wide { float f[9]; };
        struct Owner { int* p; __device__ ~Owner() { *p = 0; } };
        enum class Small : char {};
        #define EACH(DO) DO(bool) DO(char) DO(short) DO(Small) DO(double) DO(Empty) DO(Odd) \
                         DO(Wide) DO(Owner) DO(float4) DO(char1) DO(long2) DO(__int128)
        )";
    const std::string definitions = types + R"(
        #define DEFINE(T) __device__ T same(T x, const T&) { return x; }
        EACH(DEFINE)
        __device__ int rest(int n, ...) { return n; }
        __device__ int open[7]; __managed__ int both; __shared__ int tile[3];)";
    const std::string uses = types + R"(
        #define USE(T) __device__ T same(T, const T&); __global__ void k(T* p) { *p = same(*p, *p); }
        EACH(USE)
        __device__ int rest(int, ...);
        extern __device__ int open[]; extern __managed__ int both; extern __shared__ int tile[3];
        __global__ void k(int* p) { *p = rest(open[*p], 1.0, both) + tile[*p]; })";
    const auto [first, second] = GENERATE(table<const char*, const char*>(
        {{"cubin", "ptx"}, {"ptx", "cubin"}, {"ltoir", "cubin"}, {"cubin", "ltoir"}}));
    INFO(first << " calls " << second);
    const auto input = [](const std::string& kind, const std::string& source) {
        return program("")
            .add_source(kind + ".cu", source, {"--device-int128"})
            .set_output(output_for(kind))
            .build();
    };
    Program made = program().add_input_binary(input(first, uses));
    CHECK(linked(made.add_input_binary(input(second, definitions))).kernels().size() == 14);
}

TEST_CASE("LTO-IR that is too large to look into links with archives and the device runtime") {
    // A long string that does not compress costs the compilers next to nothing.
    std::string noise(1500000, ' ');
    std::mt19937 random(1);
    std::generate(noise.begin(), noise.end(),
                  [&] { return static_cast<char>('a' + random() % 26); });
    const std::string large = as_input(
        "ltoir", std::string(calls_twice) + "__device__ const char* spare() { return \"" + noise +
                     "\"; }\n__global__ void parent() { run<<<1, 1>>>(nullptr); }");
    REQUIRE(large.size() > 1 << 20);
    check_fails(linking({{"large", large}}), JITKILN_ERROR_LINK, {"undefined symbol"});
    if (have_device_runtime()) {
        const auto target =
            linked(linking({{"large", large}, {"lib.a", as_input("archive", defines_twice)}}));
        CHECK(names_of(target.kernels()) == Names{"parent", "run"});
    }
}

TEST_CASE("link options reach nvJitLink, but for those that would break a promise") {
    const Program made = program(calls_twice).add_source("f.cu", defines_twice);
    CHECK_THAT(Program(made).add_link_option("-verbose").build().target().log(), has("registers"));
    CHECK_FALSE(calls_a_function(
        linked(linking({{"run", as_input("ltoir", calls_twice)}, {"f.cu", defines_twice}})
                   .add_link_option("-lto"))));
    check_fails(Program(made).add_link_option("-no-such"), JITKILN_ERROR_LINK, {"-no-such"});
    for (const char* option : {"-arch=sm_80", "-ptx", "-kernels-used=run"}) {
        check_fails(Program(made).add_link_option(option), JITKILN_ERROR_INVALID_ARGUMENT,
                    {option});
    }
}

TEST_CASE("a target tells when an input makes it run on fewer devices") {
    if (!has_architecture(103)) {
        skip("this toolkit has no families of architectures");
        return;
    }
    const auto [kind, built_for, asked, label] =
        GENERATE(table<const char*, const char*, const char*, const char*>({
            {"cubin", "sm_100a", "sm_100f", "sm_100a"},
            {"ptx", "sm_100a", "sm_100", "sm_100a"},
            {"ltoir", "sm_90a", "compute_90", "compute_90a"},
        }));
    const auto target = linked(
        linking({{"run.cu", calls_twice}, {"f", as_input(kind, defines_twice, built_for)}}, asked));
    CHECK(target.architecture() == label);
    CHECK_THAT(target.log(), has("fewer devices"));
}

TEST_CASE("a file that the link reads is tracked") {
    const Scratch scratch;
    Compiler own = fresh_compiler(scratch);
    own.set_in_process(GENERATE(false, true));
    const Program made =
        program(saxpy, own).set_lto(true).add_option("-Xptxas=--options-file=" + scratch / "o.txt");
    scratch.write("o.txt", "-O3");
    const std::size_t optimized = image_of(made.build()).size();
    scratch.write("o.txt", "-O0");
    CHECK(image_of(made.build()).size() > optimized);
}

} // namespace test
