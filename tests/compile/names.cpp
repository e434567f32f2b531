// Name expressions, and the parameter types that probes tell.
#include "support.hpp"

#include "compile/nvrtc_run.hpp"
#include "compile/signature.hpp"

#include <algorithm>

using test::compiled;
using test::error_of;
using test::has;

namespace {

const char* const named_source = R"(
    enum class Mode : short { on };
    struct Pair { int a; float b; };
    namespace app {
    __managed__ int visits;
    __constant__ float taps[4];
    template <class T, int N> __global__ void scale(T* p) { *p *= taps[N]; }
    }
    __global__ void twice(int*) {}
    __global__ void twice(float*) {}
    extern "C" __global__ void plain(Mode, Pair) { ++app::visits; })";

kiln::CompileRequest with_names(std::vector<std::string> names) {
    kiln::CompileRequest request = test::request(named_source);
    request.names = std::move(names);
    return request;
}

std::vector<kiln::ValueType> types_of(const kiln::CompileResult& result, const std::string& name) {
    const auto& kernels = result.reflection.kernels;
    const auto kernel = std::find_if(kernels.begin(), kernels.end(),
                                     [&](const kiln::KernelInfo& one) { return one.name == name; });
    REQUIRE(kernel != kernels.end());
    std::vector<kiln::ValueType> types;
    types.reserve(kernel->params.size());
    for (const kiln::Param& param : kernel->params) {
        types.push_back(param.type);
    }
    return types;
}

} // namespace

TEST_CASE("kernels and variables are found by name in each format") {
    kiln::CompileRequest request = with_names(
        {"app::scale<float, 2>", "&plain", "app::taps", "&app::visits", "(void (*)(float*))twice"});
    request.format = GENERATE(as<jitkiln_format>(), JITKILN_FORMAT_CUBIN, JITKILN_FORMAT_PTX,
                              JITKILN_FORMAT_LTO_IR);
    const jitkiln_front_end front_end = GENERATE(from_range(test::front_ends()));
    request.exact = front_end == JITKILN_FRONT_END_NVRTC && GENERATE(false, true);
    const kiln::CompileResult result = compiled(request, front_end);
    CHECK(result.lowered_names ==
          std::map<std::string, std::string>{{"app::scale<float, 2>", "_ZN3app5scaleIfLi2EEEvPT_"},
                                             {"&plain", "plain"},
                                             {"app::taps", "_ZN3app4tapsE"},
                                             {"&app::visits", "_ZN3app6visitsE"},
                                             {"(void (*)(float*))twice", "_Z5twicePf"}});
    CHECK(result.signatures.at("plain").at(0).scalar == JITKILN_SCALAR_INT16);
}

TEST_CASE("an error in a name expression names it") {
    for (const char* name :
         {"app::scale<float>", "app::absent", "app::scale<Absent, 1>", "twice", "Pair", "1 +"}) {
        CHECK_THAT(error_of(with_names({"plain", name})),
                   has(std::string("in the name expression '") + name + "'"));
    }
    CHECK_THAT(error_of(with_names({" "})), has("is not the name of a kernel or a variable"));
}

TEST_CASE("an optional name is left out only if it is not declared") {
    kiln::CompileRequest request =
        with_names({"plain", "absent<int>", "other::k", "app::absent", "app::visits"});
    request.names_are_optional = true;
    const jitkiln_front_end front_end = GENERATE(from_range(test::front_ends()));
    CHECK(
        compiled(request, front_end).lowered_names ==
        std::map<std::string, std::string>{{"plain", "plain"}, {"app::visits", "_ZN3app6visitsE"}});
    request.names = {"app::scale<Pair, 1>"};
    CHECK_THAT(error_of(request, front_end), has("no operator \"*=\""));
}

TEST_CASE("parameters have their types, whether or not the name of the kernel tells them") {
    const kiln::CompileResult result = compiled(test::request(R"(
        enum class Mode : unsigned char { on };
        struct Byte { char c; };
        struct Opaque;
        #define PARAMS Mode, Byte, const float* __restrict__, Opaque*, bool, int64_t, double**, Mode*
        #define KERNEL extern "C" __global__
        #define MAKE(name) KERNEL void name##_made(PARAMS) {}
        __global__ void mangled(PARAMS) {}
        namespace app { KERNEL void __launch_bounds__(32) unmangled(PARAMS) {} }
        #if __CUDA_ARCH__ >= 900
        KERNEL void chosen(PARAMS) {}
        #else
        KERNEL void not_chosen(int) {}
        #endif
        MAKE(macro))"),
                                                GENERATE(from_range(test::front_ends())));
    CHECK(result.log == "");
    for (const char* name : {"mangled", "unmangled", "chosen", "macro_made"}) {
        INFO(name);
        const std::vector<kiln::ValueType> types = types_of(result, name);
        REQUIRE(types.size() == 8);
        CHECK(types[0].name == "Mode");
        CHECK(types[0].kind == JITKILN_KIND_INTEGER);
        CHECK(types[0].scalar == JITKILN_SCALAR_UINT8);
        CHECK(types[1].kind == JITKILN_KIND_STRUCT);
        CHECK(types[2].name == "const float*");
        CHECK(types[2].element == JITKILN_SCALAR_FLOAT32);
        CHECK(types[2].element_is_const);
        CHECK(types[3].kind == JITKILN_KIND_POINTER);
        CHECK(types[4].scalar == JITKILN_SCALAR_BOOL);
        CHECK(types[5].name == "long");
        CHECK(types[6].element == JITKILN_SCALAR_NONE);
        CHECK(types[7].element == JITKILN_SCALAR_UINT8);
    }
}

TEST_CASE("probes and the prelude leave the image as NVRTC alone makes it") {
    const std::string source = std::string(named_source) + R"(
        static __global__ void hidden(Mode* m) { *m = Mode::on; }
        namespace { __global__ void unnamed(Pair* p) { p->a = 1; } })";
    const bool relocatable = GENERATE(false, true);
    kiln::CompileRequest request = test::request(source);
    request.relocatable = relocatable;
    request.format = JITKILN_FORMAT_PTX;
    kiln::NvrtcInput raw{"kernel.cu", source, {}, {"-arch=compute_90"}, {}, JITKILN_FORMAT_PTX};
    raw.options.emplace_back(relocatable ? "-rdc=true" : "-rdc=false");
    CHECK(compiled(request).image.view() == kiln::run_nvrtc(test::toolkit(), raw).image.view());
}

TEST_CASE("the compiler tells which variables are const, however they are declared") {
    const test::WorkingFolder folder;
    folder.write("a.h",
                 "namespace lib { __constant__ const float gain = 2; __device__ int count; }\n");
    kiln::CompileRequest request = test::request(R"(
        #include "a.h"
        #define DECLARE(name, qualifier) __device__ qualifier int name##_made = 1;
        typedef const int Fixed;
        DECLARE(fixed, const) DECLARE(free, )
        __constant__ Fixed hidden = 1;
        __constant__ const int table[2] = {1, 2};
        __device__ const float* pointer;
        __device__ const volatile int seen = 1;
        static __device__ int own = 1;
        #if 0
        __device__ const int absent = 1;
        #endif
        __global__ void k(const volatile void** o) {
            o[0] = &fixed_made, o[1] = &free_made, o[2] = &hidden, o[3] = table, o[4] = &pointer;
            o[5] = &seen, o[6] = &own, o[7] = &lib::gain, o[8] = &lib::count;
        })");
    std::vector<std::string> names;
    const auto front_end = GENERATE(from_range(test::front_ends()));
    for (const kiln::SymbolInfo& symbol : compiled(request, front_end).reflection.symbols) {
        names.push_back(symbol.name + (symbol.is_const ? " const" : ""));
    }
    CHECK(names == std::vector<std::string>{"fixed_made const", "free_made", "hidden const",
                                            "lib::count", "lib::gain const", "own", "pointer",
                                            "seen", "table const"});
    request.format = JITKILN_FORMAT_LTO_IR;
    names = compiled(request, front_end).const_variables;
    std::erase(names, "fixed_made"); // which no guess finds, and only nvcc's PTX shows
    CHECK(names == std::vector<std::string>{"hidden", "lib::gain", "table"});
}

TEST_CASE("only the name of a probe is read as a signature") {
    const auto types =
        kiln::read_signature("_ZN9__jitkiln7__probeIFNS_7__codesIJLi280ELi1EEEE1E1SEEEvv");
    REQUIRE(types);
    REQUIRE(types->size() == 2);
    CHECK(types->at(0).name == "E");
    CHECK(types->at(0).scalar == JITKILN_SCALAR_INT32);
    CHECK(types->at(1).kind == JITKILN_KIND_STRUCT);
    CHECK(!kiln::read_signature("_ZN9__jitkiln7__probeIvEEvv"));
    CHECK(!kiln::read_signature("_ZN9__jitkiln7__probeIFNS_7__codesIJLi28"));
    CHECK(!kiln::read_signature("_Z1kPi"));
}
