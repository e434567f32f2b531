#pragma once

#include "base/file.hpp"

#include <sys/types.h>

namespace kiln {

/// A temporary folder for nvcc's tools. A process of its own removes it, so it goes even if the
/// worker is killed.
class ScratchFolder {
public:
    /// Throws JITKILN_ERROR_IO.
    ScratchFolder();
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;
    ~ScratchFolder();

    /// A shell would leave it alone.
    const std::string& path() const { return path_; }
    std::string path(std::string_view name) const { return join_path(path_, name); }
    /// The folder stays until every copy of this is closed, so a child that writes there holds one.
    int hold() const { return hold_.get(); }

private:
    std::string path_;
    Descriptor hold_;
    pid_t cleaner_ = -1;
};

/// Whether a shell does nothing with any of its letters.
bool is_plain_word(std::string_view word);

} // namespace kiln
