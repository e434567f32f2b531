// Takes a close look at the dependencies that a survey leaves in doubt.
#include "base/aliases.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "base/limits.hpp"
#include "base/serial.hpp"
#include "cache/survey.hpp"

#include <cerrno>
#include <map>
#include <set>

namespace kiln {
namespace {

using Kind = Dependency::Kind;

struct Reading {
    Digest digest;
    Stamp stamp; // none if it could not vouch for the digest
};

std::optional<Reading> read_dependency(const std::string& path, Kind kind) {
    constexpr std::uint64_t page = 4096;
    const bool is_library = kind == Kind::library;
    const auto file = read_stamped(path, limits::input_bytes, is_library ? page : UINT64_MAX);
    if (!file) {
        return std::nullopt;
    }
    return Reading{is_library ? hash(encode(file->status.size, file->status.modified, file->bytes))
                              : hash(file->bytes),
                   file->stamp};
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
std::string examine(const Dependency& dependency, const std::string& path, Stamp& stamp) {
    if (dependency.kind == Kind::absent) {
        return objection_to_absence(dependency, path);
    }
    const std::optional<Reading> reading =
        dependency.kind == Kind::present ? std::nullopt : read_dependency(path, dependency.kind);
    if (!reading) {
        return fmt::format("'{}' is gone or cannot be read", path);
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

Verdict check_manifest(const ManifestPtr& manifest, const std::string& directory) {
    Verdict verdict;
    std::set<Digest> doubted;
    for (const auto [at, index] : survey(manifest, directory)) {
        const Folder& folder = manifest->folders[at];
        const Dependency& dependency = folder.dependencies[index];
        Stamp stamp;
        if (std::string objection =
                examine(dependency, resolve(directory, folder.path_of(dependency)), stamp);
            !objection.empty()) {
            return {std::move(objection), std::nullopt};
        }
        if (dependency.kind == Kind::content) {
            doubted.insert(dependency.digest);
        }
        if (stamp != Stamp{}) {
            if (!verdict.restamped) {
                verdict.restamped = *manifest;
            }
            verdict.restamped->folders[at].dependencies[index].stamp = stamp;
        }
    }
    if (std::string objection =
            doubted.empty() ? "" : objection_to_aliases(*manifest, doubted, directory);
        !objection.empty()) {
        return {std::move(objection), std::nullopt};
    }
    return verdict;
}

std::optional<Digest> library_fingerprint(const std::string& path) {
    const std::optional<Reading> reading = read_dependency(path, Kind::library);
    return reading ? std::optional(reading->digest) : std::nullopt;
}

} // namespace kiln
