#include "worker/roster.hpp"

#include "base/thread.hpp"
#include "worker/resources.hpp"

#include <algorithm>

namespace kiln {
namespace {

using namespace std::chrono_literals;

// NVRTC keeps some of what it allocates, so a worker that has grown this much is replaced.
constexpr std::uint64_t most_idle_memory = std::uint64_t{1} << 30U;

} // namespace

Roster::Turn::Turn(Roster& roster, const StepSettings& settings)
    : roster_(roster), settings_(settings) {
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
    if (!worker_.empty()) {
        roster_.dismiss(worker_, worker_.begin());
    }
    --roster_.turns_;
    roster_.turn_ended_.notify_all();
}

Worker& Roster::Turn::take_worker() {
    {
        const std::lock_guard lock(roster_.mutex_);
        roster_.start_sweeper();
        if (!worker_.empty()) {
            roster_.dismiss(worker_, worker_.begin());
        }
        if (const auto idle = roster_.choose_idle(settings_); idle != roster_.idle_.end()) {
            worker_.splice(worker_.end(), roster_.idle_, idle);
        }
        roster_.make_room();
    }
    if (worker_.empty()) {
        roster_.start_worker(worker_, settings_.toolkit);
    }
    return worker_.front();
}

void Roster::Turn::give_back() {
    Worker& worker = worker_.front();
    worker.rest();
    if (worker.idle_memory() <= most_idle_memory) {
        const std::lock_guard lock(roster_.mutex_);
        roster_.idle_.splice(roster_.idle_.begin(), worker_);
    }
}

Roster::Roster(std::shared_ptr<Log> log, std::string worker_path, PoolTiming timing)
    : log_(std::move(log)), worker_path_(std::move(worker_path)), timing_(timing) {}

void Roster::close() noexcept {
    std::unique_lock lock(mutex_);
    while (!idle_.empty()) {
        dismiss(idle_, idle_.begin());
    }
    workers_changed_.notify_all();
    // A process that is stuck in the kernel, as on a dead network mount, is left to the sweeper.
    workers_changed_.wait_for(lock, 2s, [this] { return !has_sweeper_; });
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

void Roster::start_worker(Workers& into, const Toolkit& toolkit) {
    Worker& worker =
        into.emplace_back(worker_path_.empty() ? find_worker(own_path()) : worker_path_, toolkit);
    ++started_;
    log_->write(JITKILN_SEVERITY_DEBUG, "started worker {}", worker.process().id());
}

Roster::Workers::iterator Roster::choose_idle(const StepSettings& settings) {
    return std::find_if(idle_.begin(), idle_.end(), [&](const Worker& worker) {
        // What earlier steps left behind must not use up this one's memory limit.
        return worker.serves(settings.toolkit) &&
               (settings.memory_limit == 0 || worker.idle_memory() <= settings.memory_limit / 4);
    });
}

void Roster::make_room() {
    while (!idle_.empty() && turns_ + idle_.size() > capacity_) {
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
            if (worker->process().has_ended() || worker->idle_time() > timing_.idle) {
                dismiss(idle_, worker);
            }
        }
        dismissed_.remove_if([](Worker& worker) { return worker.process().has_ended(); });
        if (turns_ == 0 && idle_.empty() && dismissed_.empty()) {
            break;
        }
        workers_changed_.wait_for(lock, dismissed_.empty() ? 250ms : 1ms);
    }
    has_sweeper_ = false;
    workers_changed_.notify_all();
}

} // namespace kiln
