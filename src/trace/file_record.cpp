#include "trace/file_record.hpp"

#include "base/aliases.hpp"
#include "base/file.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

namespace kiln {

Descriptor file_in_memory(std::string_view bytes) {
    Descriptor file(memfd_create("jitkiln-input", MFD_CLOEXEC));
    const bool is_ready = file && file_size_is_allowed(bytes.size()) &&
                          write_all(file.get(), bytes) && lseek(file.get(), 0, SEEK_SET) == 0;
    return is_ready ? std::move(file) : Descriptor();
}

const std::pair<const std::string, Blob>* FileRecord::find_planted(const std::string& path) const {
    auto found = planted_.find(path);
    if (found == planted_.end() && (contains(path, "./") || contains(path, "//"))) {
        found = planted_.find(std::filesystem::path(path).lexically_normal());
    }
    return found == planted_.end() ? nullptr : &*found;
}

const Blob* FileRecord::planted_bytes(const std::string& path) const {
    const auto* const planted = find_planted(path);
    return planted != nullptr ? &planted->second : nullptr;
}

int FileRecord::peek(const std::string& path, struct stat& status) const {
    if (const auto* planted = find_planted(path)) {
        status = {};
        status.st_mode = S_IFREG;
        status.st_ino = hash(planted->first).low;
        status.st_size = static_cast<off_t>(planted->second.size());
        return 0;
    }
    if (path.starts_with(planted_folder) || (!has_directory_ && !path.starts_with('/'))) {
        errno = ENOENT;
        return -1;
    }
    const int result = stat(path.c_str(), &status);
    if (const int code = errno; result != 0 && !means_no_file(code)) {
        fail(JITKILN_ERROR_IO, "cannot look for '{}': {}", path, system_message(code));
    }
    return result;
}

int FileRecord::look_up(const std::string& path, struct stat& status) {
    if (path.starts_with(planted_folder) || find_planted(path) != nullptr) {
        return peek(path, status);
    }
    Entry& entry = entries_[path];
    if (entry.file && !entry.is_written) {
        status = *entry.file;
        return 0;
    }
    const int result = peek(path, status);
    const int code = errno;
    if (result == 0 && S_ISREG(status.st_mode)) {
        entry.file = status;
    } else {
        entry.was_absent = true;
    }
    errno = code;
    return result;
}

const Blob& FileRecord::read(const std::string& path, std::size_t limit) {
    if (const auto* planted = find_planted(path)) {
        return planted->second;
    }
    Entry& entry = entries_[path];
    if (entry.bytes) {
        return *entry.bytes;
    }
    entry.stamp = {};
    if (std::optional<StampedBytes> file = read_stamped(path, limit)) {
        entry.bytes = Blob(std::move(file->bytes));
        entry.stamp = file->stamp;
    } else {
        entry.bytes = Blob(read_file(path, limit));
    }
    const Digest digest = hash(entry.bytes->view());
    if (entry.digest.value_or(digest) != digest) {
        forbid_caching(fmt::format("'{}' changed while it was in use", path));
    }
    entry.digest = digest;
    return *entry.bytes;
}

bool FileRecord::is_written(const std::string& path) const {
    const auto entry = entries_.find(path);
    return entry != entries_.end() && entry->second.is_written;
}

void FileRecord::plant(const std::string& path, Blob bytes) {
    planted_[path] = std::move(bytes);
}

bool FileRecord::is_file(const std::string& path) {
    struct stat status {};
    return look_up(path, status) == 0 && S_ISREG(status.st_mode);
}

bool FileRecord::confirm(const FileRead& file) {
    if (!is_file(file.path)) {
        return false;
    }
    Entry& entry = entries_[file.path];
    if (!entry.digest && file.stamp.matches(*entry.file)) {
        entry.digest = file.content;
        entry.stamp = file.stamp;
    } else if (!entry.digest) {
        read(file.path, limits::source_bytes);
    }
    return entry.digest == file.content;
}

bool FileRecord::adopt(const Reads& reads) {
    FileRecord trial = *this;
    const auto exists = [&](const std::string& path) { return trial.is_file(path); };
    AliasCheck aliases;
    const auto is_unchanged = [&](const FileRead& file) {
        return trial.confirm(file) && aliases.admits(file.alias, *trial.entries_[file.path].file);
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
    std::map<Identity, const Entry*> contents;
    for (const auto& [path, entry] : entries_) {
        if (entry.file && entry.digest) {
            contents.emplace(Identity(entry.file->st_dev, entry.file->st_ino), &entry);
        }
    }
    Reads reads;
    reads.uncacheable = uncacheable_;
    reads.tools.assign(tools_.begin(), tools_.end());
    const auto forbid = [&](std::string reason) {
        reads.uncacheable = reads.uncacheable.empty() ? std::move(reason) : reads.uncacheable;
    };
    std::map<const Entry*, std::size_t> firsts; // where each file first stands in reads.files
    for (const auto& [path, entry] : entries_) {
        const auto content =
            entry.file ? contents.find({entry.file->st_dev, entry.file->st_ino}) : contents.end();
        const Entry* const read = content != contents.end() ? content->second : nullptr;
        if (entry.is_written) {
            if (kiln::is_file(path)) {
                forbid(fmt::format("it writes '{}'", path));
            }
        } else if ((entry.file && entry.was_absent) ||
                   (read != nullptr && entry.digest && entry.digest != read->digest)) {
            forbid(fmt::format("'{}' changed while it was in use", path));
        } else if (read != nullptr) {
            const auto [first, is_new] = firsts.emplace(read, reads.files.size());
            reads.files.push_back({path, *read->digest, read->stamp});
            if (!is_new) {
                reads.files.back().alias = reads.files[first->second].alias =
                    static_cast<std::uint32_t>(first->second + 1);
            }
        } else {
            (entry.file ? reads.present : reads.absent).push_back(path);
        }
    }
    return reads;
}

} // namespace kiln
