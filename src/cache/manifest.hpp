// What a result depends on in the file system, in a form that is quick to check.
#pragma once

#include "base/reads.hpp"
#include "base/stamp.hpp"

#include <memory>
#include <optional>

namespace kiln {

struct Dependency {
    enum class Kind : std::uint8_t {
        content, // a file with these bytes
        library, // a file with this fingerprint
        present, // any file
        absent,  // no file
    };

    std::string_view name;
    Kind kind = Kind::content;
    Digest digest;
    Stamp stamp; // while the file has this stamp, it has `digest`
    /// Of an absent name: the paths that were looked for, each as what follows the name and a NUL.
    /// CUB's 660 failed look-ups lie under a handful of missing folders, each checked by one call.
    std::string_view tails;
    std::uint32_t alias = 0; // as in FileRead
    KILN_FIELDS(name, kind, digest, stamp, tails, alias)

    std::vector<std::string_view> each_tail() const;
};

struct Folder {
    /// "" or ends in '/'. A relative one starts from the request's directory.
    std::string_view prefix;
    std::vector<Dependency> dependencies;
    KILN_FIELDS(prefix, dependencies)

    std::string path_of(const Dependency& dependency) const {
        return std::string(prefix).append(dependency.name);
    }
};

struct Manifest {
    std::vector<Folder> folders;
    Digest identity; // equal for manifests that differ only in their stamps and grouping
    KILN_FIELDS(folders, identity)

    /// Owns the text that the views point to. Copying it would take a third of the time of a hit.
    std::shared_ptr<const void> storage;
};

/// Arranges what a step read, and the `libraries` that ran it.
Manifest make_manifest(const Reads& reads, const std::vector<FileRead>& libraries,
                       const std::string& directory);

/// The reads that the manifest was made from, in another order.
Reads reads_of(const Manifest& manifest);

/// Where a path of a request made in `directory` lies.
std::string resolve(const std::string& directory, std::string_view path);

struct Verdict {
    std::string objection;             // such as "'a.h' has changed"; "" if the manifest holds
    std::optional<Manifest> restamped; // if it holds, and new stamps would spare reading files
};

/// Compares the manifest with the files as they are now. Nobody edits a toolkit through a mapping,
/// so the headers in `toolkit_folders` get stamps even where such an edit would not show.
Verdict check_manifest(const Manifest& manifest, const std::string& directory,
                       const std::vector<std::string>& toolkit_folders);

/// A hash of the size, the mtime and the first page, which holds the build ID of a shared library.
/// Hashing all of NVRTC would take as long as a small compile. Nothing if it cannot be read.
std::optional<Digest> library_fingerprint(const std::string& path);

} // namespace kiln
