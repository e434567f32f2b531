#include "runtime/constants/launch_lock.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <ctime>

namespace kiln {

void LaunchLock::wait() {
    // A waiter that comes between the load and the store of an unlock is not woken.
    const timespec at_most{0, 1'000'000};
    while (state_.exchange(awaited, std::memory_order_acquire) != free) {
        syscall(SYS_futex, &state_, FUTEX_WAIT_PRIVATE, awaited, &at_most);
    }
}

void LaunchLock::wake(const void* state) {
    syscall(SYS_futex, state, FUTEX_WAKE_PRIVATE, 1);
}

} // namespace kiln
