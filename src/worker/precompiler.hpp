#pragma once

#include "worker/roster.hpp"

#include <deque>
#include <thread>

namespace kiln {

/// Has workers precompile the includes of recent compiles: one at a time, a little after the
/// compile, and only while the pool has a place to spare. Thread-safe.
class Precompiler {
public:
    Precompiler(std::shared_ptr<Roster> roster, std::shared_ptr<Log> log, PoolTuning tuning);
    Precompiler(const Precompiler&) = delete;
    Precompiler& operator=(const Precompiler&) = delete;
    /// Abandons what is under way.
    ~Precompiler();

    /// Asks for a worker that holds `prefixes`, unless there is one or it has proved impossible.
    /// The step has its result already, so a failure here is ignored.
    void offer(const StepSettings& settings, const CompileRequest& request,
               std::vector<Prefix> prefixes) noexcept;

private:
    struct Order {
        Request request;
        PrefixLabel label;
        Clock::time_point due;
    };

    void work() noexcept;
    /// False if it is not worth trying again.
    bool carry_out(const Order& order);

    const std::shared_ptr<Roster> roster_;
    const std::shared_ptr<Log> log_;
    const PoolTuning tuning_;
    std::atomic<bool> closing_{false};

    std::mutex mutex_;
    std::condition_variable closed_;
    std::deque<Order> orders_;
    std::optional<Digest> under_way_;
    std::deque<Digest> refused_;
    std::thread thread_;
    bool is_working_ = false;
};

} // namespace kiln
