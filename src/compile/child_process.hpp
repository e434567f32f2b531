// Runs a program from its arguments, with no shell. It stays in the worker's process group, which
// is how kills and limits reach it.
#pragma once

#include "base/file.hpp"

#include <functional>

namespace kiln {

struct Command {
    std::vector<std::string> words; // the first is a path
    std::vector<std::string> environment;
    std::vector<int> inherited{}; // descriptors, which keep their numbers
    /// While the child runs, `serve` is called whenever this socket is readable.
    int socket = -1;
    std::function<void()> serve{};
};

struct CommandOutput {
    bool succeeded = false;
    std::string printed;
};

/// Throws JITKILN_ERROR_NO_TOOLKIT if it cannot be started, and JITKILN_ERROR_CRASHED if a signal
/// ends it.
CommandOutput run_command(const Command& command);

} // namespace kiln
