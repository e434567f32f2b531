// Programs of several sources and inputs.
#include "support/api.hpp"

#include "support/tools.hpp"

using namespace test;

namespace {

constexpr const char* caller = R"(
__device__ float twice(float);
enum class Mode : short { on };
extern "C" __global__ void run(float* p, Mode) { *p = twice(*p); }
template <class T> __global__ void fill(T* p) { *p = twice(1); }
using real = float;)";

constexpr const char* callee = R"(
__constant__ float factor = 2;
__device__ float twice(float x) { return factor * x; })";

Binary part(const std::string& text, jitkiln_output output) {
    return program(text).set_output(output).build();
}

Program& add_bytes(Program& made, const std::string& name, const std::string& bytes) {
    return made.add_input(name, bytes.data(), bytes.size());
}

} // namespace

TEST_CASE("sources call each other with no -rdc, with or without LTO") {
    const bool lto = GENERATE(false, true);
    const auto target = program(caller)
                            .add_source("callee.cu", callee)
                            .add_name("fill<real>")
                            .add_name("run")
                            .add_name("factor")
                            .set_lto(lto)
                            .build()
                            .target();
    CHECK(target.kernel("fill<real>").name == "fill<float>");
    CHECK(target.kernel("run").params.at(0).type_name == "float*");
    CHECK(target.kernel("run").params.at(1).scalar == JITKILN_SCALAR_INT16);
    CHECK(names_of(target.symbols()) == Names{"factor"});
}

TEST_CASE("a name that nothing defines is an error") {
    check_fails(program(caller).add_source(callee).add_name("fil<int>"), JITKILN_ERROR_NOT_FOUND,
                {"'fil<int>'"});
}

TEST_CASE("a static name that two sources define is ambiguous, and never one of the two") {
    const std::string text = R"(
        static __device__ int own;
        namespace ns { static __device__ int inner; }
        static __global__ void k(int* p) { *p = own++ + ns::inner++; })";
    Program made = program(text).add_source(text).set_lto(GENERATE(false, true));
    const jitkiln::Target target = made.build().target();
    CHECK(names_of(target.kernels()) == Names{"k", "k"});
    constexpr jitkiln_status invalid = JITKILN_ERROR_INVALID_ARGUMENT;
    check_error(failure([&] { target.symbol("own"); }), invalid, {"'own'", "2 sources"});
    check_error(failure([&] { target.kernel("_Z1kPi"); }), invalid, {"2 sources"});
    check_error(failure([&] { target.symbol("ns::inner"); }), invalid, {"source_cu", "source2_cu"});
    check_fails(made.add_name(GENERATE("own", "k")), invalid, {"is ambiguous"});
}

TEST_CASE("editing one source of ten recompiles one") {
    const Scratch scratch;
    Program made = program("", compiler());
    const auto write = [&](int i, const std::string& value) {
        const std::string number = std::to_string(i);
        return scratch.write(number + ".cu", "template <class T> __global__ void k" + number +
                                                 "(T* p) { *p = " + value + " + ID; }");
    };
    for (int i = 0; i < 10; ++i) {
        made.add_source_file(write(i, "0"), {"-DID=" + std::to_string(i)});
    }
    made.add_name("k3<int>").add_name("k7<char>");
    CHECK(names_of(made.build().target().kernels()) == Names{"k3<int>", "k7<char>"});
    const jitkiln::Counters before = compiler().counters();
    write(3, "1");
    CHECK(made.build().cache_outcome() == JITKILN_CACHE_OUTCOME_MISS);
    CHECK(compiler().counters().compiles == before.compiles + 1);
    CHECK(compiler().counters().links == before.links + 1);
}

TEST_CASE("under LTO, what one source's options forbid is not done, and the rest is warned of") {
    const auto build = [](const Names& options) {
        const std::string body = "(float* p) { p[0] = p[0] * p[1] + p[2]; }";
        return Program(compiler())
            .add_source("a.cu", "__global__ void a" + body)
            .add_source("b.cu", "__global__ void b" + body, options)
            .add_target("compute_90")
            .build();
    };
    const Binary fused = build({});
    CHECK_THAT(image_of(fused), has("fma.rn.f32"));
    CHECK(fused.target().diagnostics().empty());
    const Binary mixed = build({"-fmad=false", "-ftz=true"});
    CHECK_THAT(image_of(mixed), !has("fma.rn") && has("mul.rn.f32"));
    CHECK_THAT(mixed.target().log(),
               has("-fma=0; it applies to all") && has("-ftz=1; it applies to none"));
}

TEST_CASE("of several failing sources, the first is reported") {
    const jitkiln::Error error = failure(
        [] { program(saxpy).add_source("b.cu", "wrong b").add_source("c.cu", "wrong c").build(); });
    CHECK(error.diagnostics().at(0).file == "b.cu");
}

TEST_CASE("output that stops early is an input, with its names and signatures") {
    const auto [output, format] = GENERATE(table<jitkiln_output, jitkiln_format>({
        {JITKILN_OUTPUT_RELOCATABLE, JITKILN_FORMAT_CUBIN},
        {JITKILN_OUTPUT_PTX, JITKILN_FORMAT_PTX},
        {JITKILN_OUTPUT_LTO_IR, JITKILN_FORMAT_LTO_IR},
    }));
    const Binary first =
        program(caller).add_name("fill<real>").add_name("run").set_output(output).build();
    CHECK(first.output() == output);
    CHECK(first.target().images().at(0).format == format);

    const auto linked = program(callee).add_input_binary(first).build().target();
    CHECK(linked.kernel("fill<real>").name == "fill<float>");
    CHECK(linked.kernel("run").params.at(1).kind == JITKILN_KIND_INTEGER);

    Program sourceless = program().add_input_binary(first);
    add_bytes(sourceless, "callee", image_of(part(callee, output)));
    CHECK(sourceless.build().target().symbol("factor").size == 4);
}

TEST_CASE("output that stops early has an image for each source and input") {
    const auto target = program(caller)
                            .add_input_binary(part(callee, JITKILN_OUTPUT_PTX))
                            .set_output(JITKILN_OUTPUT_RELOCATABLE)
                            .build()
                            .target();
    CHECK(target.images().size() == 2);
    CHECK(names_of(target.kernels()) == Names{"run"});
    CHECK(names_of(target.symbols()) == Names{"factor"});
}

TEST_CASE("a binary for another architecture is refused with both named") {
    const Binary old = Program(compiler())
                           .add_source("old.cu", callee)
                           .add_target("sm_80")
                           .set_output(JITKILN_OUTPUT_RELOCATABLE)
                           .build();
    check_fails(program(caller).add_input_binary(old), JITKILN_ERROR_BAD_IMAGE,
                {"old.cu", "sm_80", "sm_90"});
}

TEST_CASE("several sources link to PTX") {
    const Binary binary =
        Program(compiler()).add_source(caller).add_source(callee).add_target("compute_80").build();
    CHECK_THAT(image_of(binary), has(".entry run"));
    CHECK_THAT(image_of(binary), !has(".extern .func"));
}

TEST_CASE("a library is found by name in the library paths") {
    const Scratch scratch;
    scratch.write("lib/libtwice.a",
                  archive_of({{"m.o", image_of(part(callee, JITKILN_OUTPUT_RELOCATABLE))}}));
    check_fails(program(caller).add_library("twice").add_library_path("elsewhere"),
                JITKILN_ERROR_NOT_FOUND, {"libtwice.a", "elsewhere"});
    Program by_setter = program(caller).add_library("twice").add_library_path(scratch / "lib");
    CHECK(by_setter.build().target().symbol("factor").size == 4);
    Program by_option = program(caller).add_options({"-ltwice", "-L" + scratch / "lib"});
    CHECK(by_option.build().target().symbol("factor").size == 4);
}

TEST_CASE("a lone source that needs a link gets one") {
    check_fails(program(caller), JITKILN_ERROR_LINK, {"twice(float)"});
    if (failure([] { program(saxpy).add_library("cudadevrt").build(); }).status() ==
        JITKILN_ERROR_NOT_FOUND) {
        return skip("the toolkit has no libcudadevrt.a");
    }
    const std::string cubin = image_of(
        program("__global__ void child() {}\n__global__ void parent() { child<<<1, 1>>>(); }")
            .build());
    CHECK(Binary::open(compiler(), cubin.data(), cubin.size())
              .target()
              .kernel("parent")
              .has_resources);
}

TEST_CASE("a lone complete cubin or PTX needs no toolkit, link or device") {
    const Scratch scratch;
    const Compiler bare = Compiler().set_toolkit(scratch.path());
    const Binary built = program(saxpy).add_target("compute_80").build();
    for (const jitkiln::Target& target : built.targets()) {
        const std::string image = target.images().at(0).data;
        const Binary opened = Binary::open_file(bare, scratch.write("image", image));
        CHECK(opened.target().architecture() == target.architecture());
        CHECK(opened.target().kernel("saxpy").params.at(1).type_name == "float");
        Program made(bare);
        CHECK(image_of(add_bytes(made, "image", image).add_name("saxpy").build()) == image);
        CHECK(image_of(made.add_target(target.architecture()).build()) == image);
        check_fails(made.add_name("daxpy"), JITKILN_ERROR_NOT_FOUND, {"'daxpy'", "'saxpy'"});
    }
}

TEST_CASE("complete PTX becomes machine code for a target that asks for it") {
    Program made = program();
    add_bytes(made, "k.ptx",
              image_of(Program(compiler()).add_source(saxpy).add_target("compute_80").build()));
    CHECK(made.build().target().kernel("saxpy").has_resources);
}

TEST_CASE("an input is told by its content") {
    Program text = program();
    CHECK(add_bytes(text, "k.cubin", saxpy).build().target().kernels().size() == 1);
    Program empty = program(saxpy);
    check_fails(add_bytes(empty, "empty.o", ""), JITKILN_ERROR_BAD_IMAGE, {"'empty.o' is empty"});
    Program cut = program();
    check_fails(add_bytes(cut, "cut.cubin", image_of(program(saxpy).build()).substr(0, 900)),
                JITKILN_ERROR_BAD_IMAGE, {"cut.cubin"});
}

TEST_CASE("only complete code opens") {
    const std::string relocatable = image_of(part(callee, JITKILN_OUTPUT_RELOCATABLE));
    check_error(failure([&] { Binary::open(compiler(), relocatable.data(), relocatable.size()); }),
                JITKILN_ERROR_BAD_IMAGE, {"no complete code"});
    check_error(failure([&] { Binary::open(compiler(), saxpy, std::strlen(saxpy)); }),
                JITKILN_ERROR_BAD_IMAGE, {"not a bundle"});
}

TEST_CASE("a fatbin gives a target for each piece of complete code") {
    const auto tool = find_tool(compiler().toolkit_info().root, "fatbinary");
    if (!tool) {
        return skip("the toolkit has no fatbinary");
    }
    const Scratch scratch;
    const auto built =
        program(saxpy).add_target("sm_80").add_target("compute_75").build().targets();
    const auto file = [&](std::size_t i) {
        return ",file=" + scratch.write(std::to_string(i), built[i].images().at(0).data);
    };
    run_tool({*tool, "--64", "--create=" + scratch / "k.fatbin",
              "--image3=kind=elf,sm=90" + file(0), "--image3=kind=elf,sm=80" + file(1),
              "--image3=kind=ptx,sm=75" + file(2)});
    Names architectures;
    for (const auto& target : Binary::open_file(compiler(), scratch / "k.fatbin").targets()) {
        architectures.push_back(target.architecture());
    }
    CHECK(architectures == Names{"sm_90", "sm_80", "compute_75"});
    const Binary chosen =
        Program(compiler()).add_input_file(scratch / "k.fatbin").add_target("sm_86").build();
    CHECK(image_of(chosen) == built[1].images().at(0).data);
}
