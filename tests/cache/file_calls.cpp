#include "file_calls.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdarg>

namespace {

std::atomic<const test::FileCalls::Hook*> active{nullptr};
std::atomic<int> callers{0};
const pid_t process = getpid();

bool fails(std::string_view call, std::string_view path = {}) {
    ++callers;
    const test::FileCalls::Hook* hook = active;
    const int code = hook != nullptr ? (*hook)(call, path) : 0;
    --callers;
    if (code != 0) {
        errno = code;
    }
    return code != 0;
}

} // namespace

test::FileCalls::FileCalls(Hook hook) : hook_(std::move(hook)) {
    active = &hook_;
}

test::FileCalls::~FileCalls() {
    active = nullptr;
    // Another thread, such as one that reaps workers, may be in the hook.
    while (callers > 0 && getpid() == process) {
        sched_yield();
    }
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names.
extern "C" {

int __real_open64(const char*, int, ...);
int __real_fcntl64(int, int, ...);
int __real_statx(int, const char*, int, unsigned, struct statx*);
int __real_stat64(const char*, struct stat*);
int __real_mkdir(const char*, mode_t);
int __real_rename(const char*, const char*);
int __real_unlink(const char*);
ssize_t __real_read(int, void*, size_t);
ssize_t __real_write(int, const void*, size_t);
DIR* __real_opendir(const char*);
int __real_fstat64(int, struct stat*);
int __real_lstat64(const char*, struct stat*);
int __real_ftruncate64(int, off_t);
int __real_futimens(int, const timespec*);
int __real_fsync(int);
int __real_close(int);
char* __real_realpath(const char*, char*);
char* __real_getcwd(char*, size_t);
int __real_pipe2(int*, int);
int __real_socketpair(int, int, int, int*);
int __real_posix_spawn(pid_t*, const char*, const void*, const void*, char* const*, char* const*);

int __wrap_open64(const char* path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = (flags & O_CREAT) != 0 ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return fails((flags & O_CREAT) != 0 ? "create" : "open", path)
               ? -1
               : __real_open64(path, flags, mode);
}

int __wrap_fcntl64(int fd, int command, void* argument) {
    return command == F_SETLK && fails("lock") ? -1 : __real_fcntl64(fd, command, argument);
}

int __wrap_statx(int folder, const char* path, int flags, unsigned mask, struct statx* status) {
    const char* const call = flags == AT_STATX_FORCE_SYNC ? "stat at the server" : "stat";
    return fails(call, path) ? -1 : __real_statx(folder, path, flags, mask, status);
}

int __wrap_stat64(const char* path, struct stat* status) {
    return fails("stat", path) ? -1 : __real_stat64(path, status);
}

int __wrap_mkdir(const char* path, mode_t mode) {
    return fails("mkdir", path) ? -1 : __real_mkdir(path, mode);
}

int __wrap_rename(const char* from, const char* to) {
    return fails("rename", to) ? -1 : __real_rename(from, to);
}

int __wrap_unlink(const char* path) {
    return fails("unlink", path) ? -1 : __real_unlink(path);
}

ssize_t __wrap_read(int fd, void* data, size_t size) {
    return fails("read") ? -1 : __real_read(fd, data, size);
}

// Long writes are short, as on a disk that is filling up, so that one can fail in the middle.
ssize_t __wrap_write(int fd, const void* data, size_t size) {
    constexpr size_t piece = 4096;
    return fails("write") ? -1 : __real_write(fd, data, active && size > piece ? piece : size);
}

DIR* __wrap_opendir(const char* path) {
    return fails("list", path) ? nullptr : __real_opendir(path);
}

int __wrap_fstat64(int fd, struct stat* status) {
    return fails("fstat") ? -1 : __real_fstat64(fd, status);
}

int __wrap_lstat64(const char* path, struct stat* status) {
    return fails("lstat", path) ? -1 : __real_lstat64(path, status);
}

int __wrap_ftruncate64(int fd, off_t size) {
    return fails("truncate") ? -1 : __real_ftruncate64(fd, size);
}

int __wrap_futimens(int fd, const timespec* times) {
    return fails("touch") ? -1 : __real_futimens(fd, times);
}

int __wrap_fsync(int fd) {
    return fails("sync") ? -1 : __real_fsync(fd);
}

// Linux frees the descriptor even if it reports an error.
int __wrap_close(int fd) {
    const int result = __real_close(fd);
    return fails("close") ? -1 : result;
}

char* __wrap_realpath(const char* path, char* buffer) {
    return fails("resolve", path) ? nullptr : __real_realpath(path, buffer);
}

char* __wrap_getcwd(char* buffer, size_t size) {
    return fails("getcwd") ? nullptr : __real_getcwd(buffer, size);
}

int __wrap_pipe2(int* ends, int flags) {
    return fails("pipe") ? -1 : __real_pipe2(ends, flags);
}

int __wrap_socketpair(int domain, int type, int protocol, int* ends) {
    return fails("socket") ? -1 : __real_socketpair(domain, type, protocol, ends);
}

int __wrap_posix_spawn(pid_t* id, const char* path, const void* files, const void* attributes,
                       char* const* arguments, char* const* variables) {
    return fails("spawn", path)
               ? errno
               : __real_posix_spawn(id, path, files, attributes, arguments, variables);
}
}
// NOLINTEND(bugprone-reserved-identifier)
