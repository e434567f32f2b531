#include "base/parallel.hpp"

#include "base/thread.hpp"

#include <algorithm>
#include <atomic>
#include <vector>

namespace kiln {

void parallel_for(std::size_t count, std::size_t width,
                  const std::function<void(std::size_t)>& body) {
    std::vector<std::exception_ptr> failures(count);
    std::atomic<std::size_t> next{0};
    const auto work = [&] {
        for (std::size_t i = next++; i < count; i = next++) {
            try {
                body(i);
            } catch (...) {
                failures[i] = std::current_exception();
                next = count;
            }
        }
    };
    std::vector<std::thread> threads;
    threads.reserve(std::min(count, width));
    for (std::size_t running = 1; running < std::min(count, width); ++running) {
        try {
            threads.push_back(start_thread(work));
        } catch (const std::exception&) {
            break; // fewer threads do the same work
        }
    }
    work();
    for (std::thread& thread : threads) {
        thread.join();
    }
    for (const std::exception_ptr& failure : failures) {
        if (failure) {
            std::rethrow_exception(failure);
        }
    }
}

} // namespace kiln
