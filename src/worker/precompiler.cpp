#include "worker/precompiler.hpp"

#include "base/serial.hpp"
#include "base/thread.hpp"

#include <algorithm>

namespace kiln {
namespace {

constexpr std::size_t most_refusals = 64;

} // namespace

Precompiler::Precompiler(std::shared_ptr<Roster> roster, std::shared_ptr<Log> log,
                         PoolTuning tuning)
    : roster_(std::move(roster)), log_(std::move(log)), tuning_(tuning) {}

Precompiler::~Precompiler() {
    {
        const std::lock_guard lock(mutex_);
        closing_ = true;
        closed_.notify_all();
    }
    if (thread_.joinable()) {
        thread_.join();
    }
}

void Precompiler::offer(const StepSettings& settings, const CompileRequest& request,
                        std::vector<Prefix> prefixes) noexcept try {
    Order order;
    order.request.toolkit = settings.toolkit;
    order.request.directory = settings.directory;
    order.request.precompile = std::move(prefixes);
    order.request.niceness = tuning_.precompile_niceness;
    order.label = {hash(encode_request(order.request)), hash_manner(settings.directory, request),
                   order.request.precompile.front().text};
    order.due = Clock::now() + tuning_.precompile_delay;

    const Digest recipe = order.label.recipe;
    const auto is_same = [&](const Order& other) { return other.label.recipe == recipe; };
    const std::lock_guard lock(mutex_);
    if (under_way_ == recipe || std::any_of(orders_.begin(), orders_.end(), is_same) ||
        std::find(refused_.begin(), refused_.end(), recipe) != refused_.end() ||
        roster_->holds(recipe)) {
        return;
    }
    if (orders_.size() == Roster::most_prefix_holders) {
        orders_.pop_front();
    }
    orders_.push_back(std::move(order));
    if (!is_working_) {
        if (thread_.joinable()) {
            thread_.join();
        }
        thread_ = start_thread([this] { work(); });
        is_working_ = true;
    }
} catch (const std::exception&) { // NOLINT(bugprone-empty-catch): only speed is lost
}

void Precompiler::work() noexcept {
    std::unique_lock lock(mutex_);
    while (!orders_.empty() && !closing_) {
        if (Clock::now() < orders_.front().due || roster_->is_crowded()) {
            closed_.wait_for(lock, Cancel::interval);
            continue;
        }
        try {
            const Order order = std::move(orders_.front());
            orders_.pop_front();
            under_way_ = order.label.recipe;
            lock.unlock();
            const bool may_retry = carry_out(order);
            lock.lock();
            if (!may_retry) {
                refused_.push_front(order.label.recipe);
                refused_.resize(std::min(refused_.size(), most_refusals));
            }
        } catch (const std::exception&) {
            if (!lock.owns_lock()) {
                lock.lock();
            }
        }
        under_way_.reset();
    }
    is_working_ = false;
}

bool Precompiler::carry_out(const Order& order) {
    const std::string& name = order.request.precompile.front().name;
    StepSettings settings;
    settings.toolkit = order.request.toolkit;
    settings.should_stop = [this] { return closing_ || roster_->is_crowded(); };
    try {
        Roster::Lease lease(*roster_);
        Worker& worker = lease.start_worker(settings.toolkit);
        // A new worker gives a reply or throws.
        const Reply reply = worker.run(settings, order.request).value_or(Reply());
        if (reply.error) {
            throw Error(*reply.error);
        }
        worker.prefix = order.label;
        lease.give_back();
    } catch (const Error& error) {
        const bool is_abandoned = error.status == JITKILN_ERROR_CANCELLED;
        log_->write(JITKILN_SEVERITY_DEBUG, "did not precompile the includes of '{}': {}", name,
                    is_abandoned ? "a build needs the place" : error.message);
        return is_abandoned;
    }
    log_->write(JITKILN_SEVERITY_DEBUG, "precompiled the includes of '{}'", name);
    return true;
}

} // namespace kiln
