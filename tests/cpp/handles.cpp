// Ownership, errors and reflection through jitkiln.hpp.
#include "support/catch.hpp"
#include "support/scratch.hpp"

#include <jitkiln/jitkiln.hpp>

#include <filesystem>

#include <poll.h>

using namespace jitkiln;

namespace {

Program program_of(std::string_view text, const Compiler& compiler = {}) {
    return Program(compiler).add_source("k.cu", text).add_target("sm_90");
}

template <class Action>
Error error_of(Action action) {
    try {
        action();
    } catch (const Error& error) {
        return error;
    }
    return {JITKILN_OK, "nothing was thrown"};
}

} // namespace

TEST_CASE("what a binary tells outlives the binary") {
    const char* text = R"(
        JITKILN_SPEC(short, radius, 3);
        __managed__ double total;
        __global__ __launch_bounds__(128) void k(char c, const float* x) { total = *x + radius; })";
    const auto build = [&] { return program_of(text).set_spec("radius", short{258}).build(); };

    const KernelInfo kernel = build().target().kernel("k");
    CHECK(kernel.lowered_name == "_Z1kcPKf");
    CHECK(kernel.max_threads == 128);
    REQUIRE(kernel.params.size() == 2);
    CHECK(kernel.params[1].type_name == "const float*");
    CHECK(kernel.params[1].offset == 8);
    CHECK(kernel.params[1].element == JITKILN_SCALAR_FLOAT32);
    CHECK(kernel.params[1].element_is_const);

    const Target target = build().target();
    CHECK(target.architecture() == "sm_90");
    CHECK(target.symbol("total").space == JITKILN_SPACE_MANAGED);
    CHECK(target.specs().at(0).default_value == std::vector<unsigned char>{2, 1});
    CHECK(target.images().at(0).data.substr(1, 3) == "ELF");
    CHECK(target.occupancy("k", 128).active_blocks == 16);
}

TEST_CASE("an error carries its status, log and diagnostics, also in a copy") {
    const Error error = error_of([] { program_of("\n__global__ void k() { oops; }").build(); });
    CHECK(error.status() == JITKILN_ERROR_COMPILE);
    CHECK(std::string(error.status_name()) == "JITKILN_ERROR_COMPILE");
    CHECK_THAT(error.log(), test::has("oops"));
    const Diagnostic first = error.diagnostics().at(0);
    CHECK(first.file == "k.cu");
    CHECK(first.line == 2);
    CHECK(first.severity == JITKILN_SEVERITY_ERROR);
}

TEST_CASE("changing a copy of a program leaves the original alone") {
    const Program original = program_of("__global__ void NAME() {}");
    Program copy = original;
    Program assigned;
    assigned = original;
    CHECK(copy.add_option("-DNAME=a").build().target().kernels().at(0).name == "a");
    CHECK(assigned.add_option("-DNAME=b").build().target().kernels().at(0).name == "b");
    CHECK(original.build().target().kernels().at(0).name == "NAME");
}

TEST_CASE("a reference passes between C and C++ in both directions") {
    Binary binary = program_of("__global__ void k() {}").build();
    Binary retained = Binary::retain(binary.raw());
    jitkiln_binary* const raw = binary.detach();
    CHECK_FALSE(binary);
    CHECK(Binary::adopt(raw).raw() == retained.raw());

    Binary& same = retained;
    retained = same;
    retained = std::move(same);
    CHECK(retained.target().kernels().size() == 1);
}

TEST_CASE("using an empty handle throws") {
    CHECK(error_of([] { Binary().target(); }).status() == JITKILN_ERROR_INVALID_ARGUMENT);
    CHECK(error_of([] { Program().build(); }).status() == JITKILN_ERROR_INVALID_ARGUMENT);
    CHECK(error_of([] { Kernel().launch({1, 1}, 0); }).status() == JITKILN_ERROR_INVALID_ARGUMENT);
}

TEST_CASE("text with a NUL in it is not cut short") {
    using namespace std::string_literals;
    const Error error = error_of([] { program_of("").add_option("-DA\0B"s); });
    CHECK_THAT(error.what(), test::has("NUL"));
    CHECK(error.diagnostics().empty());
}

TEST_CASE("a bundle comes back from memory and from a path") {
    const test::Scratch scratch;
    const std::filesystem::path path = scratch / "k.jkb";
    const Binary binary = program_of("__global__ void k() {}").add_target("sm_80").build();
    binary.save_bundle(path);
    const std::string bytes = binary.bundle();
    CHECK(test::read(path) == bytes);
    CHECK(Binary::open_file({}, path).targets().size() == 2);
    CHECK(Binary::open({}, bytes.data(), bytes.size()).target(1).kernels().at(0).name == "k");
}

TEST_CASE("a job can be polled through its descriptor") {
    const Job job = program_of("__global__ void later() {}").start();
    pollfd ready{job.fd(), POLLIN, 0};
    REQUIRE(poll(&ready, 1, -1) == 1);
    CHECK(job.ended());
    CHECK(job.binary().target().kernels().at(0).name == "later");
}

TEST_CASE("a log callback may throw, and ends with the last copy of its compiler") {
    int calls = 0;
    Program program;
    {
        Compiler copy;
        {
            Compiler compiler;
            compiler.set_log_callback(JITKILN_SEVERITY_DEBUG, [&](auto, std::string_view) {
                ++calls;
                throw std::runtime_error("from the callback");
            });
            copy = compiler;
        }
        program = program_of("__global__ void logged() {}", copy);
        program.build();
        CHECK(calls > 0);
    }
    calls = 0;
    program.add_option("-DMISS").build();
    CHECK(calls == 0);
}
