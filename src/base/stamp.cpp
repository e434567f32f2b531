#include "base/stamp.hpp"

#include "base/file.hpp"
#include "base/io.hpp"

#include <fcntl.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>

namespace kiln {
namespace {

using namespace std::chrono_literals;

// Whether the file system keeps a ctime apart from the mtime that users can set.
bool keeps_change_times(int fd) {
    constexpr std::array<std::uint32_t, 6> without = {
        0x4d44,     // FAT
        0x2011bab0, // exFAT
        0x65735546, // FUSE, where it is up to the server; sshfs reports the mtime
        0x786f4256, // VirtualBox shared folders
        0x9fa0,     // /proc
        0x62656572, // /sys
    };
    struct statfs system {};
    return fstatfs(fd, &system) == 0 &&
           std::find(without.begin(), without.end(), static_cast<std::uint32_t>(system.f_type)) ==
               without.end();
}

} // namespace

FileTime file_time(const timespec& time) {
    // Users can set times that do not fit in 64 bits of nanoseconds.
    constexpr std::int64_t farthest = 9'000'000'000;
    return std::chrono::seconds(std::clamp<std::int64_t>(time.tv_sec, -farthest, farthest)) +
           FileTime(time.tv_nsec);
}

FileTime file_time_now() {
    return std::chrono::system_clock::now().time_since_epoch();
}

Stamp Stamp::of(const struct stat& status) {
    return {status.st_ino, static_cast<std::uint64_t>(status.st_size),
            file_time(status.st_mtim).count(), file_time(status.st_ctim).count()};
}

bool Stamp::is_settled(FileTime now) const {
    const FileTime time(changed);
    // Reproducible images give every file one early date, so two of them can agree on a stamp.
    constexpr std::chrono::seconds year_2010{1'262'304'000};
    // A second edit in the same tick of the file system's clock keeps the time. The tick is at
    // most 10 ms, or 2 s where times have no fraction.
    const FileTime margin = time % 1s == 0s ? FileTime(3s) : FileTime(100ms);
    return time > year_2010 && time < now - margin;
}

std::optional<StampedBytes> read_stamped(const std::string& path, std::uint64_t limit,
                                         std::uint64_t most) {
    // The time comes first and the bytes last, so that an edit at any point changes the stamp.
    const FileTime now = file_time_now();
    const Descriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
    struct stat status {};
    if (!file || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) {
        return std::nullopt;
    }
    StampedBytes result{{}, Stamp::of(status), {}};
    const std::uint64_t size = std::min(result.status.size, most);
    if (size > limit || !read_exactly(file.get(), size, result.bytes)) {
        return std::nullopt;
    }
    if (result.status.is_settled(now) && keeps_change_times(file.get())) {
        result.stamp = result.status;
    } else if (char more = 0; size < most && read(file.get(), &more, 1) != 0) {
        return std::nullopt;
    }
    return result;
}

bool means_no_file(int code) {
    return code == ENOENT || code == ENOTDIR || code == EACCES || code == ELOOP ||
           code == ENAMETOOLONG;
}

} // namespace kiln
