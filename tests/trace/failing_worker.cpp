// Linked into a copy of the worker, whose file calls the linker sends here with --wrap. They count
// down a number in a file that the test shares, and the call that finds it at zero fails.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>

namespace {

std::atomic<int>* map_countdown() {
    const auto file = syscall(SYS_openat, AT_FDCWD, std::getenv("KILN_TEST_COUNTDOWN"), O_RDWR);
    return static_cast<std::atomic<int>*>(
        mmap(nullptr, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED, static_cast<int>(file), 0));
}

std::atomic<int>* const countdown = map_countdown();

// No disk is behind the copies that the worker makes, which have seals.
bool is_in_memory(long descriptor) {
    return syscall(SYS_fcntl, descriptor, F_GET_SEALS) >= 0;
}

bool is_due(long first_argument) {
    const bool due =
        countdown != nullptr && !is_in_memory(first_argument) && countdown->fetch_sub(1) == 0;
    errno = due ? EIO : errno;
    return due;
}

} // namespace

// Each of these takes at most four arguments, all in integer registers.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define FAIL_WHEN_DUE(Result, name)                                                                \
    extern "C" Result __real_##name(long, long, long, long);                                       \
    extern "C" Result __wrap_##name(long a, long b, long c, long d) {                              \
        return is_due(a) ? -1 : __real_##name(a, b, c, d);                                         \
    }
// NOLINTEND(bugprone-macro-parentheses)

FAIL_WHEN_DUE(int, chdir)
FAIL_WHEN_DUE(int, fstat64)
FAIL_WHEN_DUE(int, stat64)
FAIL_WHEN_DUE(int, fstatfs64)
FAIL_WHEN_DUE(int, open64)
FAIL_WHEN_DUE(ssize_t, read)
