#include "rig.hpp"

#include "base/file.hpp"
#include "pool/process.hpp"

#include <sys/stat.h>

#include <csignal>
#include <limits>

using namespace std::chrono_literals;
using test::error_of;
using test::eventually;
using test::has;
using test::process_state;
using test::Rig;
using test::saxpy;

namespace {

std::string nested(std::size_t depth) {
    return "__global__ void k(int* p) { *p = " + std::string(depth, '(') + "7" +
           std::string(depth, ')') + "; }";
}

std::string write_script(const test::Scratch& folder, const std::string& commands) {
    std::string path = folder.write("worker.sh", "#!/bin/sh\n" + commands + "\n");
    chmod(path.c_str(), 0700);
    return path;
}

} // namespace

TEST_CASE("one worker, started on demand, compiles, links and examines the toolkit") {
    Rig rig;
    CHECK(rig.pool->workers_started() == 0);
    const auto compiled = rig.compile(saxpy, {"-rdc=true"});
    kiln::LinkRequest request;
    request.inputs = {{"saxpy.ptx", JITKILN_FORMAT_PTX, compiled.result.image}};
    request.architecture = kiln::Architecture::parse("sm_80");
    const auto linked = rig.run<kiln::LinkStep>(request);

    CHECK(linked.result.reflection.kernels.at(0).name == "saxpy");
    CHECK(linked.reads.uncacheable.empty());
    CHECK(rig.run<kiln::ExamineToolkitStep>({}).result.nvrtc_version >= 12040);
    CHECK(rig.pool->workers_started() == 1);
}

TEST_CASE("a compile error arrives whole, and costs no worker") {
    Rig rig;
    const kiln::Error error =
        rig.compile("\n__global__ void k() { oops; }").result.refusal.value_or(kiln::Error());
    CHECK(error.status == JITKILN_ERROR_COMPILE);
    CHECK_THAT(error.log, has("oops"));
    CHECK(error.diagnostics.at(0).line == 2);
    CHECK_THAT(rig.ptx(saxpy), has(".entry saxpy"));
    CHECK(rig.pool->workers_started() == 1);
}

TEST_CASE("a source far larger than the socket's buffer goes through") {
    Rig rig;
    CHECK_THAT(rig.ptx(std::string(3 << 20, '\n') + saxpy), has(".entry saxpy"));
}

TEST_CASE("nesting that overflows an ordinary stack compiles") {
    Rig rig;
    rig.settings.in_process = GENERATE(false, true);
    CHECK_THAT(rig.ptx(nested(20000)), has(".entry"));
}

TEST_CASE("a crash of the compiler fails that step alone") {
    Rig rig;
    auto other = rig.start(rig.hanging_source());
    // NVRTC 13.0 uses up the worker's stack at less than a third of this depth.
    const auto error = error_of([&] { rig.compile(nested(1000000)); });
    CHECK(error.status == JITKILN_ERROR_CRASHED);
    CHECK_THAT(error.message, has("the compile of 'main.cu'"));
    rig.release();
    CHECK(other.get().status == JITKILN_OK);
    CHECK_THAT(rig.ptx(saxpy), has(".entry saxpy"));
}

TEST_CASE("a worker that is killed in a step is reported with the signal", "[threads]") {
    Rig rig;
    auto step = rig.start(rig.hanging_source());
    kill(rig.await_worker(1), SIGKILL);
    const kiln::Error error = step.get();
    CHECK(error.status == JITKILN_ERROR_CRASHED);
    CHECK_THAT(error.message, has("signal 9"));
}

TEST_CASE("a worker that died while idle is replaced without an error", "[threads]") {
    Rig rig;
    rig.compile(saxpy);
    for (std::size_t round = 1; round <= 3; ++round) {
        kill(rig.await_worker(round), SIGKILL);
        CHECK_THAT(rig.ptx(saxpy), has(".entry saxpy"));
    }
}

TEST_CASE("a hang ends at the time limit, and its worker with it") {
    Rig rig;
    rig.settings.limits.seconds = 0.25;
    const kiln::Error error = rig.start(rig.hanging_source()).get();
    CHECK(error.status == JITKILN_ERROR_TIMEOUT);
    CHECK_THAT(error.message, has("time limit of 0.25 seconds"));
    CHECK(eventually([&] { return process_state(rig.workers().at(0)) == 0; }));
    rig.settings.limits.seconds = std::numeric_limits<double>::infinity();
    CHECK_THAT(rig.ptx(saxpy), has(".entry saxpy"));
}

TEST_CASE("a step is stopped at its memory limit, and the next one is not") {
    Rig rig;
    rig.settings.limits.memory = 1000000;
    const auto error = error_of([&] { rig.compile(saxpy); });
    CHECK(error.status == JITKILN_ERROR_OUT_OF_MEMORY);
    CHECK_THAT(error.message, has("memory limit of 1000000"));
    rig.settings.limits.memory = std::uint64_t{4} << 30U;
    CHECK_THAT(rig.ptx(saxpy), has(".entry saxpy"));
}

TEST_CASE("cancelling ends a running step, and one that waits for a worker", "[threads]") {
    Rig rig;
    std::stop_source stop_running;
    std::stop_source stop_waiting;
    rig.settings.worker_count = 1;
    rig.settings.limits.stop = stop_running.get_token();
    auto running = rig.start(rig.hanging_source());
    const int worker = rig.await_worker(1);

    rig.settings.limits.stop = stop_waiting.get_token();
    auto waiting = rig.start(saxpy);
    CHECK(waiting.wait_for(30ms) == std::future_status::timeout);
    stop_waiting.request_stop();
    CHECK(waiting.get().status == JITKILN_ERROR_CANCELLED);
    CHECK(rig.pool->workers_started() == 1);

    stop_running.request_stop();
    CHECK(running.get().status == JITKILN_ERROR_CANCELLED);
    CHECK(eventually([&] { return process_state(worker) == 0; }));
}

TEST_CASE("many steps share as many workers as are allowed", "[threads]") {
    Rig rig;
    rig.settings.worker_count = 3;
    auto slow = rig.start(rig.hanging_source());
    std::vector<std::future<kiln::Error>> steps(8);
    for (auto& step : steps) {
        step = rig.start(saxpy);
    }
    for (auto& step : steps) {
        CHECK(step.get().status == JITKILN_OK);
    }
    rig.release();
    CHECK(slow.get().status == JITKILN_OK);
    CHECK(rig.pool->workers_started() <= 3);
}

TEST_CASE("an idle worker ends and is reaped, and the pool goes on", "[threads]") {
    Rig rig(Rig::worker_path(), 1ms);
    rig.compile(saxpy);
    CHECK(eventually([&] { return process_state(rig.workers().at(0)) == 0; }));
    CHECK_THAT(rig.ptx(saxpy), has(".entry saxpy"));
    rig.pool.reset();
    CHECK(eventually([&] { return process_state(rig.workers().at(1)) == 0; }));
}

TEST_CASE("a worker is not shared between toolkits") {
    Rig rig;
    rig.compile(saxpy);
    rig.toolkit.nvrtc = rig.folder / "libnvrtc.so";
    CHECK(error_of([&] { rig.compile(saxpy); }).status == JITKILN_ERROR_NO_TOOLKIT);
    CHECK(rig.pool->workers_started() == 2);
}

TEST_CASE("what a worker prints goes into the log of that step") {
    const test::Scratch folder;
    Rig rig(write_script(folder, "echo a complaint >&2; exec '" + Rig::worker_path() + "' $1"));
    CHECK_THAT(rig.compile(saxpy).result.log, has("a complaint"));
    CHECK(rig.compile(saxpy).result.log.empty());
}

TEST_CASE("with no usable worker the step fails, and the error says why and where it looked") {
    const test::Scratch folder;
    const auto [commands, reason] = GENERATE(table<std::string, std::string>(
        {{"", "No such file"},
         {"echo libc is too old >&2; exit 127", "libc is too old"},
         {R"(printf '\3\0\0\0\0\0\0\0old' >&0; exec sleep 100)", "another build"},
         {"echo some other program >&0; exec sleep 100", "another build"}}));
    Rig rig(commands.empty() ? folder / "missing" : write_script(folder, commands));
    const kiln::Error error = error_of([&] { rig.compile(saxpy); });
    CHECK(error.status == JITKILN_ERROR_IO);
    CHECK_THAT(error.message, has(reason) && has(folder.path()) && has("JITKILN_IN_PROCESS=1"));
    rig.settings.in_process = true;
    CHECK_THAT(rig.ptx(saxpy), has(".entry saxpy"));
}

TEST_CASE("the worker is found beside the library, or in its folder there") {
    const test::Scratch folder;
    const std::string library = folder / "libjitkiln.so.1";
    CHECK_THROWS_WITH(kiln::find_worker(library), has(folder / "jitkiln1/jitkiln-worker"));
    const std::string worker =
        folder.write(GENERATE("jitkiln-worker", "jitkiln1/jitkiln-worker"), "");
    CHECK(kiln::find_worker(library) == worker);
}
