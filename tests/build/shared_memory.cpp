// JITKILN_MAX_SHARED_BYTES. The size of `seen` is the value that the source was compiled with.
#include "support/api.hpp"

using namespace test;

namespace {

constexpr std::uint32_t hopper = 232448;
constexpr const char* user = "__device__ char seen[JITKILN_MAX_SHARED_BYTES];\n";

std::string kernel(const std::string& name, const std::string& static_bytes) {
    return "__global__ void " + name + "(char* p) { __shared__ char tile[" + static_bytes +
           "]; tile[*p] = 1; __syncthreads(); *p = tile[1]; }\n";
}

void check_value(const jitkiln::Target& target, std::uint32_t bytes) {
    CHECK(target.max_shared_bytes() == bytes);
    CHECK(target.symbol("seen").size == bytes);
}

template <class Body>
std::uint64_t compiles_in(const Body& body) {
    const std::uint64_t before = compiler().counters().compiles;
    body();
    return compiler().counters().compiles - before;
}

} // namespace

TEST_CASE("the macro is each target's limit less the largest static use") {
    const auto targets = program(user + kernel("small", "1024") + kernel("large", "4096"))
                             .add_target("sm_75")
                             .add_target("sm_80")
                             .add_target("sm_89")
                             .build()
                             .targets();
    check_value(targets.at(0), hopper - 4096);
    check_value(targets.at(1), 65536 - 4096);
    check_value(targets.at(2), 166912 - 4096);
    check_value(targets.at(3), 101376 - 4096);
}

TEST_CASE("only a source that uses the macro is compiled twice") {
    CHECK(compiles_in([] { program(kernel("no_use", "64")).build(); }) == 1);
    CHECK(compiles_in([] { check_value(program(user).build().target(), hopper); }) == 1);
    const Program both = program(user).add_source(kernel("elsewhere", "2048"));
    CHECK(compiles_in([&] { check_value(both.build().target(), hopper - 2048); }) == 3);
    CHECK(both.build().cache_outcome() == JITKILN_CACHE_OUTCOME_HIT);
}

TEST_CASE("the macro works when only a header on disk uses it") {
    const Scratch scratch;
    const auto with_header = [&](const std::string& text, const std::string& static_bytes) {
        scratch.write("queue.h", text);
        return program("#include <queue.h>\n" + kernel("k", static_bytes))
            .add_include_path(scratch.path());
    };
    const Program plain = with_header(user, "512");
    check_value(plain.build().target(), hopper - 512);
    CHECK(names_of(plain.build().target().symbols()) == Names{"seen"});
    CHECK(compiles_in([&] { plain.build(); }) == 0);
    check_value(Program(plain).set_lto(true).build().target(), hopper - 512);
    check_value(Program(plain).add_option("-std=c++14").build().target(), hopper - 512);

    const Program tested = with_header("#define ROOM JITKILN_MAX_SHARED_BYTES\n"
                                       "#if ROOM == 232448 - 512\n__device__ char exact;\n#endif",
                                       "512");
    CHECK(names_of(tested.build().target().symbols()) == Names{"exact"});
    CHECK(tested.build().cache_outcome() == JITKILN_CACHE_OUTCOME_HIT);

    // Only the compiler can follow such an include.
    const auto computed = [&](const std::string& text) {
        scratch.write("inner.h", text);
        return with_header("#define INNER <inner.h>\n#include INNER", "512").build().target();
    };
    check_value(computed(user), hopper - 512);
    check_value(computed("#if JITKILN_MAX_SHARED_BYTES > 0\n" + std::string(user) + "#endif"),
                hopper - 512);
    check_value(computed("static_assert(JITKILN_MAX_SHARED_BYTES < 232448);" + std::string(user)),
                hopper - 512);
    check_fails(with_header("#define N (JITKILN_MAX_SHARED_BYTES / 2)", "N"), JITKILN_ERROR_COMPILE,
                {"must not depend on it"});
}

TEST_CASE("an assertion sees only the macro's final value") {
    const std::string asserts =
        "JITKILN_SPEC(int, n, 1);\n"
        "static_assert(JITKILN_MAX_SHARED_BYTES + 400 == 232448, \"not all of it\");\n";
    const Program made = program(asserts + user + kernel("k", "400")).set_spec("n", 2);
    check_value(made.build().target(), hopper - 400);
    CHECK(made.build().cache_outcome() == JITKILN_CACHE_OUTCOME_HIT);
    check_fails(program(asserts + kernel("k", "512")), JITKILN_ERROR_COMPILE, {"not all of it"});
    check_fails(program(asserts), JITKILN_ERROR_COMPILE, {"not all of it"});
    check_fails(program(asserts + "nonsense"), JITKILN_ERROR_COMPILE, {"not all of it"});
}

TEST_CASE("the macro can be a template argument in a name") {
    const auto target = program("template <int N>" + kernel("k", "400"))
                            .add_name("k<JITKILN_MAX_SHARED_BYTES>")
                            .build()
                            .target();
    CHECK(target.kernel("k<JITKILN_MAX_SHARED_BYTES>").name == "k<232048>");
    CHECK(target.symbols().empty());
}

TEST_CASE("static shared memory that grows with the macro is an error") {
    check_fails(program(kernel("k", "JITKILN_MAX_SHARED_BYTES / 8")), JITKILN_ERROR_COMPILE,
                {"29056", "must not depend on it"});
    check_fails(program(kernel("k", "JITKILN_MAX_SHARED_BYTES")), JITKILN_ERROR_COMPILE,
                {"must not depend on it"});
    CHECK_THAT(failure([] { program(user + kernel("k", "60000")).build(); }).what(),
               !has("must not depend"));
}

TEST_CASE("a reserve or a cap takes the place of measuring, and must leave room") {
    const Program made = program(user + kernel("k", "1024"));
    check_value(Program(made).set_shared_reserve(8192).build().target(), hopper - 8192);
    CHECK_THROWS_WITH(Program(made).set_shared_cap(0), has("above 0"));
    check_value(Program(made).set_shared_cap(50000).build().target(), 50000);
    check_value(Program(made).set_shared_cap(hopper).set_shared_reserve(8192).build().target(),
                hopper - 8192);
    check_fails(Program(made).set_shared_reserve(1000), JITKILN_ERROR_LIMIT,
                {"'k'", "1024", "231448", "232448"});
    check_fails(Program(made).set_shared_reserve(300000), JITKILN_ERROR_LIMIT, {"300000"});
}

TEST_CASE("output that cannot be measured needs a reserve, which then binds its users") {
    Program made = program(user).set_output(JITKILN_OUTPUT_RELOCATABLE);
    check_fails(made, JITKILN_ERROR_COMPILE, {"not loadable", "reserve or cap"});
    check_fails(Program(compiler()).add_source(user).add_target("compute_90"),
                JITKILN_ERROR_COMPILE, {"compute_90", "reserve or cap"});
    const Binary part = made.set_shared_reserve(2048).build();
    const std::string agrees = "static_assert(JITKILN_MAX_SHARED_BYTES == 232448 - 2048);";
    check_value(program(agrees + kernel("k", "16")).add_input_binary(part).build().target(),
                hopper - 2048);
    check_fails(program(kernel("k", "4096")).add_input_binary(part), JITKILN_ERROR_LIMIT, {"4096"});
    check_fails(program(saxpy).add_input_binary(part).set_shared_cap(1000), JITKILN_ERROR_CONFLICT,
                {"230400", "1000"});
}

TEST_CASE("a target below the program's needs fails, and one below its tuning warns") {
    Program made = Program(compiler()).add_source(kernel("k", "1024")).add_target("sm_75");
    CHECK(made.set_shared_needs(64512, 64512).build().target().diagnostics().empty());
    const auto warnings = made.set_shared_needs(0, 100000).build().target().diagnostics();
    REQUIRE(warnings.size() == 1);
    CHECK_THAT(warnings[0].text, has("100000") && has("64512"));
    check_fails(made.set_shared_needs(64513), JITKILN_ERROR_LIMIT, {"64513", "64512", "sm_75"});
}

TEST_CASE("the limits of an unknown architecture are not guessed") {
    check_fails(Program(compiler()).add_source(user).add_target("sm_990").set_shared_cap(1024),
                JITKILN_ERROR_UNSUPPORTED, {"sm_990"});
}
