#include "compile/precompile_file.hpp"

#include "base/executor.hpp"
#include "base/serial.hpp"
#include "base/text.hpp"
#include "base/tokens.hpp"
#include "compile/precompile_recipe.hpp"
#include "trace/pch_files.hpp"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <mutex>
#include <unordered_set>

namespace kiln {
namespace {

constexpr std::string_view pch_file_name = "includes.pch";

// A block stays in the processor's cache between being read and being hashed.
constexpr std::size_t block_bytes = std::size_t{256} << 10U;
// Longer names are known by so many of their letters.
constexpr std::size_t longest_name = 64;

struct Trailer {
    std::uint64_t record_size = 0;
    Digest checksum;
    std::uint64_t limit = 0; // of the cache, which may be why precompiling was refused
    KILN_FIELDS(record_size, checksum, limit)
};

std::uint32_t hash_of_name(std::string_view name) {
    return static_cast<std::uint32_t>(hash(name.substr(0, longest_name)).low);
}

bool read_at(int file, std::uint64_t offset, std::size_t size, std::string& bytes) {
    bytes.resize(size);
    return pread(file, bytes.data(), size, static_cast<off_t>(offset)) ==
           static_cast<ssize_t>(size);
}

// Gives each block to `visit`, with its index and a little of the next, until one says false.
bool all_blocks(int file, std::uint64_t size, std::size_t threads,
                const std::function<bool(std::size_t, std::string_view)>& visit) {
    std::atomic<std::size_t> next{0};
    std::atomic<bool> is_good{true};
    parallel_for(threads, threads, [&](std::size_t /*thread*/) {
        std::string bytes;
        for (std::size_t i = next++; i * block_bytes < size && is_good; i = next++) {
            const std::uint64_t offset = i * block_bytes;
            if (!read_at(file, offset, std::min(block_bytes + longest_name, size - offset),
                         bytes) ||
                !visit(i, bytes)) {
                is_good = false;
            }
        }
    });
    return is_good;
}

using Words = std::unordered_set<std::string_view>;

// Those that take more than eight bytes.
Words long_words_of(const std::vector<Blob>& texts) {
    Words words;
    for (const Blob& blob : texts) {
        for (std::string_view text = blob.view(); !text.empty();) {
            const std::string_view word = text[0] > ' ' ? first_word(text) : "";
            if (word.size() > sizeof(std::uint64_t)) {
                words.insert(word);
            }
            text.remove_prefix(std::min(word.size() + 1, text.size()));
        }
    }
    return words;
}

// NVRTC keeps each name that it has met, also one that was only tested or was pasted together, as
// a C string at a multiple of eight bytes. The test of each NVRTC makes sure of that.
bool collect_names(std::string_view block, const Words& words, NameFilter& names) {
    const auto has_room = [&](std::size_t at) {
        return at < block_bytes && at + sizeof(std::uint64_t) <= block.size();
    };
    for (std::size_t at = 0; has_room(at); at += sizeof(std::uint64_t)) {
        std::uint64_t bytes = 0;
        std::memcpy(&bytes, &block[at], sizeof bytes);
        // Nearly all are pointers and small numbers. A letter or '_' has this bit.
        if ((bytes & 0xc0U) != 0x40U || bytes >> 32U == pch_heap_start >> 32U) {
            continue;
        }
        const std::string_view name = first_word(block.substr(at, longest_name));
        if (name.size() == longest_name || block.substr(at + name.size()).starts_with('\0')) {
            names.add(name);
        }
        if (name.starts_with('_') && contains(name, prefix_mark)) {
            return false;
        }
        // The end of a word is no name of its own. Other letters may be two things side by side.
        if (name.size() > sizeof bytes && words.contains(name)) {
            at += (name.size() - 1) / sizeof bytes * sizeof bytes;
        }
    }
    return true;
}

} // namespace

void NameFilter::add(std::string_view name) {
    hashes.push_back(hash_of_name(name));
}

void NameFilter::sort() {
    std::ranges::sort(hashes);
    hashes.erase(std::unique(hashes.begin(), hashes.end()), hashes.end());
}

bool NameFilter::has(std::string_view name) const {
    return std::ranges::binary_search(hashes, hash_of_name(name));
}

bool PchFile::is_intact(std::size_t threads) const {
    // A worker need not read a file again that it has found intact. It runs one step at a time.
    static Stamp last_intact;
    if (stamp == last_intact) {
        return true;
    }
    const bool is_settled = stamp.is_settled(file_time_now());
    const bool has_checksums =
        all_blocks(file.get(), record.size, threads, [&](std::size_t i, std::string_view bytes) {
            return hash(bytes) == record.blocks.at(i);
        });
    last_intact = has_checksums && is_settled ? stamp : Stamp();
    return has_checksums;
}

bool PchFile::is_unchanged() const {
    // Removing it changes only its ctime.
    struct stat status {};
    return fstat(file.get(), &status) == 0 && Stamp::of(status).size == stamp.size &&
           Stamp::of(status).modified == stamp.modified;
}

bool examine_pch(int file, const std::vector<Blob>& texts, PchRecord& record, std::size_t threads) {
    const Words words = long_words_of(texts);
    record.size = std::max<off_t>(lseek(file, 0, SEEK_END), 0);
    record.blocks.resize((record.size + block_bytes - 1) / block_bytes);
    std::mutex mutex;
    std::vector<std::uint32_t>& all = record.names.hashes;
    const bool is_good =
        all_blocks(file, record.size, threads, [&](std::size_t i, std::string_view bytes) {
            record.blocks[i] = hash(bytes);
            NameFilter names;
            const bool is_nameless = collect_names(bytes, words, names);
            names.sort();
            const std::lock_guard lock(mutex);
            all.insert(all.end(), names.hashes.begin(), names.hashes.end());
            return is_nameless;
        });
    record.names.sort();
    return is_good && record.size != 0;
}

std::optional<PchFile> PchStore::open(const Digest& key) const {
    const auto kept = disk_.find_file(key, pch_file_name, settings_.may_write);
    if (!kept) {
        return std::nullopt;
    }
    Descriptor file(::open(kept->path.c_str(), O_RDONLY | O_NOFOLLOW | O_CLOEXEC));
    struct stat status {};
    const std::size_t trailer_size = encode(Trailer()).size();
    std::string bytes;
    if (fstat(file.get(), &status) != 0 ||
        !read_at(file.get(), status.st_size - trailer_size, trailer_size, bytes)) {
        return std::nullopt;
    }
    const auto trailer = decode<Trailer>(bytes);
    const std::uint64_t end = status.st_size - trailer_size;
    if (trailer.record_size > end ||
        !read_at(file.get(), end - trailer.record_size, trailer.record_size, bytes) ||
        hash(encode(key, hash(bytes))) != trailer.checksum) {
        return std::nullopt;
    }
    auto record = decode<PchRecord>(bytes);
    const bool is_old = file_time(status.st_mtim) < file_time_now() - std::chrono::hours(24);
    if (record.state == PchRecord::refused && (is_old || trailer.limit < settings_.limit)) {
        return std::nullopt;
    }
    return PchFile{kept->path, std::move(file), Stamp::of(status), std::move(record)};
}

void PchStore::write(const Digest& key, const std::function<PchRecord(int file)>& fill) const {
    disk_.keep_file(key, pch_file_name, [&](const std::string& draft) {
        // A file with no name goes away with a worker that is killed. NFS has no such files.
        constexpr int flags = O_RDWR | O_CLOEXEC;
        const int unnamed = ::open(parent_path(draft).c_str(), flags | O_TMPFILE, 0600);
        const Descriptor file(unnamed >= 0 ? unnamed
                                           : ::open(draft.c_str(), flags | O_CREAT | O_EXCL, 0600));
        if (!file) {
            fail_io("create", draft, errno);
        }
        const PchRecord record = fill(file.get());
        const std::string bytes = encode(record);
        const Trailer trailer{bytes.size(), hash(encode(key, hash(bytes))), settings_.limit};
        if (ftruncate(file.get(), static_cast<off_t>(record.size)) != 0 ||
            lseek(file.get(), 0, SEEK_END) < 0 || !write_all(file.get(), bytes + encode(trailer))) {
            fail_io("write", draft, errno);
        }
        if (unnamed >= 0 && linkat(AT_FDCWD, fmt::format("/proc/self/fd/{}", unnamed).c_str(),
                                   AT_FDCWD, draft.c_str(), AT_SYMLINK_FOLLOW) != 0) {
            fail_io("name", draft, errno);
        }
    });
}

void PchStore::note(const Digest& key, PchRecord record) const {
    record.size = 0;
    record.blocks.clear();
    try {
        if (settings_.may_write) {
            write(key, [&](int /*file*/) { return record; });
        }
    } catch (const Error&) {
        return; // storing the build's result will fail too, and say why
    }
}

bool PchStore::has_room() const {
    struct statvfs disk {};
    return statvfs(settings_.directory.c_str(), &disk) == 0 &&
           std::uint64_t{disk.f_bavail} * disk.f_frsize >= pch_heap_bytes;
}

std::string PchStore::path_of(const Digest& key) const {
    return disk_.kept_path(key, pch_file_name);
}

} // namespace kiln
