#include "rig.hpp"

#include "base/file.hpp"

using test::error_of;
using test::has;
using test::Rig;
using test::saxpy;

namespace {

struct InProcess : Rig {
    InProcess() { settings.in_process = true; }
};

} // namespace

TEST_CASE("in-process, a program that is all in memory may be cached") {
    InProcess rig;
    auto request = test::source("#include \"a.h\"\n" + saxpy);
    request.headers = {{"a.h", kiln::Blob("#include <b.h>\n")}, {"b.h", kiln::Blob("\n")}};
    CHECK(rig.run<kiln::NvrtcStep>(request).reads.uncacheable.empty());
    CHECK(rig.pool->workers_started() == 0);
}

TEST_CASE("in-process, a step tells what it read from disk") {
    InProcess rig;
    const std::string header = rig.folder.write("a.h", "\n");
    const kiln::Reads reads = rig.compile("#include \"" + header + "\"\n" + saxpy).reads;
    CHECK(reads.uncacheable.empty());
    CHECK(std::ranges::count(reads.files, header, &kiln::FileRead::path) == 1);
}

TEST_CASE("in-process, a step has its own directory and the host keeps its one") {
    InProcess rig;
    const std::string before = kiln::working_directory();
    rig.folder.write("a.h", "#define NAME from_the_folder\n");
    std::string ptx;
    const auto error = error_of(
        [&] { ptx = rig.ptx("#include \"a.h\"\nextern \"C\" __global__ void NAME() {}"); });
    CHECK(kiln::working_directory() == before);
    if (error.status == JITKILN_ERROR_UNSUPPORTED) {
        test::skip("a sandbox forbids unshare(CLONE_FS)");
        return;
    }
    CHECK_THAT(ptx, has(".entry from_the_folder"));
}

TEST_CASE("in-process, the waiter returns on cancel or timeout while the compiler hangs") {
    InProcess rig;
    rig.directory = kiln::working_directory();
    const jitkiln_status expected =
        GENERATE(as<jitkiln_status>(), JITKILN_ERROR_CANCELLED, JITKILN_ERROR_TIMEOUT);
    const kiln::StepSettings patient = rig.settings;
    std::stop_source stop;
    rig.settings.limits.stop = stop.get_token();
    if (expected == JITKILN_ERROR_TIMEOUT) {
        rig.settings.limits.seconds = 0.05;
    }
    // The error keeps the abandoned compile short, so that the next one outlasts it.
    auto step = rig.start(rig.pause_at("first.h") + rig.hanging_source() + "\n#error\n");
    rig.release("first.h");
    if (expected == JITKILN_ERROR_CANCELLED) {
        stop.request_stop();
    }
    CHECK(step.get().status == expected);
    rig.release();
    rig.settings = patient;
    CHECK_THAT(rig.ptx(saxpy), has(".entry saxpy"));
}
