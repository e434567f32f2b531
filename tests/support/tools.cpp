#include "tools.hpp"

#include "scratch.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <stdexcept>

namespace test {

std::optional<Outcome> try_tool(std::vector<std::string> words) {
    const Scratch scratch;
    const std::string output = scratch.write("output", "");
    std::vector<char*> arguments(words.size() + 1);
    for (std::size_t i = 0; i < words.size(); ++i) {
        arguments[i] = words[i].data();
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output.c_str(), O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    pid_t child = 0;
    const int error =
        posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    int status = -1;
    if (error != 0 || waitpid(child, &status, 0) != child) {
        return std::nullopt;
    }
    return Outcome{read(output), status};
}

std::string run_tool(std::vector<std::string> words) {
    const std::string name = words.at(0);
    Outcome outcome = try_tool(std::move(words)).value_or(Outcome());
    if (outcome.status != 0) {
        throw std::runtime_error(name + " failed: " + outcome.output);
    }
    return std::move(outcome.output);
}

std::optional<std::string> find_tool(const std::string& root, const std::string& name) {
    const std::string path = root + "/bin/" + name;
    return access(path.c_str(), X_OK) == 0 ? std::optional(path) : std::nullopt;
}

std::string archive_of(const std::vector<std::pair<std::string, std::string>>& members) {
    std::string archive = "!<arch>\n";
    for (const auto& [name, bytes] : members) {
        std::string header = name + "/";
        header.resize(48, ' ');
        header += std::to_string(bytes.size());
        header.resize(58, ' ');
        archive.append(header).append("`\n").append(bytes).append(bytes.size() % 2, '\n');
    }
    return archive;
}

} // namespace test
