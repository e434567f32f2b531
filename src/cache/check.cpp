// Takes a close look at the dependencies that a survey leaves in doubt.
#include "base/error.hpp"
#include "base/file.hpp"
#include "base/limits.hpp"
#include "base/serial.hpp"
#include "cache/survey.hpp"

#include <cerrno>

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

} // namespace

Verdict check_manifest(const ManifestPtr& manifest, const std::string& directory) {
    Verdict verdict;
    for (const auto [at, index] : survey(manifest, directory)) {
        const Folder& folder = manifest->folders[at];
        const Dependency& dependency = folder.dependencies[index];
        Stamp stamp;
        if (std::string objection =
                examine(dependency, resolve(directory, folder.path_of(dependency)), stamp);
            !objection.empty()) {
            return {std::move(objection), std::nullopt};
        }
        if (stamp != Stamp{}) {
            if (!verdict.restamped) {
                verdict.restamped = *manifest;
            }
            verdict.restamped->folders[at].dependencies[index].stamp = stamp;
        }
    }
    return verdict;
}

std::optional<Digest> library_fingerprint(const std::string& path) {
    const std::optional<Reading> reading = read_dependency(path, Kind::library);
    return reading ? std::optional(reading->digest) : std::nullopt;
}

} // namespace kiln
