// Which members of an archive are linked.
#include "support.hpp"

#include <cstdio>

namespace test {

TEST_CASE("an archive gives the members that are needed, in any order") {
    const std::string kind = GENERATE("cubin", "ltoir");
    INFO(kind);
    const std::string outer = R"(
        __device__ float half_of(float);
        namespace lib { __device__ float twice(float x) { return 4 * half_of(x); } })";
    const std::string inner = "__device__ float scale; __device__ float half_of(float x) "
                              "{ return scale * x; }";
    const std::string unused = "__device__ int idle; __device__ int absent();\n"
                               "__device__ int spare() { return idle + absent(); }";
    const std::string first = archive_of({{"inner.o", as_input(kind, inner)},
                                          {"notes.txt", "not code"},
                                          {"unused.o", as_input(kind, unused)},
                                          {"inner.o", as_input(kind, inner)}});
    const std::string second = archive_of({{"outer.o", as_input(kind, outer)}});
    const auto target = linked(
        linking({{"1.a", first}, {"2.a", second}, {"2.a", second}, {"run.cu", calls_twice}}));
    CHECK(names_of(target.symbols()) == Names{"scale"});
    CHECK(target.diagnostics().empty());
}

TEST_CASE("a source's definition is taken before an archive's") {
    const char* const own = "namespace lib { __device__ float twice(float x) { return x + x; } }";
    const auto target = linked(linking(
        {{"lib.a", as_input("archive", defines_twice)}, {"run.cu", calls_twice}, {"own.cu", own}}));
    CHECK(target.symbols().empty());
}

TEST_CASE("a member that is needed may not bring a second definition") {
    const std::string own =
        std::string(calls_twice) + "namespace lib { __constant__ float factor; }";
    check_fails(linking({{"run.cu", own}, {"lib.a", as_input("archive", defines_twice)}}),
                JITKILN_ERROR_LINK, {"duplicate", "'lib::factor'", "run.cu", "lib.a(member.o)"});
}

TEST_CASE("the kernels of an archive are there, and those that cannot be linked are reported") {
    const std::string archive = archive_of({{"saxpy.o", as_input("cubin", saxpy)},
                                            {"run.o", as_input("cubin", calls_twice)},
                                            {"old.o", as_input("cubin", defines_twice, "sm_80")}});
    const auto target = linked(linking({{"lib.a", archive}}));
    CHECK(names_of(target.kernels()) == Names{"saxpy"});
    CHECK_THAT(target.log(), has("'lib.a(run.o)' uses 'lib::twice(float)'"));
    CHECK_THAT(target.log(), has("'lib.a(old.o)' has code for sm_80"));
    check_fails(linking({{"run.cu", calls_twice}, {"lib.a", archive}}), JITKILN_ERROR_LINK,
                {"'lib::twice(float)'", "'lib.a(old.o)' has code for sm_80"});
}

TEST_CASE("an archive as ar writes it links, with host objects and long names in it") {
    if (!have_nvcc()) {
        return;
    }
    const Scratch scratch;
    const std::string object =
        scratch.write("a_member_with_a_long_name.o", as_input("object", defines_twice));
    run_tool({"gcc", "-c", scratch.write("host.c", "int host;"), "-o", scratch / "host.o"});
    run_tool({"ar", "rcs", scratch / "libtwice.a", scratch / "host.o", object});
    Program made = program(calls_twice).add_library("twice").add_library_path(scratch.path());
    CHECK(names_of(linked(made).symbols()) == Names{"lib::factor"});
    check_fails(linking({{"a.cu", calls_twice}, {"l.a", read(scratch / "libtwice.a")}}, "sm_80"),
                JITKILN_ERROR_BAD_IMAGE, {"l.a(a_member_with_a_long_name.o)", "sm_90", "sm_80"});
}

TEST_CASE("a thin archive links from a file, with its members as they are now") {
    const Scratch scratch;
    const std::string member = GENERATE("objects/f.o", "fifteen_letters", "inner.a");
    INFO(member);
    const auto write_member = [&](const std::string& source) {
        const std::string cubin = as_input("cubin", source);
        return scratch.write(member, member == "inner.a" ? archive_of({{"f.o", cubin}}) : cubin);
    };
    const std::string path = write_member(defines_twice);
    run_tool({"env", "-C", scratch.path(), "ar", "rcT", "libthin.a", member});
    Program by_name = program(calls_twice).add_library("thin").add_library_path(scratch.path());
    CHECK(names_of(linked(by_name).symbols()) == Names{"lib::factor"});
    Program by_path = program(calls_twice).add_input_file(scratch / "libthin.a");
    write_member(std::string(defines_twice) + "__device__ int more;");
    CHECK(names_of(linked(by_path).symbols()) == Names{"lib::factor", "more"});

    check_fails(linking({{"a.cu", calls_twice}, {"thin.a", read(scratch / "libthin.a")}}),
                JITKILN_ERROR_BAD_IMAGE, {"'thin.a' is a thin archive", "as a file"});
    std::remove(path.c_str());
    check_fails(by_path, JITKILN_ERROR_IO, {member, "libthin.a"});
}

TEST_CASE("of two library paths that hold a library, the first is taken") {
    const Scratch scratch;
    scratch.write("a/libtwice.a", as_input("archive", defines_twice));
    scratch.write("b/libtwice.a", "");
    const auto with_paths = [&](const char* first, const char* second) {
        return program(calls_twice)
            .add_library("twice")
            .add_library_path(scratch / first)
            .add_library_path(scratch / second);
    };
    CHECK(linked(with_paths("a", "b")).symbols().size() == 1);
    check_fails(with_paths("b", "a"), JITKILN_ERROR_BAD_IMAGE, {"b/libtwice.a", "empty"});
}

} // namespace test
