#include "trace/pch_files.hpp"

#include "trace/imports.hpp"

#include <fmt/core.h>

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>

namespace kiln {
namespace {

std::atomic<PchFiles*> current_files{nullptr};
std::atomic<bool> is_reserved{false};

void* heap_address() {
    return reinterpret_cast<void*>(pch_heap_start); // NOLINT(performance-no-int-to-ptr)
}

int create_scratch() {
    return memfd_create("jitkiln-pch", MFD_CLOEXEC);
}

void* map_memory(void* address, std::size_t size, int protection, int flags, int file,
                 off_t offset) {
    if (address == nullptr && size == pch_heap_bytes && is_reserved.exchange(false)) {
        void* const heap = mmap(heap_address(), size, protection, flags | MAP_FIXED, file, offset);
        madvise(heap_address(), size, MADV_HUGEPAGE);
        return heap;
    }
    const std::uintptr_t place = reinterpret_cast<std::uintptr_t>(address) - pch_heap_start;
    PchFiles* const files = current_files;
    if (files == nullptr || (flags & (MAP_FIXED | MAP_SHARED)) != MAP_FIXED ||
        place >= pch_heap_bytes || size > pch_heap_bytes - place) {
        return mmap(address, size, protection, flags, file, offset);
    }
    // NVRTC gives the heap back after a compile. It maps each piece anew before the next use, so
    // the pages may as well stay.
    return size == pch_heap_bytes || files->fill(address, size, file, offset) ? address
                                                                              : MAP_FAILED;
}

int make_temporary(char* pattern) {
    return current_files != nullptr && PchFiles::owns(pattern) ? create_scratch()
                                                               : mkstemp(pattern);
}

} // namespace

bool reserve_pch_heap(const std::string& library) {
    const Redirection redirections[] = {{"mmap", reinterpret_cast<void*>(map_memory)},
                                        {"mmap64", reinterpret_cast<void*>(map_memory)},
                                        {"mkstemp", reinterpret_cast<void*>(make_temporary)}};
    redirect_imports(library, redirections);
    void* const heap = mmap(heap_address(), pch_heap_bytes, PROT_NONE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (heap != heap_address() && heap != MAP_FAILED) {
        munmap(heap, pch_heap_bytes);
    }
    is_reserved = heap == heap_address();
    return is_reserved;
}

PchFiles::PchFiles(int file, std::uint64_t size) : file_(file), size_(size) {
    current_files = this;
}

PchFiles::~PchFiles() {
    current_files = nullptr;
}

PchFiles* PchFiles::current() {
    return current_files;
}

// The scratch file is named for the process, or by newer versions with mkstemp().
bool PchFiles::owns(std::string_view name) {
    return name == path || file_name(name) == "edg.XXXXXX" ||
           (file_name(name).starts_with("edg") && name.ends_with(fmt::format("_{}", getpid())));
}

std::FILE* PchFiles::open_stream(std::string_view name, const char* mode) {
    Descriptor file(name == path ? fcntl(file_, F_DUPFD_CLOEXEC, 0) : create_scratch());
    std::FILE* const stream =
        file && lseek(file.get(), 0, SEEK_SET) == 0 ? fdopen(file.get(), mode) : nullptr;
    if (stream != nullptr) {
        stream_ = name == path ? file.get() : stream_;
        file.release();
    }
    return stream;
}

int PchFiles::get_status(std::string_view name, struct stat& status) const {
    if (name == path && (size_ != 0 || stream_ >= 0)) {
        return fstat(file_, &status);
    }
    errno = ENOENT;
    return -1;
}

bool PchFiles::fill(void* address, std::size_t size, int file, off_t offset) {
    // The scratch file holds only zeros.
    const auto start = static_cast<std::uint64_t>(offset);
    const std::size_t count =
        file == stream_ && file >= 0 && start < size_ ? std::min(size, size_ - start) : 0;
    has_used_heap_ = true;
    if (count != 0) {
        has_loaded_ = true;
        has_failed_ |= pread(file_, address, count, offset) != static_cast<ssize_t>(count);
    }
    std::memset(static_cast<char*>(address) + count, 0, size - count);
    return !has_failed_;
}

void PchFiles::renumber(const std::string& name, struct stat& status) {
    const auto [known, is_new] =
        numbers_.emplace(std::pair(status.st_dev, status.st_ino), numbered_.size() + 1);
    if (is_new) {
        numbered_.push_back(name);
    }
    status.st_dev = 1;
    status.st_ino = known->second;
}

} // namespace kiln
