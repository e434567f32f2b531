#include "compile/scratch_folder.hpp"

#include "base/error.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <filesystem>

namespace kiln {
namespace {

// In a process group of its own, and with none of the worker's channels, by which the host would
// take the worker to be alive.
[[noreturn]] void clean_up_after(int hold, int last_descriptor, const std::string& folder) {
    setpgid(0, 0);
    for (int descriptor = 0; descriptor <= last_descriptor; ++descriptor) {
        if (descriptor != hold) {
            close(descriptor);
        }
    }
    char nothing = 0;
    while (read(hold, &nothing, 1) < 0 && errno == EINTR) {
    }
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
    _exit(0);
}

} // namespace

ScratchFolder::ScratchFolder() {
    std::string base = environment("TMPDIR").value_or("");
    base = base.starts_with('/') && is_plain_word(base) && is_directory(base) ? base : "/tmp";
    path_ = base + "/jitkiln-XXXXXX";
    std::array<int, 2> ends{-1, -1};
    const bool is_made = pipe2(ends.data(), O_CLOEXEC) == 0 && mkdtemp(path_.data()) != nullptr;
    const Descriptor watched(ends[0]);
    hold_ = Descriptor(ends[1]);
    if (!is_made || (cleaner_ = fork()) < 0) {
        const int code = errno;
        rmdir(path_.c_str());
        fail(JITKILN_ERROR_IO, "cannot make a folder for nvcc in {}: {}", base,
             system_message(code));
    }
    if (cleaner_ == 0) {
        clean_up_after(ends[0], std::max(ends[0], ends[1]), path_);
    }
    setpgid(cleaner_, cleaner_);
}

ScratchFolder::~ScratchFolder() {
    close(hold_.release());
    waitpid(cleaner_, nullptr, 0);
}

bool is_plain_word(std::string_view word) {
    return std::ranges::all_of(word, [](char letter) {
        return (letter >= '+' && letter <= '9') || (letter >= 'A' && letter <= 'Z') ||
               (letter >= 'a' && letter <= 'z') || letter == '=' || letter == '_';
    });
}

} // namespace kiln
