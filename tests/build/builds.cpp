// One source: what a binary tells, names, diagnostics and targets.
#include "support/api.hpp"

#include <unistd.h>

#include <fstream>
#include <set>
#include <thread>

using namespace test;

TEST_CASE("a binary tells its kernels, parameters and symbols with no GPU") {
    const Binary binary = program(R"(
        __constant__ float table[16];
        __device__ int counter;
        __managed__ double total;
        extern "C" __global__ void __launch_bounds__(128) k(char c, double d, const float* p) {
            __shared__ int tile[100];
            tile[threadIdx.x] = c;
            __syncthreads();
            counter = tile[c];
            total = d + *p + table[c];
        })")
                              .build();
    const jitkiln::KernelInfo kernel = binary.target().kernel("k");
    CHECK(binary.target().architecture() == "sm_90");
    CHECK(image_of(binary).starts_with("\177ELF"));
    CHECK(kernel.static_shared_bytes == 400);
    CHECK(kernel.max_threads == 128);
    REQUIRE(kernel.params.size() == 3);
    CHECK(kernel.params[1].offset == 8);
    CHECK(kernel.params[1].size == 8);
    CHECK(names_of(binary.target().symbols()) == Names{"counter", "table", "total"});
    CHECK(binary.target().symbol("&table").size == 64);
    CHECK(binary.target().symbol("total").space == JITKILN_SPACE_MANAGED);
    CHECK(binary.target().specs().empty());
    CHECK(binary.target().max_shared_bytes() == 0);
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);) {
        REQUIRE_THAT(line, !has("libcuda.so"));
    }
}

TEST_CASE("a lone source takes one compile and no link, and the next build none") {
    const Scratch scratch;
    const Compiler own = fresh_compiler(scratch);
    CHECK(program(saxpy, own).build().cache_outcome() == JITKILN_CACHE_OUTCOME_MISS);
    CHECK(own.counters().compiles == 1);
    CHECK(own.counters().links == 0);
    Compiler later = fresh_compiler(scratch);
    CHECK(program(saxpy, later).build().cache_outcome() == JITKILN_CACHE_OUTCOME_HIT);
    CHECK(later.counters().workers_started == 0);
    later.set_cache_mode(JITKILN_CACHE_OFF);
    CHECK(program(saxpy, later).build().cache_outcome() == JITKILN_CACHE_OUTCOME_OFF);
}

TEST_CASE("a hit gives all that a miss gives") {
    const Scratch scratch;
    const auto build = [&] {
        return program(R"(
            enum class Edge : short { clamp };
            constexpr int taps[] = {1, 2, 1};
            JITKILN_SPEC(int, radius, 1);
            __device__ int room();
            template <class T> __global__ void k(T* p, Edge) { int idle; *p = taps[radius] + room(); }
            using real = float;)",
                       fresh_compiler(scratch))
            .add_source("__device__ int room() { return JITKILN_MAX_SHARED_BYTES; }")
            .add_name("k<real>")
            .add_option("-Xptxas=-v")
            .set_shared_needs(0, 300000)
            .set_spec("radius", 2)
            .fold_spec("radius")
            .build();
    };
    const Binary miss = build();
    const Binary hit = build();
    CHECK(miss.cache_outcome() == JITKILN_CACHE_OUTCOME_MISS);
    CHECK(hit.cache_outcome() == JITKILN_CACHE_OUTCOME_HIT);
    CHECK_THAT(hit.target().log(), has("idle") && has("registers") && has("tuned for"));
    CHECK(hit.target().kernel("k<real>").params.at(1).scalar == JITKILN_SCALAR_INT16);
    CHECK((hit.bundle() == miss.bundle()));
}

TEST_CASE(
    "a kernel is found by its expression, its C++ name in any spelling, or its lowered name") {
    const auto target = program(R"(
        using real = float;
        namespace ns {
        template <class T, unsigned N = 4> __global__ void scale(T* p) { *p *= N; }
        template <class T> __constant__ T gain = 2;
        })")
                            .add_name("ns::scale<real>")
                            .add_name("ns::scale<unsigned, 2>")
                            .add_name("ns::gain<real>")
                            .build()
                            .target();
    const std::string lowered = "_ZN2ns5scaleIfLj4EEEvPT_";
    for (const std::string name :
         {"ns::scale<real>", "&ns::scale<real>", "::ns::scale< real >", "ns::scale<float, 4u>",
          "ns::scale<float,4>", "_ZN2ns5scaleIfLj4EEEvPT_"}) {
        CHECK(target.kernel(name).lowered_name == lowered);
    }
    CHECK(target.kernel("ns::scale<unsigned int,2>").lowered_name == "_ZN2ns5scaleIjLj2EEEvPT_");
    CHECK(target.symbol("ns::gain<real>").name == "ns::gain<float>");
    check_error(failure([&] { target.kernel("ns::scale<double>"); }), JITKILN_ERROR_NOT_FOUND,
                {"'ns::scale<double>'", "ns::scale<float", "Add the name"});
    check_error(failure([&] { target.symbol("gian"); }), JITKILN_ERROR_NOT_FOUND, {"ns::gain"});
}

TEST_CASE("an overloaded name is ambiguous until its parameters are given") {
    const auto target =
        program("__global__ void k(int*) {}\n__global__ void k(const float*, unsigned) {}")
            .build()
            .target();
    check_error(failure([&] { target.kernel("k"); }), JITKILN_ERROR_INVALID_ARGUMENT,
                {"ambiguous", "k(int*)", "_Z1kPKfj"});
    CHECK(target.kernel("k(int *)").lowered_name == "_Z1kPi");
    CHECK(target.kernel("k(const float*, unsigned)").lowered_name == "_Z1kPKfj");
}

TEST_CASE("a failure carries the log, and diagnostics at the source's own lines") {
    const jitkiln::Error error = failure([] {
        program().add_source("blur.cu", "__global__ void k() {\n\n  nonsense = 1;\n}").build();
    });
    CHECK(error.status() == JITKILN_ERROR_COMPILE);
    CHECK_THAT(error.log(), has("nonsense = 1;"));
    REQUIRE_FALSE(error.diagnostics().empty());
    CHECK(error.diagnostics()[0].file == "blur.cu");
    CHECK(error.diagnostics()[0].line == 3);
    CHECK(error.diagnostics()[0].severity == JITKILN_SEVERITY_ERROR);
    check_fails(program(saxpy).add_name("missing<int>"), JITKILN_ERROR_COMPILE, {"missing<int>"});
}

TEST_CASE("a binary keeps the compiler's warnings") {
    const auto target = program("__global__ void k() {\n int idle; }").build().target();
    REQUIRE(target.diagnostics().size() == 1);
    CHECK(target.diagnostics()[0].line == 2);
    CHECK(target.diagnostics()[0].severity == JITKILN_SEVERITY_WARNING);
    CHECK_THAT(target.log(), has("idle"));
}

TEST_CASE("a build with nothing in it warns, on the calling thread") {
    std::vector<std::thread::id> threads;
    Compiler own;
    own.set_log_callback(JITKILN_SEVERITY_WARNING, [&](jitkiln_severity, std::string_view text) {
        if (text.find("no kernel") != std::string_view::npos) {
            threads.push_back(std::this_thread::get_id());
        }
    });
    const Program empty = program("template <class T> __global__ void k(T*) {}", own);
    CHECK_THAT(empty.build().target().diagnostics().at(0).text, has("no kernel and no symbol"));
    empty.start().binary();
    CHECK(threads == std::vector(2, std::this_thread::get_id()));
}

TEST_CASE("a job that needs a type leaves its messages for the thread that waits") {
    std::set<std::thread::id> threads;
    Compiler own;
    own.set_log_callback(JITKILN_SEVERITY_DEBUG, [&](jitkiln_severity, std::string_view) {
        threads.insert(std::this_thread::get_id());
    });
    program("enum class Edge { clamp, wrap }; JITKILN_SPEC(Edge, edge, Edge::clamp);", own)
        .set_spec_text("edge", "wrap")
        .start()
        .binary();
    CHECK(threads == std::set{std::this_thread::get_id()});
}

TEST_CASE("each target, from a setter or an option, is built once") {
    const auto targets = program("__constant__ char size[__CUDA_ARCH__];")
                             .add_target("compute_75")
                             .add_options({"-gencode", "arch=compute_80,code=sm_80", "-arch=sm_90"})
                             .build()
                             .targets();
    REQUIRE(targets.size() == 3);
    CHECK(targets[0].symbol("size").size == 900);
    CHECK(targets[1].symbol("size").size == 750);
    CHECK(targets[1].images().at(0).format == JITKILN_FORMAT_PTX);
    CHECK(targets[2].architecture() == "sm_80");
}

TEST_CASE("files are read anew by each build, from where the program was made") {
    const Scratch scratch;
    scratch.write("k.cu", "#include \"n.h\"\n#include \"m.h\"\n__constant__ char a[N * M];");
    scratch.write("a b,c/n.h", "#define N 2");
    const std::unique_ptr<char, decltype(&free)> before(getcwd(nullptr, 0), free);
    REQUIRE(chdir(scratch.path().c_str()) == 0);
    Program made = program();
    REQUIRE(chdir(before.get()) == 0);
    made.add_source_file("k.cu").add_include_path("a b,c");
    made.add_header("m.h", "#error replaced").add_header("m.h", "#define M 5");
    CHECK(made.build().target().symbol("a").size == 10);
    scratch.write("k.cu", "__constant__ char a[3];");
    CHECK(made.build().target().symbol("a").size == 3);
    check_fails(made.add_source_file("gone.cu"), JITKILN_ERROR_IO, {"gone.cu"});
}

TEST_CASE("a user's macros do not disturb jitkiln's own") {
    const Binary binary = program("JITKILN_SPEC(int, n, N);\n__global__ void k(T* p) { *p = n; }")
                              .add_options({"-DT=float", "-DN=4", "-Dtype=1", "-Dvalue=2",
                                            "-Dname=3", "-Werror", "all-warnings"})
                              .build();
    CHECK(default_of<int>(binary, "n") == 4);
    CHECK(program(saxpy).set_exact_nvrtc(true).add_option("-std=c++03").build().target().log() ==
          "");
}

TEST_CASE("occupancy is worked out with no GPU") {
    const Binary binary = program(saxpy).add_target("compute_90").build();
    const jitkiln::Occupancy best = binary.target().occupancy("saxpy");
    CHECK(best.block_size == 1024);
    CHECK(best.active_warps == 64);
    const jitkiln::Occupancy heavy = binary.target().occupancy("saxpy", 128, 100 * 1024);
    CHECK(heavy.active_blocks == 2);
    CHECK(heavy.limited_by == JITKILN_LIMITED_BY_SHARED);
    check_error(failure([&] { binary.target(1).occupancy("saxpy"); }), JITKILN_ERROR_UNSUPPORTED,
                {"PTX"});
}

TEST_CASE("the name of one of jitkiln's macros changes nothing unless it is compiled") {
    const std::string source = R"(__global__ void k(const float* x, float* y) {
        __shared__ float s[64];
        for (int i = 0; i < 64; ++i) y[i] = x[0] + x[i] + s[i];
    })";
    const std::string names = "JITKILN_SPEC(int, n, 1); JITKILN_MAX_SHARED_BYTES static_assert";
    const char* const target = GENERATE("sm_90", "compute_90");
    const auto image = [&](const std::string& more, const std::string& unused_header) {
        return image_of(Program(compiler())
                            .add_source(source + "\n" + more)
                            .add_header("unused.h", unused_header)
                            .add_option("-restrict")
                            .add_target(target)
                            .build());
    };
    const std::string plain = image("", "");
    CHECK((image("// " + names, "") == plain));
    CHECK((image("static_assert(sizeof \"" + names + "\" > 1);", "") == plain));
    CHECK((image("#if 0\n" + names + "\n#endif", "") == plain));
    CHECK((image("", names) == plain));
}

TEST_CASE("an option in a macro's word is refused if the code could mean it as a subtraction") {
    const auto with = [](const std::string& text) { return program(text).add_option("-DN=9 -O3"); };
    CHECK(with("__device__ char seen[N];").build().target().symbol("seen").size == 9);
    check_fails(with("enum { O3 = 2 }; __device__ char seen[N];"), JITKILN_ERROR_INVALID_ARGUMENT,
                {"two ways", "-O3"});
}

TEST_CASE("an include path is never read as options") {
    const Scratch scratch;
    scratch.write("inc/h.h", "__device__ char seen[1];");
    scratch.write("inc -DN=9/h.h", "__device__ char seen[2];");
    CHECK(program("#include <h.h>")
              .add_include_path(scratch / "inc -DN=9")
              .build()
              .target()
              .symbol("seen")
              .size == 2);
}

TEST_CASE("PTX for the driver leaves it nothing to fuse under -fmad=false") {
    const char* const source = R"(#include <cuda_fp16.h>
        __global__ void k(__half* p, __half2* q) { *p = p[1] * p[2] + p[3]; *q = q[1] * q[2] - q[3]; })";
    Program made = Program(compiler()).add_source(source).add_target("compute_90");
    CHECK_THAT(image_of(made.build()), has("mul.f16 "));
    made.add_option("-fmad=false");
    for (const Program& each :
         {made, Program(made).set_lto(true), Program(made).set_output(JITKILN_OUTPUT_PTX)}) {
        const std::string ptx = image_of(each.build());
        CHECK_THAT(ptx, has("mul.rn.f16 ") && has("add.rn.f16 ") && has("sub.rn.f16x2 ") &&
                            !has("mul.f16"));
        CHECK_NOTHROW(program().add_input("k.ptx", ptx.data(), ptx.size()).build());
    }
}

TEST_CASE("a tile kernel is refused, and not left out") {
    if (compiler().toolkit_info().nvrtc_version < 13050) {
        skip("this NVRTC has no tile kernels");
        return;
    }
    const auto with = [](const std::string& text, const char* option) {
        return program(text + saxpy).add_option("-std=c++20").add_option(option);
    };
    const std::string tile = "__tile_global__ void t(float* p) { *p = 1; }";
    check_fails(with(tile, "--enable-tile"), JITKILN_ERROR_INVALID_ARGUMENT,
                {"__tile_global__", "--simt-only"});
    CHECK(names_of(with(tile, "--simt-only").build().target().kernels()) == Names{"saxpy"});
    CHECK(names_of(with("", "--enable-tile").build().target().kernels()) == Names{"saxpy"});
}

TEST_CASE("a binary and its bundle tell the front end") {
    const std::string bundle = program(saxpy).build().bundle();
    CHECK(Binary::open(compiler(), bundle.data(), bundle.size()).target().front_end() ==
          JITKILN_FRONT_END_NVRTC);
    const std::string cubin = image_of(program(saxpy).build());
    CHECK(Binary::open(compiler(), cubin.data(), cubin.size()).target().front_end() ==
          JITKILN_FRONT_END_AUTO);
    check_fails(program(saxpy).set_exact_nvrtc(true).set_front_end(JITKILN_FRONT_END_NVCC),
                JITKILN_ERROR_INVALID_ARGUMENT, {"exact NVRTC", "nvcc"});
}
