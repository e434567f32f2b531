// Whole types, as the compiler tells them. Expected offsets follow from the Itanium C++ ABI.
#include "support/api.hpp"

#include <filesystem>
#include <regex>

using namespace test;
using jitkiln::Layout;
using jitkiln::Target;

namespace {

constexpr const char* every_form = R"(
namespace sim {
enum class Edge : unsigned char { clamp, wrap = 7 };
enum Shift { back = -3 };
struct Base { int id; };
struct Untouched { float a; double b; };
struct Hidden;
template <class T> struct Cell { T value; };
struct alignas(32) Params : Base {
    Edge edge;
    union { int whole; float real; };
    unsigned low : 3;
    int : 2;
    int high : 9;
    float matrix[2][3];
    Params* next;
    const Untouched* untouched;
    Hidden* hidden;
    Cell<short>* cells;
    float4 color;
private:
    Shift shift;
};
}
__constant__ sim::Base table[2];
static __device__ short counter;
JITKILN_SPEC(sim::Edge, border, sim::Edge::wrap);
extern "C" __global__ void step(sim::Params p, sim::Cell<double>* cells, int, sim::Edge edge) {
    counter += table[p.id].id + int(border);
})";

Layout param_of(const Target& target, const char* kernel, std::size_t index = 0) {
    return target.param_layout(target.kernel_index(kernel), index);
}

// As in "a float 0, b double 8"
std::string members_of(const Layout& layout) {
    std::string text;
    for (const jitkiln::Member& member : layout.members()) {
        text += (text.empty() ? "" : ", ") + member.name + " " + member.layout.name() + " " +
                std::to_string(member.offset);
    }
    return text;
}

void check_every_form(const Target& target) {
    const std::size_t step = target.kernel_index("step");
    CHECK(Names{target.param_name(step, 0), target.param_name(step, 2),
                target.param_name(step, 3)} == Names{"p", "", "edge"});
    const Layout params = param_of(target, "step");
    CHECK(std::tuple(params.name(), params.size(), params.alignment()) ==
          std::tuple("sim::Params", 128U, 32U));
    // CUDA 12 knows the namespace of every type.
    const std::string members =
        std::regex_replace(members_of(params), std::regex("sim::([UH])"), "$1");
    CHECK(members ==
          " sim::Base 0, edge sim::Edge 4,  (unnamed) 8, low unsigned int 12, high int 12, "
          "matrix float [2][3] 16, next sim::Params* 40, untouched const Untouched* 48, "
          "hidden Hidden* 56, cells sim::Cell<short>* 64, color float4 80, shift sim::Shift 96");
    const auto member = [&](const char* name) { return params.member(name).value(); };
    CHECK(params.members().at(0).is_base);
    CHECK(params.members().at(2).layout.form() == JITKILN_FORM_UNION);
    CHECK(member("real").offset == 8);
    CHECK(std::pair(member("high").first_bit, member("high").bit_count) == std::pair(5U, 9U));
    CHECK(member("matrix").layout.element().info().element_count == 3);
    CHECK(member("next").layout.element().raw() == params.raw());
    CHECK(member("untouched").layout.info().element_is_const == 1);
    CHECK(members_of(member("untouched").layout.element()) == "a float 0, b double 8");
    CHECK(member("hidden").layout.element().form() == JITKILN_FORM_UNKNOWN);
    CHECK(members_of(member("cells").layout.element()) == "value short 0");
    CHECK(member("color").layout.form() == JITKILN_FORM_VECTOR);
    CHECK(member("color").layout.alignment() == 16);
    CHECK(member("shift").layout.enumerators().at(0).value == -3);
    CHECK(members_of(param_of(target, "step", 1).element()) == "value double 0");

    const Layout edge = param_of(target, "step", 3);
    CHECK(edge.scalar() == JITKILN_SCALAR_UINT8);
    CHECK(names_of(edge.enumerators()) == Names{"clamp", "wrap"});
    CHECK(target.spec_layout(0).enumerators().at(1).value == 7);
    CHECK(target.symbol_layout(target.symbol_index("table")).name() == "sim::Base [2]");
    CHECK(target.symbol_layout(target.symbol_index("counter")).scalar() == JITKILN_SCALAR_INT16);
}

// NVRTC stands in for nvcc where the toolkit has none.
jitkiln_front_end nvcc_if_there() {
    return std::filesystem::exists(compiler().toolkit_info().root + "/bin/nvcc")
               ? JITKILN_FRONT_END_NVCC
               : JITKILN_FRONT_END_NVRTC;
}

Binary reopened(const Binary& binary) {
    const std::string bundle = binary.bundle();
    Compiler without_toolkit;
    without_toolkit.set_toolkit("/nonexistent");
    return Binary::open(without_toolkit, bundle.data(), bundle.size());
}

// With its own cache, and a log of its warnings.
struct Watched {
    explicit Watched(std::uint32_t workers = 1) {
        owner.set_worker_count(workers).set_log_callback(
            JITKILN_SEVERITY_WARNING,
            [this](jitkiln_severity, std::string_view text) { warnings.emplace_back(text); });
    }
    std::uint64_t compiles() const { return owner.counters().compiles; }

    Scratch scratch;
    Names warnings;
    Compiler owner = fresh_compiler(scratch);
};

} // namespace

TEST_CASE("either front end tells every form of type, and a bundle keeps them") {
    Program made = program(every_form);
    made.set_front_end(GENERATE(Catch::Generators::as<jitkiln_front_end>(), JITKILN_FRONT_END_NVRTC,
                                nvcc_if_there()));
    const Binary binary = made.build();
    check_every_form(binary.target());
    check_every_form(reopened(binary).target());
}

TEST_CASE("the types pass through a later link, from a binary and from a bundle") {
    const Binary library = program(every_form).set_output(JITKILN_OUTPUT_LTO_IR).build();
    const char* const own = "struct Own { char c; }; __global__ void own(Own o) {}";
    for (const Binary& input : {library, reopened(library)}) {
        const Target target = program(own).add_input_binary(input).build().target();
        check_every_form(target);
        CHECK(members_of(param_of(target, "own")) == "c char 0");
    }
}

TEST_CASE("overloaded, instantiated, static and macro-made kernels have types") {
    Program made = program(R"(
        namespace n { template <class T> struct Box { T item; }; }
        __global__ void over(n::Box<int> first) {}
        __global__ void over(n::Box<char>* second) {}
        template <class T> __global__ void each(n::Box<T> box) {}
        template __global__ void each<float>(n::Box<float>);
        namespace { struct Local { long l; }; __global__ void unnamed(Local local) {} }
        #define MAKE(T) extern "C" __global__ void made_##T(n::Box<T>* made) {}
        MAKE(short))");
    made.add_name("each<double>").add_name("unnamed").set_lto(GENERATE(false, true));
    const Target target = made.build().target();
    CHECK(members_of(param_of(target, "_Z4overN1n3BoxIiEE")) == "item int 0");
    CHECK(members_of(param_of(target, "_Z4overPN1n3BoxIcEE").element()) == "item char 0");
    CHECK(members_of(param_of(target, "each<float>")) == "item float 0");
    CHECK(members_of(param_of(target, "each<double>")) == "item double 0");
    CHECK(members_of(param_of(target, "unnamed")) == "l long 0");
    if (compiler().toolkit_info().nvrtc_version < 13000) {
        return; // its debug information leaves out the parameters of a kernel that a macro makes
    }
    CHECK(members_of(param_of(target, "made_short").element()) == "item short 0");
    CHECK(target.param_name(target.kernel_index("made_short"), 0) == "made");
}

TEST_CASE("CUDA's numbers, vectors and views are known for what they are") {
    const Target target = program(R"(
        #include <cuda/std/array>
        #include <cuda/std/complex>
        #include <cuda/std/mdspan>
        #include <cuda/std/span>
        #include <cuda_fp8.h>
        namespace s = cuda::std;
        struct All {
            __half h; __nv_bfloat16 b; __nv_fp8_e4m3 e4; __nv_fp8_e5m2 e5; s::complex<double> z;
            __half2 pair; s::array<short, 3> three; s::span<const float> row; s::span<int, 4> four;
            s::mdspan<double, s::dextents<int, 2>, s::layout_left> left;
        };
        using Grid = s::mdspan<float, s::extents<long, s::dynamic_extent, 3>, s::layout_stride>;
        extern "C" __global__ void k(All all, Grid grid) {})")
                              .build()
                              .target();
    const auto member = [&](const char* name) {
        return param_of(target, "k").member(name)->layout;
    };
    CHECK(member("h").scalar() == JITKILN_SCALAR_FLOAT16);
    CHECK(member("b").scalar() == JITKILN_SCALAR_BFLOAT16);
    CHECK(member("e4").scalar() == JITKILN_SCALAR_FLOAT8_E4M3);
    CHECK(member("e5").scalar() == JITKILN_SCALAR_FLOAT8_E5M2);
    CHECK(member("z").scalar() == JITKILN_SCALAR_COMPLEX128);
    CHECK(member("pair").form() == JITKILN_FORM_VECTOR);
    CHECK(member("three").info().element_count == 3);
    CHECK(member("row").info().element_is_const == 1);
    CHECK(member("row").dimensions().at(0).extent_offset == 8);
    CHECK(member("four").dimensions().at(0).fixed_extent == 4);
    CHECK(member("left").info().order == JITKILN_ORDER_COLUMN_MAJOR);
    CHECK(member("left").dimensions().at(1).extent_offset == 12);

    const Layout grid = param_of(target, "k", 1);
    REQUIRE(grid.form() == JITKILN_FORM_MDSPAN);
    CHECK(grid.element().scalar() == JITKILN_SCALAR_FLOAT32);
    CHECK(grid.info().index_scalar == JITKILN_SCALAR_INT64);
    const std::vector<jitkiln::Dimension> sides = grid.dimensions();
    CHECK(std::tuple(sides.at(0).is_fixed, sides[0].extent_offset, sides[0].stride_offset) ==
          std::tuple(0, 8U, 16U));
    CHECK(std::tuple(sides.at(1).is_fixed, sides[1].fixed_extent, sides[1].stride_offset) ==
          std::tuple(1, 3U, 24U));
}

TEST_CASE("a parameter need not be trivially copyable") {
    const Target target = program(R"(
        struct Counted { __device__ Counted(const Counted& other) : n(other.n + 1) {} int n; };
        extern "C" __global__ void k(Counted counted) {})")
                              .build()
                              .target();
    CHECK(target.kernel("k").params.at(0).type_name == "Counted");
    CHECK(members_of(param_of(target, "k")) == "n int 0");
}

TEST_CASE("any type can be asked for by name") {
    const Binary binary = program(every_form).build();
    CHECK(members_of(binary.target().layout("sim::Cell<float2>")) == "value float2 0");
    CHECK(binary.target().layout("sim::Untouched").alignment() == 8);
    CHECK(binary.target().layout("decltype(table)").size() == 8);
    check_error(failure([&] { binary.target().layout("Nothing"); }), JITKILN_ERROR_NOT_FOUND,
                {"Nothing", "undefined"});
    check_error(failure([&] { binary.target().layout("int\n#error"); }),
                JITKILN_ERROR_INVALID_ARGUMENT, {"name of a type"});
    const Target stored = reopened(binary).target();
    CHECK(stored.layout("sim::Params").size() == 128);
    check_error(failure([&] { stored.layout("sim::Param"); }), JITKILN_ERROR_NOT_FOUND,
                {"sim::Params"});
}

TEST_CASE("the types are those of the code, whatever the options") {
    const char* const text = R"(
        #ifdef __CUDACC_DEBUG__
        struct S { float debug; };
        #else
        struct S { int release; };
        #endif
        __global__ void k(S s) {})";
    const auto members = [&](const Program& made) {
        return members_of(param_of(made.build().target(), "k"));
    };
    for (const bool exact : {false, true}) {
        CHECK(members(program(text).set_exact_nvrtc(exact).add_option("-lineinfo")) ==
              "release int 0");
        CHECK(members(program(text).set_exact_nvrtc(exact).add_option("-G")) == "debug float 0");
    }
    CHECK(members(program(text).set_front_end(nvcc_if_there())) == "release int 0");
    CHECK(members(program(text).add_option("-std=c++03")) == "release int 0");
}

TEST_CASE("a kernel of numbers and pointers takes a second run only for its names") {
    const Watched watched(4);
    const Binary binary = program(saxpy, watched.owner).build();
    CHECK(binary.target().param_layout(0, 2).element().scalar() == JITKILN_SCALAR_FLOAT32);
    program("", watched.owner).add_input_binary(binary).build();
    CHECK(watched.compiles() == 1);
    CHECK(binary.target().param_name(0, 3) == "y");
    CHECK(program(saxpy, watched.owner).build().target().param_name(0, 0) == "n");
    CHECK(watched.compiles() == 2);
}

TEST_CASE("a struct's types are asked for beside the compile only if a core is free") {
    const std::uint32_t workers = GENERATE(2, 3);
    const Watched watched(workers);
    const Binary binary =
        program("struct S { int n; }; __global__ void k(S s) {}", watched.owner).build();
    CHECK(watched.compiles() == workers - 1);
    CHECK(members_of(binary.target().param_layout(0, 0)) == "n int 0");
    CHECK(watched.compiles() == 2);
}

TEST_CASE("a header that changes after the build does not change the types") {
    const Watched watched;
    const std::string header = watched.scratch.write("include/s.h", "struct S { int before; };");
    const std::string folder = std::filesystem::path(header).parent_path();
    Program made = program("#include <s.h>\n__global__ void k(S s) {}", watched.owner);
    made.add_include_path(folder).set_front_end(GENERATE(Catch::Generators::as<jitkiln_front_end>(),
                                                         JITKILN_FRONT_END_NVRTC, nvcc_if_there()));
    const Binary first = made.build();
    const Binary second = made.build();
    watched.scratch.write("include/s.h", "struct S { float after; };");
    CHECK(members_of(made.build().target().param_layout(0, 0)) == "after float 0");
    CHECK(members_of(first.target().param_layout(0, 0)) == "before int 0");
    std::filesystem::remove_all(folder);
    CHECK(members_of(second.target().layout("S")) == "before int 0");
    CHECK(watched.warnings.empty());
}

TEST_CASE("types that cannot be had leave the size, and one warning") {
    const Watched watched;
    const std::string folder =
        std::filesystem::path(watched.scratch.write("include/x", "")).parent_path();
    Program made = program(R"(
        #if __has_include(<late.h>)
        struct S { float after; };
        #else
        struct S { int before; };
        #endif
        __global__ void k(S s) {})",
                           watched.owner);
    const Target target = made.add_include_path(folder).build().target();
    watched.scratch.write("include/late.h", "");
    const Layout layout = target.param_layout(0, 0);
    CHECK(std::tuple(layout.size(), layout.info().has_members) == std::tuple(4U, 0));
    CHECK(target.param_name(0, 0).empty());
    REQUIRE(watched.warnings.size() == 1);
    CHECK_THAT(watched.warnings[0],
               Catch::Matchers::Matches(".*only by size.*late.h' has appeared.*"));
}

TEST_CASE("static variables of one name and different types get no type") {
    const Watched watched;
    Program made = program("static __device__ int v; __global__ void a() { ++v; }", watched.owner);
    const Target target =
        made.add_source("b.cu", "static __device__ float v; __global__ void b() { ++v; }")
            .build()
            .target();
    CHECK(target.symbol_layout(0).form() == JITKILN_FORM_UNKNOWN);
    CHECK(watched.warnings.size() == 1);
}

TEST_CASE("a bare cubin tells what its names do") {
    const std::string cubin = image_of(
        program("struct S { int n; }; __global__ void k(S s, const float4* v) {}").build());
    const Target target = Binary::open(compiler(), cubin.data(), cubin.size()).target();
    CHECK(target.param_layout(0, 0).info().has_members == 0);
    CHECK(target.param_layout(0, 1).element().form() == JITKILN_FORM_VECTOR);
    CHECK(target.param_name(0, 0).empty());
}

TEST_CASE("the functions of layouts refuse NULL and indexes past the end") {
    const Target target = program(saxpy).build().target();
    constexpr jitkiln_status invalid = JITKILN_ERROR_INVALID_ARGUMENT;
    check_error(failure([&] { target.param_layout(0, 4); }), invalid, {"parameter 4"});
    check_error(failure([&] { target.param_name(1, 0); }), invalid, {"kernel 1"});
    check_error(failure([&] { target.symbol_layout(0); }), invalid, {"symbol 0"});
    check_error(failure([&] { target.spec_layout(0); }), invalid, {"constant 0"});
    check_error(failure([&] { target.param_layout(0, 0).element(); }), invalid, {"layout"});
}
