#include "build/saved_texts.hpp"

#include "base/file.hpp"
#include "base/serial.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

namespace kiln {
namespace {

// A path stands in a #line directive and in PTX, which knows no escapes. '?' could begin a
// trigraph.
bool needs_no_escape(std::string_view path) {
    return std::all_of(path.begin(), path.end(), [](char c) {
        return c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '?';
    });
}

std::string spare_folder() {
    const std::string folder = environment("TMPDIR").value_or("");
    return join_path(folder.starts_with('/') && needs_no_escape(folder) ? folder : "/tmp",
                     fmt::format("jitkiln-sources-{}", geteuid()));
}

// Nothing if there is no whole copy, and none may be made.
std::optional<std::string> keep_text(const DiskStore& store, const std::string& name,
                                     const Blob& text, bool may_write) {
    const Digest digest = hash(encode(name, text.digest()));
    const std::string plain = plain_file_name(name);
    store.check_is_private();
    if (auto kept = store.find_file(digest, plain, may_write); kept && kept->size == text.size()) {
        return std::move(kept->path);
    }
    if (!may_write) {
        return std::nullopt;
    }
    return store.keep_file(digest, plain,
                           [&](const std::string& draft) { write_new_file(draft, text.view()); });
}

std::optional<std::string> keep_in_cache(const std::string& name, const Blob& text,
                                         const EffectiveSettings& settings) {
    const CacheSettings& cache = settings.cache;
    if (settings.cache_mode == JITKILN_CACHE_OFF || cache.directory.empty() ||
        !needs_no_escape(cache.directory)) {
        return std::nullopt;
    }
    try {
        return keep_text({cache.directory, cache.disk_limit}, name, text, !cache.read_only);
    } catch (const Error&) {
        return std::nullopt; // storing the build's result will fail too, and say why
    }
}

std::optional<std::string> keep_in_spare_store(const std::string& name, const Blob& text,
                                               const CacheSettings& cache) {
    mkdir(spare_folder().c_str(), S_IRWXU);
    const std::optional<DiskStore> store = existing_spare_store(cache);
    return store ? keep_text(*store, name, text, true) : std::nullopt;
}

} // namespace

std::string plain_file_name(std::string_view name) {
    const auto is_odd = [](char c) {
        return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') &&
               std::string_view("._-+").find(c) == std::string_view::npos;
    };
    std::string plain(file_name(name).substr(0, 100));
    std::replace_if(plain.begin(), plain.end(), is_odd, '_');
    return plain.find_first_not_of('.') == std::string::npos ? "source.cu" : plain;
}

std::optional<DiskStore> existing_spare_store(const CacheSettings& cache) {
    constexpr std::uint64_t most_bytes = std::uint64_t{64} << 20U;
    std::string folder = spare_folder();
    struct stat status {};
    if (lstat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) ||
        status.st_uid != geteuid() || (status.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
        return std::nullopt;
    }
    return DiskStore(std::move(folder), std::min(cache.disk_limit, most_bytes));
}

std::map<std::string, std::string> save_texts(const std::map<std::string, Blob>& texts,
                                              const EffectiveSettings& settings) {
    std::map<std::string, std::string> paths;
    for (const auto& [name, text] : texts) {
        std::optional<std::string> path = keep_in_cache(name, text, settings);
        path = path ? path : keep_in_spare_store(name, text, settings.cache);
        if (!path) {
            fail(JITKILN_ERROR_IO,
                 "the cache cannot keep it, and '{}' is not a folder of this user alone",
                 spare_folder());
        }
        paths.emplace(name, std::move(*path));
    }
    return paths;
}

} // namespace kiln
