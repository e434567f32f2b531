// The file in the cache that holds what is known about one start of a source:
//
//     NVRTC's precompiled header, if there is one | a PchRecord | its size and checksum
#pragma once

#include "base/file.hpp"
#include "base/reads.hpp"
#include "base/step_store.hpp"
#include "cache/disk.hpp"

namespace kiln {

/// A header that NVRTC took from disk or from memory.
struct HeaderUse {
    std::string path;
    bool is_in_memory = false; // NVRTC had it, and opened no file
    std::uint64_t size = 0;
    Digest content{}; // of one that the request holds; the Reads cover those on disk
    KILN_FIELDS(path, is_in_memory, size, content)
};

/// A set of names. It may claim a few that it was not given.
struct NameFilter {
    std::vector<std::uint32_t> hashes;
    KILN_FIELDS(hashes)

    void add(std::string_view name);
    /// Comes between add() and has().
    void sort();
    bool has(std::string_view name) const;
};

struct PchRecord {
    enum State : std::uint8_t {
        seen,    // a build has begun so, and the next may precompile it
        made,    // the file holds the precompiled header
        refused, // precompiling failed or did not pay
        trusted, // only of the test of NVRTC, which has passed
    };
    State state = seen;
    NameFilter names{};               // that the start mentions; only a guess unless it is made
    std::vector<HeaderUse> headers{}; // in order
    Reads reads{};
    std::string place{};                 // the folders that the reads depend on, if they do
    std::vector<std::string> numbered{}; // see PchFiles::renumber()
    std::string warnings{};              // which NVRTC does not repeat
    std::uint64_t size = 0;              // of the precompiled header
    std::vector<Digest> blocks{};        // its checksums
    KILN_FIELDS(state, names, headers, reads, place, numbered, warnings, size, blocks)
};

/// It stays usable if another process replaces or removes it.
struct PchFile {
    std::string path;
    Descriptor file;
    Stamp stamp;
    PchRecord record;

    /// Whether the precompiled header has its checksums.
    bool is_intact(std::size_t threads) const;
    /// Whether nobody has written to it since it was opened.
    bool is_unchanged() const;
};

/// Reads the precompiled header that NVRTC has made of the texts, and sets the size, checksums and
/// names. False if it cannot be read, or has made a symbol out of the name of its source.
bool examine_pch(int file, const std::vector<Blob>& texts, PchRecord& record, std::size_t threads);

class PchStore {
public:
    explicit PchStore(const StepStore& settings)
        : settings_(settings), disk_(settings.directory, settings.limit) {}

    /// Nothing if there is no file, or its record is damaged, or is a refusal that is due for
    /// another try.
    std::optional<PchFile> open(const Digest& key) const;

    /// `fill` may write a precompiled header to the new file, and gives the record. Throws
    /// JITKILN_ERROR_IO or JITKILN_ERROR_LIMIT.
    void write(const Digest& key, const std::function<PchRecord(int file)>& fill) const;
    /// For a record alone. A failure costs only speed.
    void note(const Digest& key, PchRecord record) const;

    /// Whether the disk could take the largest precompiled header, and still have room for others.
    bool has_room() const;
    std::string path_of(const Digest& key) const;
    const DiskStore& disk() const { return disk_; }

private:
    const StepStore& settings_;
    DiskStore disk_;
};

} // namespace kiln
