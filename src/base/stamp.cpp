#include "base/stamp.hpp"

#include "base/file.hpp"

#include <fcntl.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace kiln {
namespace {

using namespace std::chrono_literals;

// Which edits a file system is sure to show in the ctime.
enum class Shows { nothing, writes, writes_and_mapped_edits };

bool is_among(std::uint32_t type, std::initializer_list<std::uint32_t> types) {
    return std::find(types.begin(), types.end(), type) != types.end();
}

// A write through a shared mapping moves the times only if its page is clean, since only then does
// it fault. So this makes sure that no page of the file is dirty, where that can be done.
Shows prepare_to_show_edits(int fd, FileTime age) {
    struct statfs system {};
    if (fstatfs(fd, &system) != 0) {
        return Shows::nothing;
    }
    const auto type = static_cast<std::uint32_t>(system.f_type);
    // These keep no ctime apart from the mtime that users can set.
    if (is_among(type, {
                           0x4d44,     // FAT
                           0x2011bab0, // exFAT
                           0x65735546, // FUSE, where it is up to the server
                           0x786f4256, // VirtualBox shared folders
                           0x9fa0,     // /proc
                           0x62656572, // /sys
                       })) {
        return Shows::nothing;
    }
    // In tmpfs, ramfs and hugetlbfs no page is ever written back. An overlay hides the type of its
    // layers, but tells whether a file has blocks on a disk.
    fiemap blocks{};
    blocks.fm_length = 1;
    if (is_among(type, {0x01021994, 0x858458f6, 0x958458f6}) ||
        (type == 0x794c7630 && ioctl(fd, FS_IOC_FIEMAP, &blocks) != 0)) {
        return Shows::writes;
    }
    // Dirtying a page moves the ctime, and the kernel writes the page back within half a minute, or
    // ten minutes in laptop mode. A younger file needs a call that only some file systems are known
    // to honour (ext4, XFS, Btrfs and F2FS); an overlay ignores it. It does not wait for the disk.
    const bool is_clean =
        age > 15min ||
        (is_among(type, {0xef53, 0x58465342, 0x9123683e, 0xf2f52010}) &&
         sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE) == 0);
    return is_clean ? Shows::writes_and_mapped_edits : Shows::writes;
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

Stamp Stamp::of(const struct statx& status) {
    const auto count = [](const statx_timestamp& time) {
        return file_time({time.tv_sec, time.tv_nsec}).count();
    };
    return {status.stx_ino, status.stx_size, count(status.stx_mtime), count(status.stx_ctime)};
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
    StampedBytes result{{}, Stamp::of(status), {}, {}};
    const std::uint64_t size = std::min(result.status.size, most);
    if (size > limit) {
        return std::nullopt;
    }
    const Shows shows =
        result.status.is_settled(now)
            ? prepare_to_show_edits(file.get(), now - FileTime(result.status.changed))
            : Shows::nothing;
    if (!read_exactly(file.get(), size, result.bytes)) {
        return std::nullopt;
    }
    if (char more = 0; shows == Shows::nothing && size < most && read(file.get(), &more, 1) != 0) {
        return std::nullopt;
    }
    result.stamp = shows == Shows::writes_and_mapped_edits ? result.status : Stamp{};
    result.stamp_unless_mapped = shows != Shows::nothing ? result.status : Stamp{};
    return result;
}

bool means_no_file(int code) {
    return code == ENOENT || code == ENOTDIR || code == EACCES || code == ELOOP ||
           code == ENAMETOOLONG;
}

} // namespace kiln
