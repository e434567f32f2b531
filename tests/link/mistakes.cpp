// Mistakes that nvJitLink passes over, prints, or crashes on.
#include "support.hpp"

#include <cstdio>

namespace test {
namespace {

const char* const compiled_kinds[] = {"cubin", "ptx", "ltoir"};

/// Calls `check` with a program for each mix of machine code, PTX and LTO-IR.
template <class Check>
void for_each_mix(const std::string& first, const std::string& second, Check check) {
    for (const char* a : compiled_kinds) {
        for (const char* b : compiled_kinds) {
            INFO(a << " with " << b);
            check(linking({{"first", as_input(a, first)}, {"second", as_input(b, second)}}));
        }
    }
}

void check_every_mix_fails(const std::string& first, const std::string& second, Names parts) {
    parts.insert(parts.end(), {"'first'", "'second'"});
    for_each_mix(first, second,
                 [&](const Program& made) { check_fails(made, JITKILN_ERROR_LINK, parts); });
}

std::string linker_version() {
    const std::uint32_t version = compiler().toolkit_info().nvjitlink_version;
    return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

std::string replaced_line(std::string text, const std::string& start, const std::string& line) {
    const std::size_t at = text.find(start);
    return text.replace(at, text.find('\n', at) - at, line);
}

} // namespace

TEST_CASE("an undefined function is named with the input that calls it") {
    for (const std::string& kind : every_kind()) {
        INFO(kind);
        check_fails(linking({{"caller", as_input(kind, calls_twice)}}), JITKILN_ERROR_LINK,
                    {"'lib::twice(float)'", kind == "bundle" ? ".cu'" : "'caller"});
    }
}

TEST_CASE("all undefined functions and variables are named, in any mix") {
    const char* const source = R"(
        namespace lib { extern __constant__ int table[4]; extern __device__ int count; }
        template <class T> __device__ T pick(T);
        extern "C" __device__ int plain();
        __global__ void k(int* p) { *p = pick(lib::table[*p]) + plain() + lib::count; })";
    check_every_mix_fails(
        source, saxpy, {"undefined", "'lib::table'", "'lib::count'", "pick<int>(int)", "'plain'"});
    check_every_mix_fails("extern __device__ int only; __global__ void k(int* p) { *p = only; }",
                          saxpy, {"undefined symbol 'only'"});
}

TEST_CASE("a function that no kernel reaches may call an undefined one") {
    for_each_mix("__device__ int absent(); __device__ int spare() { return absent(); }", saxpy,
                 [](const Program& made) { CHECK(linked(made).kernels().size() == 1); });
}

TEST_CASE("a near miss is pointed out") {
    const auto [definition, hint] = GENERATE(table<const char*, const char*>({
        {"namespace lib { __device__ float twice(double x) { return x; } }",
         "'second' defines 'lib::twice(double)', so the prototypes do not match"},
        {"namespace lib { static __device__ __noinline__ float twice(float x) { return x * x; } }\n"
         "__global__ void k(float* p) { *p = lib::twice(*p); }",
         "'second' keeps its definition to itself"},
    }));
    check_fails(linking({{"first", calls_twice}, {"second", definition}}), JITKILN_ERROR_LINK,
                {"'lib::twice(float)'", hint});
    check_fails(linking({{"first", "__device__ int f(); __global__ void k(int* p) { *p = f(); }"},
                         {"second", "extern \"C\" __device__ int f() { return 1; }"}}),
                JITKILN_ERROR_LINK, {"'f()'", "'second'", "extern \"C\""});
}

TEST_CASE("a call to a host library is said to be one") {
    const auto calling = [](const std::string& name) {
        return program("extern \"C\" __device__ int " + name +
                       "(float*);\n__global__ void k(float* p) { " + name + "(p); }");
    };
    const Names cublas = {"host library", "no device-side cuBLAS since version 10"};
    check_fails(calling("cublasSgemm"), JITKILN_ERROR_LINK, {"'cublasSgemm'", cublas[1]});
    check_fails(calling("cublasSgemm_v2").set_lto(true), JITKILN_ERROR_LINK, cublas);
    check_fails(calling("cufftExecC2C"), JITKILN_ERROR_LINK, {"cuFFT", "host library"});
    check_fails(calling("cuLaunchKernel"), JITKILN_ERROR_LINK, {"driver", "only the host"});
    CHECK_THAT(failure([&] { calling("cu_cube").build(); }).what(), !has("host"));

    const jitkiln::Error by_name =
        failure([&] { calling("cublasSgemm").add_library("cublas").build(); });
    CHECK_THAT(by_name.what(), has(cublas[1]));
    check_fails(linking({{"a.cu", saxpy}, {"/lib/libcublas_static.a", archive_of({{"a", "b"}})}}),
                JITKILN_ERROR_LINK, cublas);
}

TEST_CASE("a duplicate definition is an error in any mix") {
    const auto [definition, name] = GENERATE(table<std::string, std::string>({
        {"namespace a { __device__ int f(int x) { return x; } }", "'a::f(int)'"},
        {"namespace a { __device__ int v; }", "'a::v'"},
        {"__constant__ int c[2] = {1, 2};", "'c'"},
        {"__global__ void twin(int*) {}", "'twin(int*)'"},
    }));
    check_every_mix_fails(definition + saxpy, definition, {"duplicate", name});
}

TEST_CASE("a duplicate definition is an error in every kind of input") {
    for (const std::string& kind : every_kind()) {
        if (kind != "archive") {
            INFO(kind);
            Program made = linking({{"run.cu", calls_twice},
                                    {"own.cu", defines_twice},
                                    {"other", as_input(kind, defines_twice)}});
            check_fails(made, JITKILN_ERROR_LINK, {"duplicate", "'lib::", "'own.cu'"});
            check_fails(made.set_lto(true), JITKILN_ERROR_LINK, {"duplicate", "'own.cu'"});
        }
    }
}

TEST_CASE("inline, template and static definitions may be in several inputs") {
    const std::string header = R"(
        inline __device__ __noinline__ int shared(int x) { static int calls; return x + ++calls; }
        template <class T> __device__ T total;
        template <class T> __global__ void fill(T* p) { *p = total<T>; }
        template __global__ void fill(int*);
        static __device__ int own;
        static __device__ __noinline__ int next() { return ++own; }
        )";
    for_each_mix(header + "__global__ void a(int* p) { *p = shared(next()); }",
                 header + "__global__ void b(int* p) { *p = shared(next()); }",
                 [](const Program& made) {
                     const auto target = linked(made);
                     CHECK(names_of(target.kernels()) == Names{"a", "b", "fill<int>"});
                     CHECK(names_of(target.symbols()) ==
                           Names{"own", "own", "shared(int)::calls", "total<int>"});
                 });
}

TEST_CASE("a strong definition takes the place of a weak one in any mix and order") {
    // The kernel has shared memory only if it calls the strong one.
    const std::string weak = R"(
        inline __device__ __noinline__ int hook(int x) { return x; }
        __global__ void k(int* p) { *p = hook(*p); })";
    const std::string strong = R"(
        __device__ int hook(int x) {
            __shared__ int tile[64];
            tile[threadIdx.x] = x;
            __syncthreads();
            return tile[x];
        })";
    const auto check = [](const Program& made) {
        CHECK(linked(made).kernel("k").static_shared_bytes == 256);
    };
    for_each_mix(weak, strong, check);
    for_each_mix(strong, weak, check);
}

TEST_CASE("LTO does not take a weak definition's result for that of the strong one") {
    const char* const weak = R"(
        namespace lib { inline __device__ __noinline__ float twice(float) { return 0; } }
        __device__ float keep(float x) { return lib::twice(x); })";
    const char* const strong = R"(
        namespace lib { __device__ float twice(float x) {
            __shared__ float tile[64];
            tile[threadIdx.x] = x;
            __syncthreads();
            return tile[threadIdx.y];
        } })";
    for_each_mix(weak, strong, [](Program made) {
        CHECK(linked(made.add_source(calls_twice)).kernel("run").static_shared_bytes == 256);
    });
}

TEST_CASE("a prototype that does not match its definition is an error in any mix") {
    const char* const caller = "extern \"C\" __device__ float f(float, int);\n"
                               "__global__ void k(float* p) { *p = f(*p, 1); }";
    const std::string definition =
        GENERATE("float f(float x) { return x; }", "float f(double x, int) { return x; }",
                 "double f(float x, int) { return x; }", "void f(float, int) {}",
                 "float f(float2 x, int) { return x.y; }");
    INFO(definition);
    check_every_mix_fails(caller, "extern \"C\" __device__ " + definition,
                          {"mismatched prototype", "'f'"});
}

TEST_CASE("a C++ function that differs only in its result is a mismatch") {
    check_every_mix_fails(calls_twice,
                          "namespace lib { __device__ double twice(float x) { return x; } }",
                          {"mismatched prototype", "'lib::twice(float)'", "returns 8 bytes"});
}

TEST_CASE("a variable that is declared otherwise than it is defined is an error in any mix") {
    const char* const user =
        "extern __device__ int v[4]; __global__ void k(int* p) { *p = v[*p]; }";
    check_every_mix_fails(user, "__device__ int v[2];", {"'v'", "16 bytes", "8 bytes"});
    check_every_mix_fails(user, "__constant__ int v[4];", {"'v'", "__device__", "__constant__"});
    check_every_mix_fails(user, "extern \"C\" __device__ void v() {}", {"'v'", "a function"});
}

TEST_CASE("an input that was built without -rdc is refused") {
    const std::string source = std::string(defines_twice) + saxpy;
    std::vector<std::string> inputs = {image_of(program(source).build()),
                                       program(source).build().bundle()};
    inputs.push_back(archive_of({{"a.o", inputs[0]}}));
    inputs.push_back(
        image_of(Program(compiler()).add_source(source).add_target("compute_90").build()));
    if (!nvcc_kinds().empty()) {
        inputs.push_back(nvcc(source, {"-c", "-arch=sm_90"}));
        inputs.push_back(nvcc(source, {"-fatbin", "-arch=sm_90"}));
        inputs.push_back(nvcc(source, {"-fatbin", "-arch=compute_90"}));
    }
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        INFO(i);
        // A bundle's images keep the names of their sources.
        check_fails(linking({{"run.cu", calls_twice}, {"whole", inputs[i]}}), JITKILN_ERROR_LINK,
                    {i == 1 ? "source.cu" : "'whole", "-rdc"});
    }
}

TEST_CASE("an object or archive with no device code is refused") {
    const Scratch scratch;
    run_tool({"cc", "-c", scratch.write("host.c", "int host;"), "-o", scratch / "host.o"});
    const std::string object = read(scratch / "host.o");
    std::vector<std::string> inputs = {object, archive_of({{"host.o", object}}), archive_of({})};
    if (!nvcc_kinds().empty()) {
        inputs.push_back(as_input("object", "int host() { return 1; }"));
        inputs.push_back(as_input("lto-object", "int host() { return 1; }"));
    }
    for (const std::string& input : inputs) {
        check_fails(linking({{"a.cu", saxpy}, {"host", input}}), JITKILN_ERROR_LINK,
                    {"'host' has no device code"});
    }
}

TEST_CASE("an input for another architecture is refused with both named") {
    for (const std::string& kind : every_kind()) {
        if (kind != "source") {
            INFO(kind);
            check_fails(
                linking({{"a.cu", calls_twice}, {"new", as_input(kind, defines_twice)}}, "sm_80"),
                JITKILN_ERROR_BAD_IMAGE, {"'new", "_90", "target is sm_80"});
        }
    }
    check_fails(
        linking({{"a.cu", calls_twice}, {"old", as_input("cubin", defines_twice, "sm_80")}}),
        JITKILN_ERROR_BAD_IMAGE, {"'old'", "sm_80", "target is sm_90"});
    check_fails(linking({{"whole", image_of(program(saxpy).build())}}, "sm_80"),
                JITKILN_ERROR_BAD_IMAGE, {"'whole'", "sm_90", "target is sm_80"});
    for (const char* kind : compiled_kinds) {
        if (has_architecture(100)) {
            const std::string specific = as_input(kind, defines_twice, "sm_90a");
            check_fails(linking({{"a.cu", calls_twice}, {"f", specific}}, "sm_100"),
                        JITKILN_ERROR_BAD_IMAGE, {"'f'", "_90a", "target is sm_100"});
        }
    }
}

TEST_CASE("PTX or LTO-IR that is newer than the linker is refused with both versions") {
    const std::string ptx = as_input("ptx", defines_twice);
    const std::string own_version = ptx.substr(ptx.find(".version ") + 9, 3);
    check_fails(
        linking({{"a.cu", calls_twice}, {"new", replaced_line(ptx, ".version", ".version 19.1")}}),
        JITKILN_ERROR_BAD_IMAGE,
        {"'new' is PTX 19.1", "nvJitLink is " + linker_version(), "PTX " + own_version});

    std::string lto_ir = as_input("ltoir", defines_twice);
    lto_ir[5] = 99; // the minor version of the container
    check_fails(linking({{"a.cu", calls_twice}, {"new", lto_ir}}), JITKILN_ERROR_BAD_IMAGE,
                {"'new' is LTO-IR", "1.99", linker_version()});
}

TEST_CASE("LLVM bitcode is refused, with the way to make LTO-IR of it") {
    check_fails(linking({{"a.cu", saxpy}, {"lib.bc", "BC\xc0\xde" + std::string(100, '\5')}}),
                JITKILN_ERROR_BAD_IMAGE, {"'lib.bc' is LLVM bitcode", "libNVVM"});
}

TEST_CASE("a wrong instruction in PTX is told with its input and line") {
    const std::string ptx =
        ".version 7.0\n.target sm_75\n.address_size 64\n.visible .func f() {\nwrong.u32 a;\n}\n";
    check_fails(linking({{"a.cu", saxpy}, {"f.ptx", ptx}}), JITKILN_ERROR_LINK,
                {"'f.ptx'", "line 5"});
}

TEST_CASE("constants that are too large only together are an error") {
    const auto source = [](const std::string& name) {
        return "__constant__ char " + name + "[40000];\n__global__ void k" + name +
               "(char* p) { *p = " + name + "[*p]; }";
    };
    for_each_mix(source("a"), source("b"), [](const Program& made) {
        const jitkiln::Error error = failure([&] { made.build(); });
        check_error(error, JITKILN_ERROR_LINK, {"'first', 'second'"});
        CHECK_THAT(error.log(), has("too much global constant data"));
    });
}

TEST_CASE("an empty or missing input is named") {
    const Scratch scratch;
    check_fails(linking({{"a.cu", saxpy}, {"none.o", ""}}), JITKILN_ERROR_BAD_IMAGE,
                {"'none.o' is empty"});
    check_fails(program(saxpy).add_input_file(scratch.write("none.a", "")), JITKILN_ERROR_BAD_IMAGE,
                {"none.a' is empty"});
    check_fails(program(saxpy).add_input_file(scratch / "gone.o"), JITKILN_ERROR_IO, {"gone.o"});
}

// tests/image tries every length, for all that is found without nvJitLink.
TEST_CASE("a truncated input is named, and costs no worker") {
    Compiler own;
    own.set_worker_count(1);
    std::uint64_t workers = 1;
    for (const std::string& kind : every_kind()) {
        const std::string bytes = as_input(kind, defines_twice);
        const std::size_t end = kind == "ptx" ? bytes.rfind('}') : bytes.size() - 1;
        const std::size_t cuts = kind == "source" ? 0 : kind == "ltoir" ? 40 : 6;
        for (std::size_t cut = 1; cut <= cuts; ++cut) {
            INFO(kind << " cut to " << end * cut / cuts << " of " << bytes.size());
            Program made = program(calls_twice, own);
            add_bytes(made, "short", bytes.substr(0, end * cut / cuts));
            const jitkiln::Error error = failure([&] { made.build(); });
            CHECK_THAT(error.what(), has("'short'"));
            if (kind == "ltoir" && error.status() == JITKILN_ERROR_CRASHED &&
                own.toolkit_info().nvjitlink_version < 13000) {
                ++workers; // only nvJitLink can tell this one, and CUDA 12's may exit instead
            } else if (kind != "ptx" || error.status() != JITKILN_ERROR_LINK) {
                // Between two declarations, what is left of PTX is PTX.
                check_error(error, JITKILN_ERROR_BAD_IMAGE, {"truncated"});
            }
        }
    }
    CHECK(own.counters().workers_started <= workers);
}

TEST_CASE("after nvJitLink has refused machine code, the next link works") {
    Compiler own;
    own.set_worker_count(1).set_cache_mode(JITKILN_CACHE_OFF);
    if (compiler().toolkit_info().nvjitlink_version < 13000) {
        return skip("this nvJitLink does not look at a cubin's ABI");
    }
    std::string cubin = as_input("cubin", defines_twice);
    cubin[7] = 1; // an ABI that is no CUDA's
    Program refused = program(calls_twice, own).set_time_limit(60);
    Program right = refused;
    CHECK_THAT(failure([&] { add_bytes(refused, "odd", cubin).build(); }).what(), has("'odd'"));
    CHECK(right.add_source(defines_twice).build().target().symbols().size() == 1);
}

} // namespace test
