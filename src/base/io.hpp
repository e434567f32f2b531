#pragma once

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <string>

namespace kiln {

/// Reads the next `size` bytes, usually in one call. False if there are fewer.
inline bool read_exactly(int fd, std::size_t size, std::string& bytes) {
    bytes.reserve(size);
    // Faulting fresh memory in with one call costs half as much as doing it page by page.
    if (constexpr std::size_t page = 4096, worth_it = 16 * page; size >= worth_it) {
        constexpr int populate_write = 23; // since Linux 5.14, and refused harmlessly before
        const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(bytes.data()) % page;
        madvise(bytes.data() + skipped, (size - skipped) / page * page, populate_write);
    }
    bytes.resize(size);
    for (std::size_t done = 0; done < size;) {
        const ssize_t got = read(fd, bytes.data() + done, size - done);
        if (got > 0) {
            done += got;
        } else if (got == 0 || errno != EINTR) {
            return false;
        }
    }
    return true;
}

/// Whether a file may grow to `size`. Going past RLIMIT_FSIZE would kill the host with SIGXFSZ.
inline bool file_size_is_allowed(std::uint64_t size) {
    rlimit limit{};
    return getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur;
}

} // namespace kiln
