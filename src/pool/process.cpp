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
        throw SpawnFailure(fmt::format("cannot start '{}': {}", path, system_message(code)));
    }
}

// If the host has closed a standard stream, what it prints must not land in one of our descriptors.
std::array<Descriptor, 2> above_standard_streams(std::array<int, 2> ends, const std::string& path) {
    std::array<Descriptor, 2> owned{Descriptor(ends[0]), Descriptor(ends[1])};
    for (Descriptor& end : owned) {
        if (end.get() <= STDERR_FILENO) {
            const int moved = fcntl(end.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
            check(moved < 0 ? errno : 0, path);
            end = Descriptor(moved);
        }
    }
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

} // namespace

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
    throw SpawnFailure(fmt::format("there is no worker at '{}' or '{}'", installed, beside));
}

Process::Process(const std::string& path) {
    std::array<int, 2> ends{};
    check(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0 ? errno : 0, path);
    auto sockets = above_standard_streams(ends, path);
    check(pipe2(ends.data(), O_CLOEXEC) != 0 ? errno : 0, path);
    auto pipe = above_standard_streams(ends, path);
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
    if (!ended_) {
        int status = 0;
        const pid_t found = waitpid(id_, &status, WNOHANG);
        ended_ = found != 0;
        if (found == id_) {
            status_ = status;
        }
    }
    return ended_;
}

void Process::kill() {
    // Once it has been reaped, by anyone, its number may belong to another process.
    if (!has_ended()) {
        ::kill(id_, SIGKILL);
    }
}

std::uint64_t Process::memory() const {
    std::uint64_t size = 0;
    std::uint64_t resident = 0;
    std::uint64_t shared = 0;
    try {
        std::istringstream(read_file(fmt::format("/proc/{}/statm", id_), 4096)) >> size >>
            resident >> shared;
    } catch (const Error&) {
        return 0;
    }
    return (resident - std::min(resident, shared)) * sysconf(_SC_PAGESIZE);
}

} // namespace kiln
