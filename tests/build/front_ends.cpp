// The choice between NVRTC and nvcc, and all that must work under nvcc as it does under NVRTC.
#include "support/api.hpp"

#include <chrono>
#include <filesystem>
#include <thread>

using namespace test;

namespace {

const std::string host_code = "\nint main() {}\n";

// It instantiates two classes for each of 2^40.
const std::string endless = R"(
    template <int N, class T> struct Tree { enum { n = Tree<N - 1, T*>::n | Tree<N - 1, T[1]>::n }; };
    template <class T> struct Tree<0, T> { enum { n = 1 }; };
    __global__ void k(int* p) { *p = Tree<40, int>::n; })";

bool has_nvcc() {
    const bool found = std::filesystem::exists(compiler().toolkit_info().root + "/bin/nvcc");
    if (!found) {
        skip("this toolkit has no nvcc");
    }
    return found;
}

std::size_t probe_size(const Program& program) {
    return program.build().target().symbol("probe").size;
}

bool becomes_empty(const std::string& folder) {
    for (int tries = 0; tries < 3000 && !std::filesystem::is_empty(folder); ++tries) {
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    return std::filesystem::is_empty(folder);
}

} // namespace

#define NEEDS_NVCC()                                                                               \
    if (!has_nvcc()) {                                                                             \
        return;                                                                                    \
    }

TEST_CASE("a binary tells its front end and why, and the setting overrides the choice") {
    NEEDS_NVCC();
    const Binary plain = program(saxpy).build();
    CHECK(plain.target().front_end() == JITKILN_FRONT_END_NVRTC);
    const Binary chosen = program(saxpy + host_code).build();
    CHECK(chosen.target().front_end() == JITKILN_FRONT_END_NVCC);
    CHECK_THAT(chosen.target().front_end_reason(), has("(6): main is host code"));
    check_fails(program(saxpy + host_code).set_front_end(JITKILN_FRONT_END_NVRTC),
                JITKILN_ERROR_COMPILE, {"(6): error", "set to nvrtc"});
    const ScopedVariable none("NVCC_CCBIN", "/absent/gcc");
    check_fails(program(saxpy).set_front_end(JITKILN_FRONT_END_NVCC), JITKILN_ERROR_NO_TOOLKIT,
                {"no host compiler"});
}

TEST_CASE("a typo is one error") {
    const std::string typo = "__global__ void k(int* p) { *p = typo; }";
    const jitkiln::Error error = failure([&] { program(typo).build(); });
    REQUIRE(std::ranges::count(error.diagnostics(), JITKILN_SEVERITY_ERROR,
                               &jitkiln::Diagnostic::severity) == 1);
    CHECK_THAT(error.diagnostics()[0].text, has("\"typo\" is undefined"));
}

TEST_CASE("none of the user's text reaches a shell") {
    NEEDS_NVCC();
    const Scratch folder;
    const std::string trap = "$(touch " + folder / "ran" + ") `touch " + folder / "ran" + "`; 'a";
    const std::string odd = folder / "$(touch ran) `x`; 'a";
    folder.write("$(touch ran) `x`; 'a/h.h", "#define FROM_HEADER 1\n");
    Program made = program("#include <h.h>\n__device__ char probe[sizeof(TEXT) + sizeof(_TEXT) + "
                           "FROM_HEADER];" +
                           host_code);
    made.add_include_path(odd).add_option("-DTEXT=\"" + trap + "\"");
    made.add_option("-D_TEXT=\"" + trap + "\"");
    CHECK(probe_size(made) == 2 * (trap.size() + 1) + 1);
    check_fails(made.set_front_end(JITKILN_FRONT_END_NVCC).add_option("-maxrregcount=`x`"),
                JITKILN_ERROR_COMPILE, {"cannot be given to nvcc"});
    CHECK(!std::filesystem::exists(folder / "ran"));
}

TEST_CASE("what nvcc has built is cached, and never stale") {
    NEEDS_NVCC();
    const Scratch folder;
    const Compiler own = fresh_compiler(folder);
    folder.write("late/n.h", "#define N 1\n");
    Program made =
        program("#include <n.h>\n#if __has_include(<more.h>)\n#undef N\n#define N 9\n#endif\n"
                "static __device__ char probe[N];\n__global__ void k(char** o) { *o = probe; }" +
                    host_code,
                own);
    made.add_include_path(folder / "missing").add_include_path(folder / "late");
    const std::string first = image_of(made.build());
    CHECK(probe_size(made) == 1);
    CHECK(own.counters().compiles == 1);
    folder.write("late/n.h", "#define N 2\n");
    CHECK(probe_size(made) == 2);
    folder.write("missing/n.h", "#define N 3\n");
    CHECK(probe_size(made) == 3);
    folder.write("late/more.h", "");
    CHECK(probe_size(made) == 9);

    std::filesystem::remove_all(folder / "missing");
    std::filesystem::remove(folder / "late/more.h");
    folder.write("late/n.h", "#define N 1\n");
    own.clear_cache();
    CHECK((image_of(made.build()) == first));
}

TEST_CASE("another host compiler under the same name rebuilds") {
    NEEDS_NVCC();
    const Scratch folder;
    const auto install = [&](const std::string& size) {
        std::filesystem::permissions(
            folder.write("bin/kiln-gcc", "#!/bin/sh\nexec gcc -DSIZE=" + size + " \"$@\"\n"),
            std::filesystem::perms::owner_all);
    };
    const ScopedVariable host("NVCC_CCBIN", folder / "bin/kiln-gcc");
    const Program made =
        program("__device__ char probe[SIZE];" + host_code, fresh_compiler(folder));
    install("1");
    CHECK(probe_size(made) == 1);
    install("22");
    CHECK(probe_size(made) == 22);
}

TEST_CASE("constants, shared memory, names, line information and LTO work under nvcc") {
    NEEDS_NVCC();
    Program made = program(R"(
        JITKILN_SPEC(int, radius, 3);
        enum class Mode : char { on };
        __device__ int twice(int);
        template <class T> __global__ void k(T* o, Mode) {
            __shared__ T tile[256];
            tile[threadIdx.x] = JITKILN_MAX_SHARED_BYTES;
            __syncthreads();
            *o = twice(radius) + tile[1];
        })" + host_code);
    made.add_source("twice.cu", "__device__ int twice(int n) { return 2 * n; }");
    const Binary binary = made.add_name("k<float>").add_option("-lineinfo").build();
    CHECK(binary.target().front_end() == JITKILN_FRONT_END_NVCC);
    CHECK(default_of<int>(binary, "radius") == 3);
    CHECK(binary.target().max_shared_bytes() == 232448 - 1024);
    CHECK(binary.target().kernel("k<float>").params.at(1).scalar == JITKILN_SCALAR_INT8);
    CHECK(names_of(binary.target().kernels()) == Names{"k<float>"});
    CHECK(spec_of(made.set_spec("radius", 5).fold_spec("radius").build(), "radius").folded);
}

TEST_CASE("nvcc runs in a worker even in in-process mode, with debug information too") {
    NEEDS_NVCC();
    const Scratch folder;
    Compiler own = fresh_compiler(folder);
    own.set_in_process(true);
    CHECK(names_of(program(saxpy + host_code, own).add_option("-G").build().target().kernels()) ==
          Names{"saxpy"});
    CHECK(own.counters().workers_started == 1);
}

TEST_CASE("limits and cancelling reach nvcc's programs, which leave no file behind") {
    NEEDS_NVCC();
    const Scratch folder;
    const Scratch temporary;
    const ScopedVariable variable("TMPDIR", temporary.path());
    const Compiler own = fresh_compiler(folder);
    check_fails(program(endless + host_code, own).set_time_limit(1), JITKILN_ERROR_TIMEOUT,
                {"nvcc"});
    check_fails(program(endless + host_code, own).set_memory_limit(100 << 20U),
                JITKILN_ERROR_OUT_OF_MEMORY, {"nvcc"});
    const jitkiln::Job job = program(endless + host_code, own).start();
    CHECK(!job.wait(0.5));
    job.cancel();
    CHECK(failure([&] { job.binary(); }).status() == JITKILN_ERROR_CANCELLED);
    CHECK(becomes_empty(temporary.path()));
}

TEST_CASE("sources that share a type get one layout of it") {
    NEEDS_NVCC();
    const auto with = [](const std::string& second) {
        Program made = program("#include \"p.h\"\n__device__ char first[sizeof(P)];" + host_code);
        made.add_header("p.h",
                        "#ifdef __CUDACC_RTC__\ntypedef int P;\n#else\ntypedef long P;\n#endif\n");
        return made.add_source("b.cu",
                               "#include \"p.h\"\n__device__ char probe[sizeof(P)];\n" + second);
    };
    CHECK(probe_size(with("")) == 8);
    check_fails(with("int helper() { return 1; }\n__global__ void k(int* o) { *o = helper(); }"),
                JITKILN_ERROR_CONFLICT, {"only NVRTC 'b.cu'", "lay out differently"});
}
