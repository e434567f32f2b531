// The C library's file calls, as the worker executable defines them for the libraries that it
// loads. Outside a Seam each does what the C library would. The assembler names keep clear of the
// headers' own declarations, redirections and inline versions.
#include "worker/pch_files.hpp"
#include "worker/seam.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdlib>
#include <cstring>

#define KILN_WRAPS(name) __asm__(#name) __attribute__((visibility("default"), used))

extern "C" {
std::FILE* wrap_fopen(const char* path, const char* mode) KILN_WRAPS(fopen);
std::FILE* wrap_fopen64(const char* path, const char* mode) KILN_WRAPS(fopen64);
int wrap_open(const char* path, int flags, ...) KILN_WRAPS(open);
int wrap_open64(const char* path, int flags, ...) KILN_WRAPS(open64);
int wrap_stat(const char* path, struct stat* status) KILN_WRAPS(stat);
int wrap_stat64(const char* path, struct stat* status) KILN_WRAPS(stat64);
int wrap_xstat(int version, const char* path, struct stat* status) KILN_WRAPS(__xstat);
int wrap_xstat64(int version, const char* path, struct stat* status) KILN_WRAPS(__xstat64);
void* wrap_mmap(void* address, std::size_t size, int protection, int flags, int file, off_t offset)
    KILN_WRAPS(mmap);
int wrap_mkstemp(char* pattern) KILN_WRAPS(mkstemp);
int wrap_unlink(const char* path) KILN_WRAPS(unlink);
char* wrap_getcwd(char* buffer, std::size_t size) KILN_WRAPS(getcwd);
}

namespace kiln {
namespace {

template <class Function>
Function* next_definition(const char* name) {
    return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

// An exception must not unwind through the caller, which is C.
template <class Result, class InSeam, class Outside>
Result dispatch(Result failure, const InSeam& in_seam, const Outside& outside) {
    const Seam::Bypass bypass;
    if (bypass.seam() == nullptr) {
        return outside();
    }
    try {
        return in_seam(*bypass.seam());
    } catch (...) {
        bypass.seam()->note_failure();
        errno = EIO;
        return failure;
    }
}

bool is_pch_file(const Seam& seam, const char* path) {
    return seam.pch() != nullptr && PchFiles::owns(path);
}

std::FILE* open_stream(const char* path, const char* mode, bool may_be_header) {
    return dispatch<std::FILE*>(
        nullptr,
        [&](Seam& seam) {
            return is_pch_file(seam, path) ? seam.pch()->open_stream(path, mode)
                                           : seam.open_stream(path, mode, may_be_header);
        },
        [&] { return system_fopen(path, mode); });
}

int open_descriptor(const char* path, int flags, std::va_list rest) {
    const bool has_mode = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
    const mode_t mode = has_mode ? va_arg(rest, mode_t) : 0;
    return dispatch(
        -1, [&](Seam& seam) { return seam.open_descriptor(path, flags, mode); },
        [&] { return openat(AT_FDCWD, path, flags, mode); });
}

int get_status(const char* path, struct stat* status) {
    return dispatch(
        -1,
        [&](Seam& seam) {
            return is_pch_file(seam, path) ? seam.pch()->get_status(path, *status)
                                           : seam.get_status(path, *status);
        },
        [&] { return fstatat(AT_FDCWD, path, status, 0); });
}

char* copy_directory(const std::string& directory, char* buffer, std::size_t size) {
    if (buffer == nullptr) {
        return strdup(directory.c_str());
    }
    if (directory.size() >= size) {
        errno = ERANGE;
        return nullptr;
    }
    return static_cast<char*>(std::memcpy(buffer, directory.c_str(), directory.size() + 1));
}

} // namespace

std::FILE* system_fopen(const char* path, const char* mode) {
    static auto* const next = next_definition<std::FILE*(const char*, const char*)>("fopen64");
    return next(path, mode);
}

} // namespace kiln

std::FILE* wrap_fopen(const char* path, const char* mode) {
    return kiln::open_stream(path, mode, true);
}

// C++ streams open by this name, and then read the descriptor.
std::FILE* wrap_fopen64(const char* path, const char* mode) {
    return kiln::open_stream(path, mode, false);
}

int wrap_open(const char* path, int flags, ...) {
    std::va_list rest;
    va_start(rest, flags);
    const int descriptor = kiln::open_descriptor(path, flags, rest);
    va_end(rest);
    return descriptor;
}

int wrap_open64(const char* path, int flags, ...) {
    std::va_list rest;
    va_start(rest, flags);
    const int descriptor = kiln::open_descriptor(path, flags, rest);
    va_end(rest);
    return descriptor;
}

int wrap_stat(const char* path, struct stat* status) {
    return kiln::get_status(path, status);
}

int wrap_stat64(const char* path, struct stat* status) {
    return kiln::get_status(path, status);
}

int wrap_xstat(int /*version*/, const char* path, struct stat* status) {
    return kiln::get_status(path, status);
}

int wrap_xstat64(int /*version*/, const char* path, struct stat* status) {
    return kiln::get_status(path, status);
}

// A preloaded malloc calls this too, so it must not allocate, as dlsym() may.
void* wrap_mmap(void* address, std::size_t size, int protection, int flags, int file,
                off_t offset) {
    const kiln::Seam::Bypass bypass;
    if (bypass.seam() != nullptr && bypass.seam()->pch() != nullptr &&
        kiln::PchFiles::imitate_mapping(address, size, flags, file, offset)) {
        return address;
    }
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the system call returns an address
    return reinterpret_cast<void*>(
        syscall(SYS_mmap, address, size, protection, flags, file, offset));
}

int wrap_mkstemp(char* pattern) {
    const auto outside = [&] { return mkostemp(pattern, 0); };
    return kiln::dispatch(
        -1,
        [&](kiln::Seam& seam) {
            return kiln::is_pch_file(seam, pattern) ? kiln::PchFiles::create_scratch().release()
                                                    : outside();
        },
        outside);
}

int wrap_unlink(const char* path) {
    const auto outside = [&] { return unlinkat(AT_FDCWD, path, 0); };
    return kiln::dispatch(
        -1, [&](kiln::Seam& seam) { return kiln::is_pch_file(seam, path) ? 0 : outside(); },
        outside);
}

char* wrap_getcwd(char* buffer, std::size_t size) {
    return kiln::dispatch<char*>(
        nullptr,
        [&](kiln::Seam& seam) {
            return kiln::copy_directory(seam.marked_directory(), buffer, size);
        },
        [&] { return kiln::next_definition<char*(char*, std::size_t)>("getcwd")(buffer, size); });
}
