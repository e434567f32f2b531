#pragma once

#include "base/blob.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "base/reads.hpp"

#include <sys/stat.h>

#include <map>
#include <optional>
#include <set>

namespace kiln {

/// No real file can lie under this path, so a step can put files of its own there.
inline constexpr std::string_view planted_folder = "/proc/jitkiln/";

/// An unnamed file that holds the bytes, open at its start. None if it cannot be made.
Descriptor file_in_memory(std::string_view bytes);

/// One step's view of the file system, and the account of it. A file is read once, so the step
/// sees one content of it however often it is opened or edited.
class FileRecord {
public:
    using Identity = std::pair<dev_t, ino_t>;

    /// Without a directory, every relative path is absent.
    explicit FileRecord(bool has_directory) : has_directory_(has_directory) {}

    /// As stat(), but it records nothing. An error such as EIO is thrown, since the compiler would
    /// take it for absence and go on to another file of that name.
    int peek(const std::string& path, struct stat& status) const;
    /// As stat(), and it records whether the path is a file. A file is asked about only once.
    int look_up(const std::string& path, struct stat& status);
    /// The bytes of a file, recorded with their hash. Throws as read_file does.
    const Blob& read(const std::string& path, std::size_t limit);

    /// For a path that another process has looked for in vain.
    void note_absent(const std::string& path) { entries_[path].was_absent = true; }

    /// The path is the step's own output, so what it holds says nothing about the inputs.
    void note_written(const std::string& path) { entries_[path].is_written = true; }
    bool is_written(const std::string& path) const;

    void note_tool(const std::string& path) { tools_.insert(path); }

    /// Makes up a file, which hides any on disk. It is part of the request, so it is not recorded.
    void plant(const std::string& path, Blob bytes);
    const std::map<std::string, Blob>& planted() const { return planted_; }
    /// Null if the path leads to no such file.
    const Blob* planted_bytes(const std::string& path) const;

    /// Whether the files still are as `reads` found them. If so they join this record.
    bool adopt(const Reads& reads);

    /// The first reason stands.
    void forbid_caching(std::string reason);
    Reads reads() const;

private:
    struct Entry {
        std::optional<struct stat> file;
        bool was_absent = false;
        bool is_written = false;
        std::optional<Blob> bytes;
        std::optional<Digest> digest; // known without the bytes if it was adopted
        Stamp stamp;
    };

    bool is_file(const std::string& path);
    bool confirm(const FileRead& file);
    const std::pair<const std::string, Blob>* find_planted(const std::string& path) const;

    bool has_directory_;
    std::map<std::string, Entry> entries_;
    std::map<std::string, Blob> planted_;
    std::set<std::string> tools_;
    std::string uncacheable_;
};

} // namespace kiln
