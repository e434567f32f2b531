#pragma once

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdint>
#include <pthread.h>
#include <thread>

namespace kiln {

/// By the affinity mask.
inline std::uint32_t allowed_cores() {
    std::array<cpu_set_t, 8> mask{}; // one set holds only 1,024 cores
    if (sched_getaffinity(0, sizeof mask, mask.data()) == 0) {
        return CPU_COUNT_S(sizeof mask, mask.data());
    }
    return std::max(sysconf(_SC_NPROCESSORS_ONLN), 1L);
}

/// A thread that is started meanwhile inherits this, so the host's handlers never run on it.
class SignalsBlocked {
public:
    SignalsBlocked() {
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &before_);
    }
    SignalsBlocked(const SignalsBlocked&) = delete;
    SignalsBlocked& operator=(const SignalsBlocked&) = delete;
    ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

private:
    sigset_t before_{};
};

template <class Body>
std::jthread start_thread(Body&& body) {
    const SignalsBlocked blocked;
    return std::jthread(std::forward<Body>(body));
}

} // namespace kiln
