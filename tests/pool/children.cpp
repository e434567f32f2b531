// A step may start programs. Here a script starts one, and then becomes the worker.
#include "rig.hpp"

#include "base/file.hpp"

#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

using test::eventually;
using test::has;
using test::process_state;
using test::Rig;

namespace {

class WorkerWithChild {
public:
    explicit WorkerWithChild(const std::string& program)
        : path_(folder_.write("worker.sh",
                              fmt::format("#!/bin/sh\n{} </dev/null &\n"
                                          "echo $! >'{}'\nexec '{}' $1\n",
                                          program, folder_ / "child", Rig::worker_path()))) {
        chmod(path_.c_str(), 0700);
    }

    const std::string& path() const { return path_; }

    int await_child() const {
        const std::string file = folder_ / "child";
        eventually([&] { return kiln::is_file(file) && test::read(file).ends_with('\n'); });
        return std::stoi(test::read(file));
    }

    // Whether an orphan is reaped is up to the machine's first process.
    bool child_ends() const {
        const int child = await_child();
        return eventually([&] { return process_state(child) == 0 || process_state(child) == 'Z'; });
    }

private:
    test::Scratch folder_;
    std::string path_;
};

} // namespace

TEST_CASE("what a worker started ends with a cancel, a time limit or a crash", "[threads]") {
    const jitkiln_status expected = GENERATE(as<jitkiln_status>(), JITKILN_ERROR_CANCELLED,
                                             JITKILN_ERROR_TIMEOUT, JITKILN_ERROR_CRASHED);
    const WorkerWithChild worker("sleep 300");
    Rig rig(worker.path());
    rig.compile(test::saxpy);
    REQUIRE(process_state(worker.await_child()) != 0);
    std::stop_source stop;
    rig.settings.limits = {expected == JITKILN_ERROR_TIMEOUT ? 0.1 : 600, 0, stop.get_token()};
    auto step = rig.start((expected == JITKILN_ERROR_TIMEOUT ? "" : rig.pause_at("first.h")) +
                          rig.hanging_source());
    if (expected != JITKILN_ERROR_TIMEOUT) {
        rig.release("first.h");
    }
    if (expected == JITKILN_ERROR_CANCELLED) {
        stop.request_stop();
    } else if (expected == JITKILN_ERROR_CRASHED) {
        kill(rig.await_worker(1), SIGKILL);
    }
    CHECK(step.get().status == expected);
    CHECK(worker.child_ends());
}

TEST_CASE("what a worker started ends when the host is killed") {
    const bool is_busy = GENERATE(false, true);
    const WorkerWithChild worker("sleep 300");
    Rig outer;
    const int status = test::in_child([&] {
        Rig rig(worker.path());
        rig.compile(test::saxpy);
        rmdir(rig.folder.path().c_str());
        std::future<kiln::Error> step;
        if (is_busy) {
            step = rig.start(outer.pause_at("first.h") + outer.hanging_source());
            outer.release("first.h");
        }
        return raise(SIGKILL) == 0;
    });
    REQUIRE(WIFSIGNALED(status));
    CHECK(worker.child_ends());
}

TEST_CASE("the memory limit counts the worker and all that it started") {
    // Each of the two stays below the limit. The first becomes an orphan.
    const std::string hog = "python3 -c 'import time; x = b\"x\" * (400 << 20); time.sleep(300)'";
    const WorkerWithChild worker(fmt::format("({0} </dev/null &); {0}", hog));
    Rig rig(worker.path());
    rig.settings.limits.memory = std::uint64_t{750} << 20U;
    const kiln::Error error = rig.start(rig.hanging_source()).get();
    CHECK(error.status == JITKILN_ERROR_OUT_OF_MEMORY);
    CHECK_THAT(error.message, has("memory limit of 786432000"));
    CHECK(worker.child_ends());
}
