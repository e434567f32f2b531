#pragma once

#include <csignal>
#include <pthread.h>
#include <thread>

namespace kiln {

/// Starts a thread with every signal blocked, so that the host's handlers never run on it.
template <class Body>
std::thread start_thread(Body&& body) {
    struct Blocked {
        sigset_t before{};
        Blocked() {
            sigset_t all;
            sigfillset(&all);
            pthread_sigmask(SIG_SETMASK, &all, &before);
        }
        ~Blocked() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
    } const blocked;
    return std::thread(std::forward<Body>(body));
}

} // namespace kiln
