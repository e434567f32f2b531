// What NVRTC needs of memory and files for a precompiled header that outlives its process.
#pragma once

#include "base/file.hpp"

#include <sys/stat.h>

#include <cstdio>
#include <map>

namespace kiln {

/// The size of NVRTC's heap for precompiled headers. Only the part in use takes memory.
inline constexpr std::size_t pch_heap_bytes = std::size_t{1} << 30U;
/// Far from where Linux puts programs, libraries and stacks, and outside ASan's own ranges.
inline constexpr std::uintptr_t pch_heap_start = 0x2000'0000'0000;

/// A precompiled header is an image of that heap, pointers and all, so the heap must have one
/// address in every process. This takes that address, and gives it to the library when it asks for
/// a heap of that size. False if it cannot be had. Only a worker may call this, and only once.
bool reserve_pch_heap(const std::string& library);

/// Serves one run of NVRTC that writes or reads a precompiled header, for as long as it lives.
class PchFiles {
public:
    /// What NVRTC is told. No such file can exist.
    static constexpr std::string_view path = "/proc/jitkiln/prefix.pch";

    /// The header is the first `size` bytes of `file`, or is to be written there if `size` is 0.
    PchFiles(int file, std::uint64_t size);
    PchFiles(const PchFiles&) = delete;
    PchFiles& operator=(const PchFiles&) = delete;
    ~PchFiles();

    /// Null outside such a run.
    static PchFiles* current();

    /// Whether it is the header, or the scratch file that NVRTC would make in /tmp.
    static bool owns(std::string_view name);

    // These return and set errno as the C library does.
    std::FILE* open_stream(std::string_view name, const char* mode);
    int get_status(std::string_view name, struct stat& status) const;

    /// Does the work of a call of mmap() on the heap. NVRTC maps the header in 3,000 pieces and
    /// then faults on half of the pages. A copy is quicker, and cannot raise SIGBUS.
    bool fill(void* address, std::size_t size, int file, off_t offset);

    /// Whether NVRTC's heap is the one that was reserved.
    bool has_used_heap() const { return has_used_heap_; }
    /// Whether NVRTC has taken the header into its heap.
    bool is_loaded() const { return has_loaded_ && !has_failed_; }

    /// NVRTC knows a `#pragma once` header by its device and inode, and keeps those in the
    /// precompiled header. But inodes are reused, and devices differ between containers. So this
    /// puts a number in their place: that of the file among those that NVRTC has met.
    void renumber(const std::string& name, struct stat& status);
    /// A name for each number. A later run gives them to renumber() first, in this order.
    const std::vector<std::string>& numbered() const { return numbered_; }

private:
    int file_;
    std::uint64_t size_;
    int stream_ = -1; // the descriptor through which NVRTC has the header
    bool has_used_heap_ = false;
    bool has_loaded_ = false;
    bool has_failed_ = false;
    std::map<std::pair<dev_t, ino_t>, ino_t> numbers_;
    std::vector<std::string> numbered_;
};

} // namespace kiln
