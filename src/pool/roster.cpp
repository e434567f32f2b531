#include "pool/roster.hpp"

#include "base/thread.hpp"
#include "pool/resources.hpp"

#include <algorithm>

namespace kiln {
namespace {

using namespace std::chrono_literals;

// NVRTC keeps some of what it allocates, so a worker that has grown this much is replaced.
constexpr std::uint64_t most_idle_memory = std::uint64_t{1} << 30U;

} // namespace

Roster::Turn::Turn(Roster& roster, const StepSettings& settings) : roster_(roster) {
    check_not_cancelled(settings);
    const std::uint32_t capacity = roster.capacity_for(settings);
    std::unique_lock lock(roster.mutex_);
    const auto place = roster.queue_.insert(roster.queue_.end(), this);
    const auto is_due = [&] { return roster.queue_.front() == this && roster.turns_ < capacity; };
    const auto leave_queue = [&] {
        roster.queue_.erase(place);
        roster.turn_ended_.notify_all();
    };
    while (!roster.turn_ended_.wait_for(lock, Cancel::interval, is_due)) {
        lock.unlock();
        try {
            check_not_cancelled(settings);
        } catch (...) {
            lock.lock();
            leave_queue();
            throw;
        }
        lock.lock();
    }
    leave_queue();
    ++roster.turns_;
    roster.capacity_ = capacity;
}

Roster::Turn::~Turn() {
    const std::lock_guard lock(roster_.mutex_);
    --roster_.turns_;
    roster_.turn_ended_.notify_all();
}

Roster::Lease::Lease(Roster& roster) : roster_(roster) {
    const std::lock_guard lock(roster.mutex_);
    roster.start_sweeper();
    ++roster.leases_;
}

Roster::Lease::~Lease() {
    const std::lock_guard lock(roster_.mutex_);
    if (!worker_.empty()) {
        roster_.dismiss(worker_, worker_.begin());
    }
    if (is_counted_) {
        --roster_.leases_;
    }
    roster_.workers_changed_.notify_all();
}

Worker* Roster::Lease::take_idle_worker(const Merit& merit) {
    const std::lock_guard lock(roster_.mutex_);
    Workers& idle = roster_.idle_;
    const auto best = std::max_element(idle.begin(), idle.end(),
                                       [&](auto& a, auto& b) { return merit(a) < merit(b); });
    if (best == idle.end() || merit(*best) == 0) {
        return nullptr;
    }
    worker_.splice(worker_.end(), idle, best);
    return &worker_.front();
}

Worker& Roster::Lease::start_worker(const Toolkit& toolkit) {
    {
        const std::lock_guard lock(roster_.mutex_);
        roster_.make_room();
    }
    const std::string& path = roster_.worker_path_;
    Worker& worker = worker_.emplace_back(path.empty() ? find_worker(own_path()) : path, toolkit);
    ++roster_.started_;
    roster_.log_->write(JITKILN_SEVERITY_DEBUG, "started worker {}", worker.process().id());
    return worker;
}

void Roster::Lease::give_back() {
    Worker& worker = worker_.front();
    worker.rest();
    if (worker.idle_memory() > most_idle_memory) {
        return;
    }
    const std::lock_guard lock(roster_.mutex_);
    Workers& idle = roster_.idle_;
    idle.splice(idle.begin(), worker_);
    --roster_.leases_;
    is_counted_ = false;
}

Roster::Roster(std::shared_ptr<Log> log, std::string worker_path, PoolTuning tuning)
    : log_(std::move(log)), worker_path_(std::move(worker_path)), tuning_(tuning) {}

void Roster::close() noexcept {
    std::unique_lock lock(mutex_);
    while (!idle_.empty()) {
        dismiss(idle_, idle_.begin());
    }
    workers_changed_.notify_all();
    // A process that is slow to die, as on a dead network mount, is left to the sweeper.
    workers_changed_.wait_for(lock, 500ms, [this] { return !has_sweeper_; });
}

std::uint32_t Roster::capacity_for(const StepSettings& settings) {
    if (settings.worker_count != 0) {
        return settings.worker_count;
    }
    if (default_capacity_ == 0) {
        default_capacity_ = worker_count_for(available_resources());
    }
    return default_capacity_;
}

void Roster::make_room() {
    while (!idle_.empty() && leases_ + idle_.size() > capacity_) {
        dismiss(idle_, std::prev(idle_.end()));
    }
}

void Roster::dismiss(Workers& from, Workers::iterator worker) {
    worker->process().kill();
    dismissed_.splice(dismissed_.end(), from, worker);
    workers_changed_.notify_all();
}

void Roster::start_sweeper() {
    if (!has_sweeper_) {
        try {
            start_thread([self = shared_from_this()] { self->sweep(); }).detach();
        } catch (const std::system_error& error) {
            fail(JITKILN_ERROR_OUT_OF_MEMORY, "cannot start a thread: {}", error.what());
        }
        has_sweeper_ = true;
    }
}

void Roster::sweep() noexcept {
    std::unique_lock lock(mutex_);
    for (;;) {
        for (auto next = idle_.begin(); next != idle_.end();) {
            const auto worker = next++;
            if (worker->process().has_ended() || worker->idle_time() > tuning_.idle) {
                dismiss(idle_, worker);
            }
        }
        dismissed_.remove_if([](Worker& worker) { return worker.process().has_ended(); });
        if (leases_ == 0 && idle_.empty() && dismissed_.empty()) {
            break;
        }
        workers_changed_.wait_for(lock, dismissed_.empty() ? 250ms : 1ms);
    }
    has_sweeper_ = false;
    workers_changed_.notify_all();
}

} // namespace kiln
