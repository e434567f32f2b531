#include "build/seen_files.hpp"

#include <fmt/core.h>

namespace kiln {

std::optional<std::string> SeenFiles::add(const std::vector<Reads>& steps) {
    std::unordered_map<std::string, File> more;
    std::optional<std::string> difference;
    const auto note = [&](const std::string& path, const File& now) {
        const auto before = files_.find(path);
        File& kept =
            more.emplace(path, before != files_.end() ? before->second : now).first->second;
        if (!difference && (kept.exists != now.exists ||
                            (kept.content && now.content && kept.content != now.content))) {
            difference = fmt::format("the header '{}' has {}", path,
                                     kept.exists == now.exists ? "changed"
                                     : now.exists              ? "appeared"
                                                               : "gone");
        }
        kept.content = kept.content ? kept.content : now.content;
    };
    for (const Reads& reads : steps) {
        for (const FileRead& file : reads.files) {
            note(file.path, {true, file.content});
        }
        for (const std::string& path : reads.present) {
            note(path, {true, std::nullopt});
        }
        for (const std::string& path : reads.absent) {
            note(path, {false, std::nullopt});
        }
    }
    if (!difference) {
        for (const auto& [path, file] : more) {
            files_[path] = file;
        }
    }
    return difference;
}

} // namespace kiln
