#include "cache/disk.hpp"

#include "base/file.hpp"
#include "base/io.hpp"
#include "base/limits.hpp"
#include "base/serial.hpp"

#include <fcntl.h>

#include <algorithm>

namespace kiln {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t largest_entry = limits::input_bytes;

[[noreturn]] void fail_io(const char* verb, const std::string& path, int code) {
    fail(JITKILN_ERROR_IO, "cannot {} '{}': {}", verb, path, system_message(code));
}

// Root can change anything anyway, and owns the caches that are baked into container images.
bool has_trusted_owner(const struct stat& status) {
    return status.st_uid == 0 || status.st_uid == geteuid();
}

void make_folders(const std::string& path) {
    if (mkdir(path.c_str(), 0700) == 0 || errno == EEXIST) {
        return;
    }
    if (const std::string parent = parent_path(path); errno == ENOENT && parent != path) {
        make_folders(parent);
    }
    if (mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) {
        fail_io("create", path, errno);
    }
}

// There is no fsync: an entry that a power cut leaves incomplete fails its checksum.
void write_and_rename(const std::string& draft, const std::string& path, std::string_view bytes) {
    if (!file_size_is_allowed(bytes.size())) {
        fail_io("write", path, EFBIG);
    }
    Descriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (!file) {
        fail_io("write", path, errno);
    }
    if (!write_all(file.get(), bytes) || close(file.release()) != 0 ||
        rename(draft.c_str(), path.c_str()) != 0) {
        const int code = errno;
        unlink(draft.c_str());
        fail_io("write", path, code);
    }
}

} // namespace

std::string DiskStore::path_of(const Digest& key, std::string_view suffix) const {
    const std::string name = key.hex();
    return join_path(directory_, name.substr(0, 2)).append("/").append(name).append(suffix);
}

void DiskStore::check_is_private() const {
    struct stat status {};
    if (stat(directory_.c_str(), &status) != 0) {
        return;
    }
    if (!has_trusted_owner(status)) {
        fail(JITKILN_ERROR_IO,
             "the cache folder '{}' is not trusted, since user {} owns it; name one of your own "
             "in JITKILN_CACHE_DIR",
             directory_, status.st_uid);
    }
    // The usual umask of 002 opens folders to the user's own group. load() checks each entry too.
    if ((status.st_mode & S_IWOTH) != 0 ||
        ((status.st_mode & S_IWGRP) != 0 && status.st_gid != getegid())) {
        fail(JITKILN_ERROR_IO,
             "the cache folder '{}' is not trusted, since others can write to it; run chmod go-w "
             "on it, or name another in JITKILN_CACHE_DIR",
             directory_);
    }
}

std::optional<Blob> DiskStore::load(const Digest& key, bool mark_used) const {
    const std::string path = path_of(key, entry_suffix);
    const Descriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC));
    struct stat status {};
    if (!file && errno == ENOENT) {
        return std::nullopt;
    }
    if (!file || fstat(file.get(), &status) != 0) {
        fail_io("read", path, errno);
    }
    if (!has_trusted_owner(status) || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
        fail(JITKILN_ERROR_IO, "'{}' is not trusted, since others could have written it", path);
    }
    const auto size = static_cast<std::uint64_t>(status.st_size);
    std::string bytes;
    if (!S_ISREG(status.st_mode) || size > largest_entry ||
        !read_exactly(file.get(), size, bytes)) {
        fail(JITKILN_ERROR_IO, "'{}' cannot be read as an entry", path);
    }
    // Of many processes that start at once, one marking the entry is enough.
    const FileTime modified = file_time(status.st_mtim);
    if (const FileTime now = file_time_now();
        mark_used && (modified < now - 50ms || modified > now + 1min)) {
        futimens(file.get(), nullptr);
    }
    return Blob(std::move(bytes));
}

std::string DiskStore::prepare_lock(const Digest& key, std::string_view terms) const {
    // The high half chooses the folder, which the entry needs too.
    std::string lock = path_of({key.low ^ hash(terms).low, key.high}, lock_suffix);
    make_folders(parent_path(lock));
    return lock;
}

void DiskStore::revisit(const Digest& key) const {
    const std::string shard = parent_path(path_of(key, entry_suffix));
    const Descriptor opened(open(shard.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

void DiskStore::store(const Digest& key, const Variant& variant) const {
    const std::uint64_t room = std::min(limit_, largest_entry);
    std::vector<std::string_view> variants = {variant.encoded};
    Blob before;
    try {
        before = load(key, false).value_or(Blob());
        for (const std::string_view older : parse_entry(key, before.view())) {
            if (variants.size() < variants_per_key &&
                read_variant(before, older)->manifest.identity != variant.manifest.identity) {
                variants.push_back(older);
            }
        }
    } catch (const Error&) {
        variants.resize(1);
    }
    std::string bytes = make_entry(key, variants);
    while (bytes.size() > room && variants.size() > 1) {
        variants.pop_back();
        bytes = make_entry(key, variants);
    }
    if (bytes.size() > room) {
        fail(JITKILN_ERROR_LIMIT, "its {} bytes are more than the limit of {}", bytes.size(), room);
    }
    make_folders(parent_path(path_of(key, entry_suffix)));
    const std::uint64_t unique = hash(encode(gettid(), file_time_now().count())).low;
    write_and_rename(path_of(key, fmt::format(".{:016x}{}", unique, draft_suffix)),
                     path_of(key, entry_suffix), bytes);
    account(bytes.size() - std::min(bytes.size(), before.size()));
}

} // namespace kiln
