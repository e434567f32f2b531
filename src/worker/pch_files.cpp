#include "worker/pch_files.hpp"

#include <fmt/core.h>

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace kiln {

// The scratch file is named for the process, or by newer versions with mkstemp().
bool PchFiles::owns(std::string_view name) {
    return name == path || file_name(name) == "edg.XXXXXX" ||
           (file_name(name).starts_with("edg") && name.ends_with(fmt::format("_{}", getpid())));
}

Descriptor PchFiles::create_scratch() {
    return Descriptor(memfd_create("jitkiln-pch", MFD_CLOEXEC));
}

bool PchFiles::imitate_mapping(void* address, std::size_t size, int flags, int file, off_t offset) {
    if (flags == (MAP_PRIVATE | MAP_FIXED | MAP_ANONYMOUS)) {
        // This gives the heap back after a compile. Each piece is mapped anew before its next use.
        return size == heap_bytes;
    }
    if (flags != (MAP_PRIVATE | MAP_FIXED)) {
        return false;
    }
    // The first piece lies at the start of the heap.
    [[maybe_unused]] static const int advised = madvise(address, heap_bytes, MADV_HUGEPAGE);
    return pread(file, address, size, offset) == static_cast<ssize_t>(size);
}

std::FILE* PchFiles::open_stream(std::string_view name, const char* mode) {
    if (name == path && mode[0] == 'w') {
        header_ = create_scratch();
    }
    Descriptor file =
        name == path ? Descriptor(fcntl(header_.get(), F_DUPFD_CLOEXEC, 0)) : create_scratch();
    std::FILE* const stream =
        file && lseek(file.get(), 0, SEEK_SET) == 0 ? fdopen(file.get(), mode) : nullptr;
    if (stream != nullptr) {
        file.release();
    }
    return stream;
}

int PchFiles::get_status(std::string_view name, struct stat& status) const {
    if (name == path && header_) {
        return fstat(header_.get(), &status);
    }
    errno = ENOENT;
    return -1;
}

bool PchFiles::is_written() const {
    struct stat status {};
    return get_status(path, status) == 0 && status.st_size > 0;
}

} // namespace kiln
