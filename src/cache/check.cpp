// Checks a manifest: first with one `stat` for each dependency, which is most of the time of a hit,
// and then by reading the files that this leaves in doubt.
#include "base/aliases.hpp"
#include "base/cancel.hpp"
#include "base/executor.hpp"
#include "base/file.hpp"
#include "base/limits.hpp"
#include "base/serial.hpp"
#include "base/thread.hpp"
#include "cache/manifest.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <set>

namespace kiln {
namespace {

using Kind = Dependency::Kind;

// Some neighbouring dependencies of one folder, and those of them that a `stat` did not confirm.
struct Batch {
    std::size_t folder;
    std::size_t begin;
    std::size_t end;
    std::vector<std::size_t> doubts{};
};

bool is_toolkits(const std::string& path, const std::vector<std::string>& toolkit_folders) {
    return std::any_of(toolkit_folders.begin(), toolkit_folders.end(),
                       [&](const std::string& folder) { return path.starts_with(folder + '/'); });
}

// A network file system answers `stat` from what it learnt up to a minute ago, whereas a compiler's
// `open` asks the server. So this asks the server too, for the files that people edit.
bool stat_confirms(const Dependency& dependency, int folder, const std::string& path,
                   bool may_be_edited) {
    const bool needs_stamp = dependency.kind == Kind::content || dependency.kind == Kind::library;
    if (dependency.name.empty() || (needs_stamp && dependency.stamp == Stamp{})) {
        return false;
    }
    const int flags = may_be_edited && dependency.kind == Kind::content ? AT_STATX_FORCE_SYNC : 0;
    struct statx status {};
    if (statx(folder, path.c_str(), flags, STATX_BASIC_STATS, &status) != 0) {
        return dependency.kind == Kind::absent && (errno == ENOENT || errno == ENOTDIR);
    }
    return needs_stamp ? dependency.stamp == Stamp::of(status)
                       : dependency.kind == Kind::present && S_ISREG(status.stx_mode);
}

void stat_batch(Batch& batch, const Folder& folder, const std::string& directory,
                const std::vector<std::string>& toolkit_folders) {
    std::string path = resolve(directory, folder.prefix);
    const bool may_be_edited = !is_toolkits(path, toolkit_folders);
    // Walking a long path costs more than the rest of a `stat`, but opening costs two calls.
    constexpr std::size_t worth_opening = 6;
    const Descriptor opened(batch.end - batch.begin >= worth_opening
                                ? open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)
                                : -1);
    const std::size_t prefix_size = opened ? 0 : path.size();
    for (std::size_t index = batch.begin; index < batch.end; ++index) {
        path.resize(prefix_size);
        path += folder.dependencies[index].name;
        if (!stat_confirms(folder.dependencies[index], opened ? opened.get() : AT_FDCWD, path,
                           may_be_edited)) {
            batch.doubts.push_back(index);
        }
    }
}

// On a local disk threads cost more than they save. They pay in sandboxes, whose system calls are
// slow, and on network file systems, where a call waits for a server and needs no core.
std::size_t threads_for(Clock::duration work) {
    using namespace std::chrono_literals;
    if (work < 1ms) {
        return 1;
    }
    return work > 10ms ? 8 : std::min(allowed_cores(), 5U);
}

std::vector<Batch> stat_all(const Manifest& manifest, const std::string& directory,
                            const std::vector<std::string>& toolkit_folders) {
    constexpr std::size_t batch_size = 64;
    std::vector<Batch> batches;
    std::size_t total = 0;
    for (std::size_t folder = 0; folder < manifest.folders.size(); ++folder) {
        const std::size_t size = manifest.folders[folder].dependencies.size();
        for (std::size_t begin = 0; begin < size; begin += batch_size) {
            batches.push_back({folder, begin, std::min(size, begin + batch_size)});
        }
        total += size;
    }
    const auto run = [&](Batch& batch) {
        stat_batch(batch, manifest.folders[batch.folder], directory, toolkit_folders);
    };
    // The first few tell how long the rest will take.
    constexpr std::size_t sample = 32;
    const Clock::time_point start = Clock::now();
    std::size_t next = 0;
    std::size_t done = 0;
    for (; next < batches.size() && done < sample; ++next) {
        run(batches[next]);
        done += batches[next].end - batches[next].begin;
    }
    if (done < total) {
        parallel_for(batches.size() - next,
                     threads_for((Clock::now() - start) / done * (total - done)),
                     [&](std::size_t index) { run(batches[next + index]); });
    }
    return batches;
}

struct Reading {
    Digest digest;
    Stamp stamp; // none if it could not vouch for the digest
};

std::optional<Reading> read_library(const std::string& path) {
    constexpr std::uint64_t page = 4096;
    const auto file = read_stamped(path, page, page);
    if (!file) {
        return std::nullopt;
    }
    return Reading{hash(encode(file->status.size, file->status.modified, file->bytes)),
                   file->stamp_unless_mapped};
}

std::optional<Reading> read_content(const std::string& path, const Stamp& before,
                                    const std::vector<std::string>& toolkit_folders) {
    // A header that has grown past the limit is not read only to find that it has changed.
    const auto file =
        read_stamped(path, std::max<std::uint64_t>(limits::source_bytes, before.size));
    if (!file) {
        return std::nullopt;
    }
    return Reading{hash(file->bytes),
                   is_toolkits(path, toolkit_folders) ? file->stamp_unless_mapped : file->stamp};
}

std::string objection_to_absence(const Dependency& dependency, const std::string& path) {
    for (const std::string_view tail : dependency.each_tail()) {
        const std::string sought = path + std::string(tail);
        struct stat status {};
        if (stat(sought.c_str(), &status) != 0) {
            if (const int code = errno; !means_no_file(code)) {
                return fmt::format("'{}' cannot be examined: {}", sought, system_message(code));
            }
        } else if (S_ISREG(status.st_mode)) {
            return fmt::format("'{}' has appeared", sought);
        }
    }
    return {};
}

// Gives the objection, if any. Otherwise `stamp` becomes the best that the file now offers.
std::string examine(const Dependency& dependency, const std::string& path,
                    const std::vector<std::string>& toolkit_folders, Stamp& stamp) {
    if (dependency.kind == Kind::absent) {
        return objection_to_absence(dependency, path);
    }
    std::optional<Reading> reading;
    if (dependency.kind == Kind::library) {
        reading = read_library(path);
    } else if (dependency.kind == Kind::content) {
        reading = read_content(path, dependency.stamp, toolkit_folders);
    }
    if (!reading) {
        return fmt::format("'{}' is gone, too large or cannot be read", path);
    }
    if (reading->digest != dependency.digest) {
        return fmt::format("'{}' has changed", path);
    }
    stamp = reading->stamp;
    return {};
}

// A stamp holds the inode, so only files that were in doubt can have joined or left their twins.
std::string objection_to_aliases(const Manifest& manifest, const std::set<Digest>& doubted,
                                 const std::string& directory) {
    std::map<Digest, std::vector<std::pair<const Folder*, const Dependency*>>> twins;
    for (const Folder& folder : manifest.folders) {
        for (const Dependency& dependency : folder.dependencies) {
            if (dependency.kind == Kind::content && doubted.contains(dependency.digest)) {
                twins[dependency.digest].emplace_back(&folder, &dependency);
            }
        }
    }
    std::erase_if(twins, [](const auto& group) { return group.second.size() == 1; });
    AliasCheck aliases;
    for (const auto& [digest, group] : twins) {
        for (const auto& [folder, dependency] : group) {
            const std::string path = resolve(directory, folder->path_of(*dependency));
            struct stat status {};
            if (stat(path.c_str(), &status) != 0 || !aliases.admits(dependency->alias, status)) {
                return fmt::format("'{}' has changed between a link to a header and a copy of it",
                                   path);
            }
        }
    }
    return {};
}

} // namespace

Verdict check_manifest(const Manifest& manifest, const std::string& directory,
                       const std::vector<std::string>& toolkit_folders) {
    Verdict verdict;
    std::set<Digest> doubted;
    for (const Batch& batch : stat_all(manifest, directory, toolkit_folders)) {
        const Folder& folder = manifest.folders[batch.folder];
        for (const std::size_t index : batch.doubts) {
            const Dependency& dependency = folder.dependencies[index];
            const std::string path = resolve(directory, folder.path_of(dependency));
            Stamp stamp;
            if (std::string objection = examine(dependency, path, toolkit_folders, stamp);
                !objection.empty()) {
                return {std::move(objection), std::nullopt};
            }
            if (dependency.kind == Kind::content) {
                doubted.insert(dependency.digest);
            }
            if (stamp != Stamp{}) {
                Manifest& restamped =
                    verdict.restamped ? *verdict.restamped : verdict.restamped.emplace(manifest);
                restamped.folders[batch.folder].dependencies[index].stamp = stamp;
            }
        }
    }
    if (std::string objection =
            doubted.empty() ? "" : objection_to_aliases(manifest, doubted, directory);
        !objection.empty()) {
        return {std::move(objection), std::nullopt};
    }
    return verdict;
}

std::optional<Digest> library_fingerprint(const std::string& path) {
    const std::optional<Reading> reading = read_library(path);
    return reading ? std::optional(reading->digest) : std::nullopt;
}

} // namespace kiln
