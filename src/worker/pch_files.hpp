#pragma once

#include "base/file.hpp"

#include <sys/stat.h>

#include <cstdio>

namespace kiln {

/// The files that NVRTC needs for a precompiled header: the header itself, and a scratch file that
/// it would make in /tmp. Both are kept in memory, so nothing is left behind however we end.
class PchFiles {
public:
    /// What NVRTC is told. No such file can exist.
    static constexpr std::string_view path = "/proc/jitkiln/prefix.pch";

    static bool owns(std::string_view name);

    // These return and set errno as the C library does.
    std::FILE* open_stream(std::string_view name, const char* mode);
    int get_status(std::string_view name, struct stat& status) const;

    bool is_written() const;

private:
    Descriptor header_;
};

} // namespace kiln
