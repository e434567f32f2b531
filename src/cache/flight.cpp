#include "cache/flight.hpp"

#include "base/per_process.hpp"

#include <condition_variable>
#include <map>
#include <mutex>

namespace kiln {

// Guarded by the mutex of the table.
struct Flight::Shared {
    std::condition_variable changed;
    std::size_t waiters = 0;
    bool has_landed = false;
    Landing landing;
};

struct Flight::Table {
    std::mutex mutex;
    std::map<Digest, std::shared_ptr<Shared>> flights;
};

Flight::Table& Flight::table() {
    static constinit PerProcess<Table> table;
    return table.get();
}

Flight::Flight(const Digest& key)
    : key_(key), table_(table()), shared_(std::make_shared<Shared>()) {
    const std::lock_guard lock(table_.mutex);
    const auto [found, is_new] = table_.flights.try_emplace(key, shared_);
    leads_ = is_new;
    shared_ = found->second;
    shared_->waiters += leads_ ? 0 : 1;
}

Flight::~Flight() {
    const std::lock_guard lock(table_.mutex);
    if (leads_) {
        table_.flights.erase(key_);
        shared_->has_landed = true;
        shared_->changed.notify_all();
    } else {
        --shared_->waiters;
    }
}

bool Flight::has_waiters() const {
    const std::lock_guard lock(table_.mutex);
    return shared_->waiters > 0;
}

void Flight::report(Landing landing) {
    const std::lock_guard lock(table_.mutex);
    shared_->landing = std::move(landing);
}

std::optional<Flight::Landing> Flight::wait(std::chrono::milliseconds time) const {
    std::unique_lock lock(table_.mutex);
    if (!shared_->changed.wait_for(lock, time, [&] { return shared_->has_landed; })) {
        return std::nullopt;
    }
    return shared_->landing;
}

} // namespace kiln
