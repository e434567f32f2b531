#pragma once

#include "pool/worker.hpp"

#include <condition_variable>
#include <list>
#include <mutex>

namespace kiln {

/// The workers of a pool: whose turn it is, which worker gets a step, and when a worker ends.
/// A thread of its own, which exists only while there are workers, ends idle ones and reaps them.
class Roster : public std::enable_shared_from_this<Roster> {
    // Workers move between lists by splicing, which cannot fail, so none is ever lost.
    using Workers = std::list<Worker>;

public:
    /// The right to run one step.
    class Turn {
    public:
        /// Waits for those that came earlier, and for a free place. Throws JITKILN_ERROR_CANCELLED.
        Turn(Roster& roster, const StepSettings& settings);
        Turn(const Turn&) = delete;
        Turn& operator=(const Turn&) = delete;
        ~Turn();

    private:
        Roster& roster_;
    };

    /// The use of one worker, which is ended with the lease unless it is given back.
    class Lease {
    public:
        explicit Lease(Roster& roster);
        Lease(const Lease&) = delete;
        Lease& operator=(const Lease&) = delete;
        ~Lease();

        /// How well an idle worker suits a step: the more the better, and 0 is not at all.
        using Merit = std::function<std::size_t(const Worker&)>;

        /// Null if no idle worker suits.
        Worker* take_idle_worker(const Merit& merit);
        /// Ends idle workers as far as it must to stay within the count. Throws SpawnFailure.
        Worker& start_worker(const Toolkit& toolkit);
        void give_back();

    private:
        Roster& roster_;
        Workers worker_; // at most one
        bool is_counted_ = true;
    };

    Roster(std::shared_ptr<Log> log, std::string worker_path, PoolTuning tuning);

    /// Ends every worker. No lease may be left.
    void close() noexcept;

    std::uint64_t workers_started() const { return started_; }

private:
    std::uint32_t capacity_for(const StepSettings& settings);
    void sweep() noexcept;

    // These need the lock.
    void make_room();
    void dismiss(Workers& from, Workers::iterator worker);
    void start_sweeper();

    const std::shared_ptr<Log> log_;
    const std::string worker_path_;
    const PoolTuning tuning_;
    std::atomic<std::uint64_t> started_{0};
    std::atomic<std::uint32_t> default_capacity_{0};

    std::mutex mutex_;
    std::condition_variable turn_ended_;
    std::condition_variable workers_changed_;
    std::list<const Turn*> queue_;
    std::size_t turns_ = 0;
    std::size_t leases_ = 0;
    std::size_t capacity_ = 1; // as the latest step set it
    Workers idle_;             // the most recently used first
    Workers dismissed_;        // killed, and not yet reaped
    bool has_sweeper_ = false;
};

} // namespace kiln
