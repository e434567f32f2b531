// Cubins have no public specification, so what is read from them is compared with what ptxas and
// the linker print, and with the layout that the host's compiler gives the same parameters.
#include "link/support.hpp"

namespace test {
namespace {

const char* const measured = R"(
__device__ __noinline__ int deep(int* p) {
    int local[50];
    for (int i = 0; i < 50; ++i) local[p[i] % 50] = i;
    return local[*p];
}
extern "C" {
__global__ void empty() {}
__global__ void tiled(float* p) {
    __shared__ float tile[36][7];
    tile[threadIdx.x][threadIdx.y] = *p;
    __syncthreads();
    *p = tile[threadIdx.y][threadIdx.x];
}
__global__ void dynamic(char* p) { extern __shared__ char s[]; s[*p] = 1; __syncthreads(); *p = s[1]; }
__global__ void __launch_bounds__(96) framed(int* p) {
    int local[30];
    for (int i = 0; i < 30; ++i) local[p[i] % 30] = i;
    *p = local[*p] + deep(p);
}
__global__ void heavy(double* p) {
    double x[24];
    for (int i = 0; i < 24; ++i) x[i] = p[i * threadIdx.x];
    for (int k = 0; k < p[0]; ++k) for (int i = 0; i < 24; ++i) x[i] = x[i] * x[(i + 7) % 24] + 1;
    for (int i = 0; i < 24; ++i) p[i] = x[i];
}
})";

/// The number in front of `unit`, in the part of a log that starts at `from`; 0 if it has none.
std::uint32_t figure(const std::string& log, const std::string& from, const std::string& until,
                     const std::string& unit) {
    const std::size_t start = log.find(from);
    REQUIRE(start != std::string::npos);
    const std::string part = log.substr(start, log.find(until, start + 1) - start);
    const std::size_t end = part.find(" " + unit);
    return end == std::string::npos ? 0 : std::stoul(part.substr(part.rfind(' ', end - 1)));
}

Names architectures_to_try() {
    Names targets;
    for (const char* target : {"sm_75", "sm_80", "sm_89", "sm_90", "sm_90a", "sm_100", "sm_120"}) {
        if (has_architecture(std::stoul(target + 3))) {
            targets.emplace_back(target);
        }
    }
    return targets;
}

struct alignas(16) Aligned {
    float values[5];
};

struct Params {
    char a;
    double b;
    short c;
    Aligned d;
    bool e;
    int* f;
};

} // namespace

TEST_CASE("a kernel's resources are those that ptxas reports") {
    for (const std::string& architecture : architectures_to_try()) {
        const auto target = Program(compiler())
                                .add_source("k.cu", measured, {"-Xptxas=-v"})
                                .add_target(architecture)
                                .build()
                                .target();
        const std::string log = target.log();
        REQUIRE(target.kernels().size() == 5);
        for (const jitkiln::KernelInfo& kernel : target.kernels()) {
            INFO(architecture << ' ' << kernel.name << '\n' << log);
            const auto reported = [&](const char* unit) {
                return figure(log, "entry function '" + kernel.name + "'", "Compiling", unit);
            };
            CHECK(kernel.registers == reported("registers"));
            CHECK(kernel.static_shared_bytes == reported("bytes smem"));
            CHECK(kernel.stack_bytes == reported("bytes stack frame"));
            CHECK(kernel.local_bytes ==
                  std::max(reported("bytes cumulative stack size"), kernel.stack_bytes));
        }
        CHECK(target.kernel("tiled").static_shared_bytes == sizeof(float[36][7]));
        CHECK(target.kernel("framed").local_bytes >= sizeof(int[80]));
        CHECK(target.kernel("framed").max_threads == 96);
        CHECK(target.kernel("heavy").registers > 48);
        const std::string image = target.images().at(0).data;
        CHECK(Binary::open(compiler(), image.data(), image.size()).target().architecture() ==
              architecture);
    }
}

TEST_CASE("after a link, a kernel's resources are those that the linker reports") {
    for (const std::string& architecture : architectures_to_try()) {
        const std::string cubin = as_input("cubin", measured, architecture);
        const auto target =
            linked(linking({{"k", cubin}}, architecture).add_link_option("-verbose"));
        const std::string log = target.log();
        for (const jitkiln::KernelInfo& kernel : target.kernels()) {
            INFO(architecture << ' ' << kernel.name << '\n' << log);
            const auto reported = [&](const char* unit) {
                return figure(log, "properties for '" + kernel.name + "'", "properties", unit);
            };
            CHECK(kernel.registers == reported("registers"));
            CHECK(kernel.local_bytes == reported("stack"));
            CHECK(kernel.static_shared_bytes ==
                  (kernel.name == "tiled" ? sizeof(float[36][7]) : 0));
        }
        CHECK(target.kernel("framed").local_bytes >= sizeof(int[80]));
    }
}

TEST_CASE("parameters and variables read alike from cubins and PTX") {
    const char* const source = R"(
        struct alignas(16) Aligned { float values[5]; };
        struct Large { char bytes[20000]; };
        __constant__ double table[3] = {1};
        __device__ char blank[5];
        __managed__ int both = 2;
        __global__ void mixed(char, double, short, Aligned, bool, int*) { printf("text"); }
        __global__ void large(int, Large l, char* p) { *p = l.bytes[*p] + sinf(both); })";
    const std::vector<std::size_t> offsets = {offsetof(Params, a), offsetof(Params, b),
                                              offsetof(Params, c), offsetof(Params, d),
                                              offsetof(Params, e), offsetof(Params, f)};
    const std::vector<std::size_t> sizes = {1, 8, 2, sizeof(Aligned), 1, 8};
    Names targets = architectures_to_try();
    targets.emplace_back("compute_80");
    for (const std::string& architecture : targets) {
        INFO(architecture);
        const std::string image =
            image_of(Program(compiler()).add_source(source).add_target(architecture).build());
        const auto target = Binary::open(compiler(), image.data(), image.size()).target();
        const auto params = target.kernel("mixed").params;
        REQUIRE(params.size() == offsets.size());
        for (std::size_t i = 0; i < params.size(); ++i) {
            CHECK(params[i].offset == offsets[i]);
            CHECK(params[i].size == sizes[i]);
        }
        CHECK(target.kernel("large").params.at(1).size == 20000);
        CHECK(target.kernel("large").params.at(2).offset == 20008);
        CHECK(names_of(target.symbols()) == Names{"blank", "both", "table"});
        CHECK(target.symbol("blank").space == JITKILN_SPACE_GLOBAL);
        CHECK(target.symbol("blank").size == 5);
        CHECK(target.symbol("both").space == JITKILN_SPACE_MANAGED);
        CHECK(target.symbol("table").space == JITKILN_SPACE_CONSTANT);
        CHECK(target.symbol("table").size == 24);
    }
}

TEST_CASE("launch bounds and cluster sizes read alike from cubins and PTX") {
    const auto kernel =
        Program(compiler())
            .add_source("__global__ void __launch_bounds__(128, 2) __cluster_dims__(2, 3) k() {}")
            .add_target(GENERATE("sm_90", "compute_90"))
            .build()
            .target()
            .kernel("k");
    CHECK(kernel.max_threads == 128);
    CHECK(kernel.cluster == std::array<std::uint32_t, 3>{2, 3, 1});
}

TEST_CASE("a mangled name tells the types of the parameters") {
    const char* const source = R"(
        template <class A, class B> struct Pair { A a; B b; };
        __global__ void k(const float* __restrict__, unsigned short, Pair<int, char*>, int (*)(int, int),
                          float4, double**) {})";
    const std::string image = image_of(program(source).build());
    const auto params =
        Binary::open(compiler(), image.data(), image.size()).target().kernel("k").params;
    Names types;
    std::vector<jitkiln_kind> kinds;
    for (const jitkiln::ParamInfo& param : params) {
        types.push_back(param.type_name);
        kinds.push_back(param.kind);
    }
    CHECK(types == Names{"const float*", "unsigned short", "Pair<int, char*>", "int (*)(int, int)",
                         "float4", "double**"});
    CHECK(kinds == std::vector<jitkiln_kind>{JITKILN_KIND_POINTER, JITKILN_KIND_INTEGER,
                                             JITKILN_KIND_UNKNOWN, JITKILN_KIND_POINTER,
                                             JITKILN_KIND_STRUCT, JITKILN_KIND_POINTER});
    CHECK(params[0].element == JITKILN_SCALAR_FLOAT32);
    CHECK(params[0].element_is_const);
    CHECK(params[1].scalar == JITKILN_SCALAR_UINT16);
}

TEST_CASE("kernels and variables of a plain image are found by any usual spelling") {
    const char* const source = R"(
        namespace a::b { __constant__ int c; template <class T> __device__ T v; }
        namespace { __device__ int unnamed; __global__ void inner() { ++unnamed; } }
        static __device__ int own;
        static __global__ void quiet() { own += a::b::v<long long>++; }
        __global__ void over(int) {}
        __global__ void over(const float*, unsigned) {}
        template <class... T> __global__ void types(T...) {}
        template <unsigned n, bool f, char c, int m> __global__ void values() {}
        template <class T> struct Box {};
        template __global__ void types(const int*, unsigned long long);
        template __global__ void types(Box<Box<short>>);
        template __global__ void types();
        template __global__ void values<16, true, 'A', -3>();
        extern "C" __global__ void plain() {})";
    const bool is_linked = GENERATE(false, true);
    const std::string image = image_of(Program(compiler())
                                           .add_source(source)
                                           .add_target(GENERATE("sm_90", "compute_90"))
                                           .set_lto(is_linked)
                                           .build());
    const auto target = Binary::open(compiler(), image.data(), image.size()).target();
    const std::pair<const char*, const char*> kernels[] = {
        {"inner", "inner"},
        {"&quiet", "quiet"},
        {"::plain", "plain"},
        {"over(int)", "_Z4overi"},
        {"over(const float *, unsigned)", "_Z4overPKfj"},
        {"types<const int*, unsigned long long int>", "_Z5typesIJPKiyEE"},
        {"types<int const *,long long unsigned>", "_Z5typesIJPKiyEE"},
        {"types<Box<Box<int16_t>>>", "_Z5typesIJ3BoxIS0_IsEEEE"},
        {"types<>", "_Z5typesIJEE"},
        {"values<0x10, true, 'A', -3>", "_Z6valuesILj16ELb1ELc65ELin3EEvv"},
        {"_Z4overi", "_Z4overi"},
    };
    for (const auto& [spelling, lowered] : kernels) {
        INFO(spelling);
        CHECK_THAT(target.kernel(spelling).lowered_name, has(lowered));
    }
    CHECK(names_of(target.symbols()) == Names{"a::b::c", "a::b::v<long long>", "own", "unnamed"});
    CHECK(target.symbol("& a :: b :: v<long long int>").size == 8);
    check_error(failure([&] { target.kernel("over"); }), JITKILN_ERROR_INVALID_ARGUMENT,
                {"ambiguous", "over(int)"});
    check_error(failure([&] { target.symbol("c"); }), JITKILN_ERROR_NOT_FOUND, {"'a::b::c'"});
}

} // namespace test
