#include "pool/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <sstream>

namespace kiln {
namespace {

void check(int code, const std::string& path) {
    if (code != 0) {
        fail_without_worker(fmt::format("cannot start '{}': {}", path, system_message(code)));
    }
}

std::array<Descriptor, 2> own_ends(std::array<int, 2> ends, const std::string& path) {
    std::array<Descriptor, 2> owned{above_standard_streams(ends[0]),
                                    above_standard_streams(ends[1])};
    check(owned[0] && owned[1] ? 0 : EMFILE, path);
    return owned;
}

struct SpawnOptions {
    posix_spawn_file_actions_t files{};
    posix_spawnattr_t attributes{};

    SpawnOptions() {
        posix_spawn_file_actions_init(&files);
        posix_spawnattr_init(&attributes);
    }
    SpawnOptions(const SpawnOptions&) = delete;
    SpawnOptions& operator=(const SpawnOptions&) = delete;
    ~SpawnOptions() {
        posix_spawnattr_destroy(&attributes);
        posix_spawn_file_actions_destroy(&files);
    }
};

pid_t spawn(std::string path, int socket, int output) {
    SpawnOptions options;
    check(posix_spawn_file_actions_adddup2(&options.files, socket, STDIN_FILENO), path);
    check(posix_spawn_file_actions_adddup2(&options.files, output, STDOUT_FILENO), path);
    check(posix_spawn_file_actions_adddup2(&options.files, output, STDERR_FILENO), path);

    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&options.attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&options.attributes, &signals);
    // Ctrl-C at a terminal goes to the host's group, and is for the host to act on.
    posix_spawnattr_setpgroup(&options.attributes, 0);
    posix_spawnattr_setflags(&options.attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                                      POSIX_SPAWN_SETPGROUP);

    std::string host = std::to_string(getpid());
    const std::array<char*, 3> arguments{path.data(), host.data(), nullptr};
    pid_t id = 0;
    check(posix_spawn(&id, path.c_str(), &options.files, &options.attributes, arguments.data(),
                      environ),
          path);
    return id;
}

std::uint64_t memory_of_process(pid_t id) {
    std::uint64_t size = 0;
    std::uint64_t resident = 0;
    std::uint64_t shared = 0;
    try {
        std::istringstream(read_file(fmt::format("/proc/{}/statm", id), 4096)) >> size >>
            resident >> shared;
    } catch (const Error&) {
        return 0;
    }
    return (resident - std::min(resident, shared)) * sysconf(_SC_PAGESIZE);
}

} // namespace

Descriptor above_standard_streams(int fd) {
    Descriptor given(fd);
    if (!given || fd > STDERR_FILENO) {
        return given;
    }
    return Descriptor(fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
}

void fail_without_worker(const std::string& reason) {
    fail(JITKILN_ERROR_IO,
         "{}; compiling needs the jitkiln-worker that came with this library, or else "
         "JITKILN_IN_PROCESS=1, with which a crash of the compiler ends this process",
         reason);
}

std::string find_worker(const std::string& library_path) {
    const std::string folder = parent_path(library_path);
    const std::string installed = join_path(folder, KILN_WORKER_FOLDER "/jitkiln-worker");
    const std::string beside = join_path(folder, "jitkiln-worker");
    // Without the library's path these are relative, and could name anybody's program.
    if (library_path.starts_with('/')) {
        for (const std::string& path : {beside, installed}) {
            if (is_file(path)) {
                return path;
            }
        }
    }
    fail_without_worker(fmt::format("there is no worker at '{}' or '{}'", installed, beside));
}

Process::Process(const std::string& path) {
    std::array<int, 2> ends{};
    check(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0 ? errno : 0, path);
    auto sockets = own_ends(ends, path);
    check(pipe2(ends.data(), O_CLOEXEC) != 0 ? errno : 0, path);
    auto pipe = own_ends(ends, path);
    check(fcntl(pipe[0].get(), F_SETFL, O_NONBLOCK) != 0 ? errno : 0, path);

    id_ = spawn(path, sockets[1].get(), pipe[1].get());
    socket_ = std::move(sockets[0]);
    output_ = std::move(pipe[0]);
}

Process::~Process() {
    kill();
    while (!ended_ && waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {
    }
}

bool Process::has_ended() {
    if (ended_) {
        return true;
    }
    siginfo_t end{};
    const bool is_ours = waitid(P_PID, id_, &end, WEXITED | WNOHANG | WNOWAIT) == 0;
    if (is_ours && end.si_pid == 0) {
        return false;
    }
    ended_ = true;
    // Until it is reaped its number is its own. If the host has reaped it, a new process may have
    // the number, but only once the group is empty.
    if (is_ours || (::kill(id_, 0) != 0 && errno == ESRCH)) {
        ::kill(-id_, SIGKILL);
    }
    if (int status = 0; is_ours && waitpid(id_, &status, WNOHANG) == id_) {
        status_ = status;
    }
    return true;
}

void Process::kill() {
    if (!has_ended()) {
        ::kill(-id_, SIGKILL);
    }
}

std::uint64_t Process::memory() const {
    return memory_of_process(id_);
}

std::uint64_t Process::memory_of_group() const {
    // Not every kernel lists the children of a process, and none lists its orphans.
    std::uint64_t sum = 0;
    for (const std::string& name : list_directory("/proc")) {
        const auto id = static_cast<pid_t>(std::strtol(name.c_str(), nullptr, 10));
        sum += id > 0 && getpgid(id) == id_ ? memory_of_process(id) : 0;
    }
    return sum;
}

} // namespace kiln
