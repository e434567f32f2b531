#include "cache/manifest.hpp"

#include "base/file.hpp"
#include "base/serial.hpp"
#include "base/text.hpp"

#include <deque>
#include <map>

namespace kiln {
namespace {

using Kind = Dependency::Kind;

// Finds the shortest leading part of a path that does not exist, asking once about each folder.
class MissingParts {
public:
    explicit MissingParts(const std::string& directory) : directory_(directory) {}

    std::string_view of(std::string_view path) {
        for (std::size_t slash = path.find('/', 1); slash != std::string_view::npos;
             slash = path.find('/', slash + 1)) {
            const std::string_view part = path.substr(0, slash);
            const auto [known, is_new] = exists_.try_emplace(part);
            if (is_new) {
                known->second = is_directory(resolve(directory_, part));
            }
            if (!known->second) {
                return part;
            }
        }
        return path;
    }

private:
    const std::string& directory_;
    std::map<std::string_view, bool> exists_;
};

} // namespace

std::string resolve(const std::string& directory, std::string_view path) {
    // A working directory that has been removed holds nothing, as nothing lies under /dev/null.
    return join_path(directory.empty() ? std::string_view("/dev/null") : directory, path);
}

Manifest make_manifest(const Reads& reads, const std::vector<FileRead>& libraries,
                       const std::string& directory) {
    std::map<std::tuple<std::string_view, Kind, Digest, std::uint32_t>, Stamp> facts;
    for (const FileRead& file : reads.files) {
        facts[{file.path, Kind::content, file.content, file.alias}] = file.stamp;
    }
    for (const FileRead& file : libraries) {
        facts[{file.path, Kind::library, file.content, 0}] = file.stamp;
    }
    for (const std::string& path : reads.present) {
        facts[{path, Kind::present, {}, 0}] = {};
    }
    for (const std::string& path : reads.absent) {
        facts[{path, Kind::absent, {}, 0}] = {};
    }

    const auto texts = std::make_shared<std::deque<std::string>>();
    std::map<std::string_view, std::vector<Dependency>> folders;
    const auto add = [&](std::string_view spelt, Dependency dependency) {
        const std::string_view path = texts->emplace_back(spelt);
        dependency.name = file_name(path);
        folders[path.substr(0, path.size() - dependency.name.size())].push_back(dependency);
    };
    Writer identity;
    MissingParts missing_parts(directory);
    std::map<std::string_view, std::string> tails;
    for (const auto& [fact, stamp] : facts) {
        const auto& [path, kind, digest, alias] = fact;
        identity.put(path);
        identity.put(kind);
        identity.put(digest);
        identity.put(alias);
        if (kind == Kind::absent) {
            const std::string_view missing = missing_parts.of(path);
            tails[missing].append(path.substr(missing.size())).push_back('\0');
        } else {
            add(path, {{}, kind, digest, stamp, {}, alias});
        }
    }
    for (auto& [missing, list] : tails) {
        add(missing, {{}, Kind::absent, {}, {}, texts->emplace_back(std::move(list))});
    }

    Manifest manifest{{}, hash(identity.take()), texts};
    for (auto& [prefix, dependencies] : folders) {
        manifest.folders.push_back({prefix, std::move(dependencies)});
    }
    return manifest;
}

Reads reads_of(const Manifest& manifest) {
    Reads reads;
    for (const Folder& folder : manifest.folders) {
        for (const Dependency& dependency : folder.dependencies) {
            std::string path = folder.path_of(dependency);
            if (dependency.kind == Kind::content) {
                reads.files.push_back(
                    {std::move(path), dependency.digest, dependency.stamp, dependency.alias});
            } else if (dependency.kind == Kind::present) {
                reads.present.push_back(std::move(path));
            } else {
                for (const std::string_view tail : dependency.each_tail()) {
                    reads.absent.push_back(path + std::string(tail));
                }
            }
        }
    }
    return reads;
}

std::vector<std::string_view> Dependency::each_tail() const {
    std::vector<std::string_view> all = split(tails, '\0');
    all.pop_back();
    return all;
}

} // namespace kiln
