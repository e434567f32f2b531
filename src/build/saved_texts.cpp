#include "build/saved_texts.hpp"

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/hash.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

namespace kiln {
namespace {

std::string make_private_folder(std::string path) {
    struct stat status {};
    if ((mkdir(path.c_str(), S_IRWXU) != 0 && errno != EEXIST) ||
        lstat(path.c_str(), &status) != 0) {
        fail(JITKILN_ERROR_IO, "cannot create '{}': {}", path, system_message(errno));
    }
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
        (status.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
        fail(JITKILN_ERROR_IO, "'{}' is not a folder of this user alone", path);
    }
    return path;
}

// These stand in a #line directive, and in debug information, with no escape.
bool is_portable(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           std::string_view("/._-+").find(c) != std::string_view::npos;
}

std::string temporary_folder() {
    const std::string path = environment("TMPDIR").value_or("");
    return path.starts_with('/') && std::all_of(path.begin(), path.end(), is_portable) ? path
                                                                                       : "/tmp";
}

std::string leaf_of(std::string_view name) {
    std::string leaf(file_name(name).substr(0, 100));
    std::replace_if(
        leaf.begin(), leaf.end(), [](char c) { return !is_portable(c); }, '_');
    return leaf.find_first_not_of('.') == std::string::npos ? "source.cu" : leaf;
}

} // namespace

std::map<std::string, std::string> save_texts(const std::map<std::string, Blob>& texts) {
    const std::string root = make_private_folder(
        join_path(temporary_folder(), fmt::format("jitkiln-sources-{}", geteuid())));
    std::map<std::string, std::string> paths;
    for (const auto& [name, text] : texts) {
        const std::string key = hash(name + '\0' + hash(text.view()).hex()).hex();
        const std::string path =
            join_path(make_private_folder(join_path(root, key)), leaf_of(name));
        if (!is_file(path)) {
            replace_file(path, text.view());
        }
        paths.emplace(name, path);
    }
    return paths;
}

} // namespace kiln
