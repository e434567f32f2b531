#include "base/log.hpp"

#include "base/executor.hpp"

namespace kiln {

void Log::set_callback(jitkiln_severity up_to, jitkiln_log_callback callback, void* user_data) {
    const std::lock_guard lock(callback_mutex_);
    callback_ = callback;
    user_data_ = user_data;
    up_to_ = callback != nullptr ? up_to : 0;
}

void Log::queue(jitkiln_severity severity, std::string message) {
    // A host that never calls again must not collect background messages without end.
    constexpr std::size_t most = 10000;
    const std::lock_guard lock(queue_mutex_);
    if (queue_.size() == most) {
        queue_.pop_front();
    }
    queue_.emplace_back(severity, std::move(message));
}

void Log::deliver() noexcept {
    if (up_to_.load(std::memory_order_relaxed) == 0 || is_background_thread()) {
        return;
    }
    const std::lock_guard calling(callback_mutex_);
    for (;;) {
        std::unique_lock lock(queue_mutex_);
        if (queue_.empty()) {
            return;
        }
        const auto entry = std::move(queue_.front());
        queue_.pop_front();
        lock.unlock();
        if (wants(entry.first)) {
            callback_(user_data_, entry.first, entry.second.c_str());
        }
    }
}

} // namespace kiln
