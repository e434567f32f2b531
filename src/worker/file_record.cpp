#include "worker/file_record.hpp"

#include "base/file.hpp"
#include "base/limits.hpp"

#include <algorithm>

namespace kiln {
namespace {

// Other errors, such as EIO or ESTALE, say nothing about the path.
bool means_absent(int code) {
    return code == ENOENT || code == ENOTDIR || code == EACCES || code == ELOOP ||
           code == ENAMETOOLONG;
}

} // namespace

int FileRecord::peek(const std::string& path, struct stat& status) const {
    if (const auto planted = planted_.find(path); planted != planted_.end()) {
        status = {};
        status.st_mode = S_IFREG;
        status.st_ino = 1 + std::distance(planted_.begin(), planted);
        return 0;
    }
    if (!has_directory_ && !path.starts_with('/')) {
        errno = ENOENT;
        return -1;
    }
    return stat(path.c_str(), &status);
}

int FileRecord::look_up(const std::string& path, struct stat& status) {
    const int result = peek(path, status);
    const int code = errno;
    Entry& entry = entries_[path];
    if (result == 0 && S_ISREG(status.st_mode)) {
        entry.file = {status.st_dev, status.st_ino};
    } else if (result == 0 || means_absent(code)) {
        entry.was_absent = true;
    } else {
        forbid_caching(fmt::format("looking for '{}' failed: {}", path, system_message(code)));
    }
    errno = code;
    return result;
}

const Blob& FileRecord::read(const std::string& path, std::size_t limit) {
    Entry& entry = entries_[path];
    if (!entry.bytes) {
        const auto planted = planted_.find(path);
        entry.bytes = planted != planted_.end() ? planted->second : Blob(read_file(path, limit));
        entry.digest = hash(entry.bytes->view());
    }
    return *entry.bytes;
}

bool FileRecord::is_written(const std::string& path) const {
    const auto entry = entries_.find(path);
    return entry != entries_.end() && entry->second.is_written;
}

void FileRecord::plant(const std::string& path, std::string bytes) {
    planted_[path] = Blob(std::move(bytes));
}

bool FileRecord::is_file(const std::string& path) {
    struct stat status {};
    return look_up(path, status) == 0 && S_ISREG(status.st_mode);
}

bool FileRecord::adopt(const Reads& reads) {
    FileRecord trial = *this;
    const auto exists = [&](const std::string& path) { return trial.is_file(path); };
    const auto is_unchanged = [&](const FileRead& file) {
        if (!trial.is_file(file.path)) {
            return false;
        }
        trial.read(file.path, limits::source_bytes);
        return trial.entries_[file.path].digest == file.content;
    };
    try {
        if (std::any_of(reads.absent.begin(), reads.absent.end(), exists) ||
            !std::all_of(reads.present.begin(), reads.present.end(), exists) ||
            !std::all_of(reads.files.begin(), reads.files.end(), is_unchanged)) {
            return false;
        }
    } catch (const Error&) {
        return false;
    }
    *this = std::move(trial);
    forbid_caching(reads.uncacheable);
    return true;
}

void FileRecord::forbid_caching(std::string reason) {
    if (uncacheable_.empty()) {
        uncacheable_ = std::move(reason);
    }
}

Reads FileRecord::reads() const {
    // NVRTC skips a `#pragma once` header that it meets under a second name, without opening it.
    // The result then depends on the content behind that name too.
    std::map<Identity, Digest> contents;
    for (const auto& [path, entry] : entries_) {
        if (entry.file && entry.bytes) {
            contents.emplace(*entry.file, entry.digest);
        }
    }
    Reads reads;
    reads.uncacheable = uncacheable_;
    const auto forbid = [&](std::string reason) {
        reads.uncacheable = reads.uncacheable.empty() ? std::move(reason) : reads.uncacheable;
    };
    for (const auto& [path, entry] : entries_) {
        const auto content = entry.file ? contents.find(*entry.file) : contents.end();
        const bool is_read = content != contents.end();
        if (entry.is_written) {
            if (kiln::is_file(path)) {
                forbid(fmt::format("it writes '{}'", path));
            }
        } else if ((entry.file && entry.was_absent) ||
                   (is_read && entry.bytes && entry.digest != content->second)) {
            forbid(fmt::format("'{}' changed while it was in use", path));
        } else if (is_read) {
            reads.files.push_back({path, content->second});
        } else {
            (entry.file ? reads.present : reads.absent).push_back(path);
        }
    }
    return reads;
}

} // namespace kiln
