// What `stat` can tell about whether a file has changed.
#pragma once

#include "base/fields.hpp"

#include <sys/stat.h>

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

namespace kiln {

/// Time since the epoch.
using FileTime = std::chrono::nanoseconds;

FileTime file_time(const timespec& time);
FileTime file_time_now();

/// The device number is left out, since it differs between boots and between clients of NFS.
struct Stamp {
    std::uint64_t inode = 0;
    std::uint64_t size = 0;
    std::int64_t modified = 0;
    std::int64_t changed = 0; // ctime, which no edit can put back; 0 if there is no stamp
    KILN_FIELDS(inode, size, modified, changed)

    static Stamp of(const struct stat& status);
    static Stamp of(const struct statx& status);

    bool operator==(const Stamp&) const = default;
    bool matches(const struct stat& status) const { return changed != 0 && *this == of(status); }

    /// Whether any edit after `now` is sure to give another stamp.
    bool is_settled(FileTime now) const;
};

struct StampedBytes {
    std::string bytes;
    Stamp status; // as the file had it when it was opened
    Stamp stamp;  // the same if any later edit is sure to change it, else none
    /// As `stamp`, but for edits through a mapping. It serves for what an installer wrote.
    Stamp stamp_unless_mapped;
};

/// The first `most` bytes of a regular file. Nothing if it is none, cannot be read, is larger than
/// `limit`, or does not have the size that it claims. One that is too large is not read.
std::optional<StampedBytes> read_stamped(const std::string& path, std::uint64_t limit,
                                         std::uint64_t most = UINT64_MAX);

/// Whether a look-up that failed so shows that there is no file. EIO or ESTALE do not.
bool means_no_file(int code);

} // namespace kiln
