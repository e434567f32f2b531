#pragma once

#include <functional>
#include <future>
#include <vector>

namespace test {

/// Runs `work(0)` to `work(count - 1)` on a thread each, and rethrows the first exception.
inline void in_threads(int count, const std::function<void(int)>& work) {
    std::vector<std::future<void>> threads(count);
    for (int i = 0; i < count; ++i) {
        threads[i] = std::async(std::launch::async, work, i);
    }
    for (std::future<void>& thread : threads) {
        thread.get();
    }
}

} // namespace test
