#include "compile/child_process.hpp"

#include "base/error.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

namespace kiln {
namespace {

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
    std::vector<char*> pointers;
    pointers.reserve(words.size() + 1);
    for (const std::string& word : words) {
        pointers.push_back(const_cast<char*>(word.c_str()));
    }
    pointers.push_back(nullptr);
    return pointers;
}

pid_t spawn(const Command& command, int output) {
    std::vector<char*> words = pointers_to(command.words);
    std::vector<char*> environment = pointers_to(command.environment);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    for (const int descriptor : command.inherited) {
        posix_spawn_file_actions_adddup2(&actions, descriptor, descriptor);
    }
    // The step's thread blocks every signal.
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t child = 0;
    const int code =
        posix_spawn(&child, words[0], &actions, &attributes, words.data(), environment.data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (code != 0) {
        fail(code == ENOMEM || code == EAGAIN ? JITKILN_ERROR_OUT_OF_MEMORY
                                              : JITKILN_ERROR_NO_TOOLKIT,
             "cannot run {}: {}", command.words[0], system_message(code));
    }
    return child;
}

// Until the child and its own children have closed their output.
std::string collect_output(const Command& command, int output) {
    constexpr std::size_t most_kept = std::size_t{16} << 20U;
    std::string printed;
    std::array<pollfd, 2> ready{{{output, POLLIN, 0}, {command.socket, POLLIN, 0}}};
    std::array<char, 4096> piece{};
    for (ssize_t size = 1; size != 0;) {
        poll(ready.data(), ready.size(), -1);
        if ((ready[1].revents & POLLIN) != 0) {
            command.serve();
        } else if ((size = read(output, piece.data(), piece.size())) > 0 &&
                   printed.size() < most_kept) {
            printed.append(piece.data(), size);
        } else if (size < 0 && errno != EINTR && errno != EAGAIN) {
            fail(JITKILN_ERROR_IO, "cannot read what {} prints: {}", command.words[0],
                 system_message(errno));
        }
    }
    return printed;
}

} // namespace

CommandOutput run_command(const Command& command) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) {
        fail(JITKILN_ERROR_IO, "cannot run {}: {}", command.words[0], system_message(errno));
    }
    const Descriptor output(ends[0]);
    const pid_t child = spawn(command, Descriptor(ends[1]).get());
    CommandOutput result;
    int status = 0;
    try {
        result.printed = collect_output(command, output.get());
    } catch (...) {
        kill(child, SIGKILL);
        waitpid(child, &status, 0);
        throw;
    }
    if (waitpid(child, &status, 0) != child || WIFSIGNALED(status)) {
        Error error(JITKILN_ERROR_CRASHED,
                    fmt::format("{} was ended by a signal ({})\n{}", command.words[0],
                                strsignal(WTERMSIG(status)), result.printed));
        error.log = result.printed;
        throw error;
    }
    result.succeeded = WEXITSTATUS(status) == 0;
    return result;
}

} // namespace kiln
