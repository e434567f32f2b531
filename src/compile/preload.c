/* Preloaded into gcc's preprocessor, so that it asks the worker for every file that it reads. It
 * uses the C library alone. file_server.cpp is the other end. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#undef _FILE_OFFSET_BITS
#undef _FORTIFY_SOURCE

#include "preload.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* The assembler names keep clear of the C library's own declarations and inline versions. */
#define WRAPS(name) __asm__(#name) __attribute__((visibility("default")))
int wrap_open(const char* path, int flags, ...) WRAPS(open);
int wrap_open64(const char* path, int flags, ...) WRAPS(open64) __attribute__((alias("open")));
int wrap_stat(const char* path, struct stat* status) WRAPS(stat);
int wrap_stat64(const char* path, struct stat* status) WRAPS(stat64) __attribute__((alias("stat")));
int wrap_xstat(int version, const char* path, struct stat* status) WRAPS(__xstat);
int wrap_xstat64(int version, const char* path, struct stat* status) WRAPS(__xstat64)
    __attribute__((alias("__xstat")));
int wrap_access(const char* path, int mode) WRAPS(access);

static int server = -1;
static int trusts_disk = 0;

static int is_planted(const char* path) {
    return strncmp(path, "/proc/jitkiln/", strlen("/proc/jitkiln/")) == 0;
}

static void tell(char question, const char* path) {
    struct iovec out[] = {{&question, 1}, {(char*)path, strlen(path)}};
    const struct msghdr request = {.msg_iov = out, .msg_iovlen = 2};
    if (sendmsg(server, &request, MSG_NOSIGNAL) < 0) {
        abort(); /* going on without the worker would give a wrong result */
    }
}

/* Gives the descriptor that came with the answer, or 0 if none did; -1 and errno for a failure. */
static int ask(char question, const char* path, struct stat* status) {
    struct kiln_file_answer answer;
    struct iovec in = {&answer, sizeof answer};
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(int))];
    } control;
    struct msghdr reply = {
        .msg_iov = &in, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
    int file = 0;
    tell(question, path);
    if (recvmsg(server, &reply, 0) != (ssize_t)sizeof answer || (reply.msg_flags & MSG_CTRUNC)) {
        abort();
    }
    if (CMSG_FIRSTHDR(&reply) != NULL) {
        memcpy(&file, CMSG_DATA(&control.header), sizeof file);
    }
    if (status != NULL) {
        *status = answer.status;
    }
    errno = answer.error;
    return answer.error != 0 ? -1 : file;
}

/* gcc's driver only looks for its own parts. */
__attribute__((constructor)) static void start(void) {
    const char* number = getenv(KILN_SERVER_VARIABLE);
    char program[KILN_LONGEST_PATH] = "";
    if (number != NULL && strcmp(program_invocation_short_name, "cc1plus") == 0 &&
        readlink("/proc/self/exe", program, sizeof program - 1) > 0) {
        server = (int)strtol(number, NULL, 10);
        trusts_disk = getenv(KILN_TRUSTS_DISK_VARIABLE) != NULL;
        ask(KILN_RUNS, program, NULL);
    }
}

static int is_missing(const char* path) {
    if (!trusts_disk || path[0] != '/' || is_planted(path) ||
        faccessat(AT_FDCWD, path, F_OK, 0) == 0 || errno != ENOENT) {
        return 0;
    }
    tell(KILN_MISSES, path);
    errno = ENOENT;
    return 1;
}

int wrap_open(const char* path, int flags, ...) {
    va_list rest;
    mode_t mode = 0;
    if (server >= 0 && (flags & (O_ACCMODE | O_CREAT)) == O_RDONLY) {
        const int file = is_missing(path) ? -1 : ask(KILN_OPENS, path, NULL);
        if (file != 0) {
            return file;
        }
    }
    va_start(rest, flags);
    mode = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return openat(AT_FDCWD, path, flags, mode);
}

int wrap_stat(const char* path, struct stat* status) {
    return server >= 0 ? ask(KILN_STATS, path, status) : fstatat(AT_FDCWD, path, status, 0);
}

int wrap_xstat(int version, const char* path, struct stat* status) {
    (void)version;
    return wrap_stat(path, status);
}

/* The driver checks that the source is there. */
int wrap_access(const char* path, int mode) {
    return is_planted(path) ? 0 : faccessat(AT_FDCWD, path, mode, 0);
}
