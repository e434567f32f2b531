// The pool as a guest in processes that do what processes do.
#include "rig.hpp"

#include "base/file.hpp"
#include "base/text.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

using kiln::contains;
using test::eventually;
using test::has;
using test::in_child;
using test::process_state;
using test::Rig;
using test::saxpy;

namespace {

bool survives_a_killed_worker(const std::function<void(int)>& after_kill) {
    Rig rig;
    auto step = rig.start(rig.hanging_source());
    const int worker = rig.await_worker(1);
    kill(worker, SIGKILL);
    after_kill(worker);
    return step.get().status == JITKILN_ERROR_CRASHED && contains(rig.ptx(saxpy), ".entry");
}

} // namespace

TEST_CASE("a host may ignore SIGCHLD") {
    CHECK(in_child([] {
              std::signal(SIGCHLD, SIG_IGN);
              return survives_a_killed_worker([](int) {});
          }) == 0);
}

TEST_CASE("a host may reap every child itself") {
    CHECK(in_child([] { return survives_a_killed_worker([](int) { wait(nullptr); }); }) == 0);
}

TEST_CASE("a host may have closed its standard streams") {
    CHECK(in_child([] {
              Rig rig;
              for (const int stream : {0, 1, 2}) {
                  close(stream);
              }
              const bool compiled = contains(rig.ptx(saxpy), ".entry");
              return compiled && rig.pool->workers_started() == 1 && write(1, "x", 1) < 0 &&
                     write(2, "x", 1) < 0 && fcntl(0, F_GETFD) < 0;
          }) == 0);
}

TEST_CASE("Ctrl-C, which the host handles, does not reach a worker") {
    CHECK(in_child([] {
              setpgid(0, 0);
              std::signal(SIGINT, [](int) {});
              Rig rig;
              auto step = rig.start(rig.hanging_source());
              rig.await_worker(1);
              kill(-getpid(), SIGINT);
              if (getpgid(rig.workers()[0]) == getpid()) {
                  return false;
              }
              rig.release();
              return step.get().status == JITKILN_OK;
          }) == 0);
}

TEST_CASE("a worker does not inherit blocked or ignored signals, and NVRTC takes none over") {
    CHECK(in_child([] {
              sigset_t all;
              sigfillset(&all);
              sigprocmask(SIG_SETMASK, &all, nullptr);
              std::signal(SIGTERM, SIG_IGN);
              Rig rig;
              rig.settings.limits.seconds = 60;
              auto step = rig.start(rig.pause_at("first.h") + rig.hanging_source());
              rig.release("first.h"); // NVRTC is running now
              kill(rig.await_worker(1), SIGTERM);
              return contains(step.get().message, "signal 15");
          }) == 0);
}

TEST_CASE("a worker holds neither a descriptor nor the directory of the host") {
    std::array<int, 2> ends{};
    REQUIRE(pipe(ends.data()) == 0);
    const kiln::Descriptor reader(ends[0]);
    Rig rig;
    rig.compile(saxpy);
    close(ends[1]);
    pollfd closed{reader.get(), POLLIN, 0};
    CHECK(poll(&closed, 1, 0) == 1);
    CHECK(kiln::real_path(fmt::format("/proc/{}/cwd", rig.workers().at(0))) == "/");
}

TEST_CASE("a worker outlives the thread that started it") {
    Rig rig;
    CHECK(rig.start(saxpy).get().status == JITKILN_OK);
    rig.compile(saxpy);
    CHECK(rig.pool->workers_started() == 1);
}

TEST_CASE("a busy worker ends when its host is killed, though a fork of the host lives on") {
    std::array<int, 2> ends{};
    REQUIRE(pipe2(ends.data(), O_CLOEXEC) == 0);
    const kiln::Descriptor reader(ends[0]);
    const kiln::Descriptor writer(ends[1]);
    Rig rig;
    const int status = in_child([&] {
        Rig own;
        own.compile(saxpy);
        const auto step = own.start(rig.hanging_source());
        rmdir(own.folder.path().c_str());
        const pid_t keeper = fork();
        if (keeper == 0) {
            alarm(180);
            pause();
        }
        const std::array<int, 2> ids{own.workers().at(0), keeper};
        usleep(100'000);
        return write(writer.get(), ids.data(), sizeof ids) > 0 && raise(SIGKILL) == 0;
    });
    REQUIRE(WIFSIGNALED(status));
    std::array<int, 2> ids{};
    REQUIRE(read(reader.get(), ids.data(), sizeof ids) == sizeof ids);
    // Whether an orphan is reaped is up to the machine's first process.
    CHECK(eventually([&] { return process_state(ids[0]) == 0 || process_state(ids[0]) == 'Z'; }));
    kill(ids[1], SIGKILL);
}
