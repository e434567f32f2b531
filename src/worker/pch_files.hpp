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

    /// NVRTC's heap for them, which bounds their size. Only the part in use takes memory.
    static constexpr std::size_t heap_bytes = std::size_t{1} << 30U;

    static bool owns(std::string_view name);
    static Descriptor create_scratch();

    /// Does the work of one of NVRTC's calls of mmap() on that heap by cheaper means, if it can.
    /// NVRTC maps its files there in 3,000 pieces, and then faults on half of the pages. Copying
    /// into memory that stays resident takes a third of that time.
    static bool imitate_mapping(void* address, std::size_t size, int flags, int file, off_t offset);

    // These return and set errno as the C library does.
    std::FILE* open_stream(std::string_view name, const char* mode);
    int get_status(std::string_view name, struct stat& status) const;

    bool is_written() const;

private:
    Descriptor header_;
};

} // namespace kiln
