#pragma once

#include "worker/worker.hpp"

#include <condition_variable>
#include <list>
#include <mutex>

namespace kiln {

/// The workers of a pool: whose turn it is, which worker gets a step, and when a worker ends.
/// A thread of its own, which exists only while there are workers, ends idle ones and reaps them.
class Roster : public std::enable_shared_from_this<Roster> {
public:
    /// The right to run one step. A worker that is not given back is ended with the turn.
    class Turn {
    public:
        /// Waits for those that came earlier, and for a free place. Throws JITKILN_ERROR_CANCELLED.
        Turn(Roster& roster, const StepSettings& settings);
        Turn(const Turn&) = delete;
        Turn& operator=(const Turn&) = delete;
        ~Turn();

        /// Takes an idle worker or starts one, in place of any that it has. Throws SpawnFailure.
        Worker& take_worker();
        void give_back();

    private:
        Roster& roster_;
        const StepSettings& settings_;
        std::list<Worker> worker_; // at most one
    };

    Roster(std::shared_ptr<Log> log, std::string worker_path, PoolTiming timing);

    /// Ends every worker. No turn may be left.
    void close() noexcept;

    std::uint64_t workers_started() const { return started_; }

private:
    // Workers move between lists by splicing, which cannot fail, so none is ever lost.
    using Workers = std::list<Worker>;

    std::uint32_t capacity_for(const StepSettings& settings);
    void start_worker(Workers& into, const Toolkit& toolkit);
    void sweep() noexcept;

    // These need the lock.
    Workers::iterator choose_idle(const StepSettings& settings);
    void make_room();
    void dismiss(Workers& from, Workers::iterator worker);
    void start_sweeper();

    const std::shared_ptr<Log> log_;
    const std::string worker_path_;
    const PoolTiming timing_;
    std::atomic<std::uint64_t> started_{0};
    std::atomic<std::uint32_t> default_capacity_{0};

    std::mutex mutex_;
    std::condition_variable turn_ended_;
    std::condition_variable workers_changed_;
    std::list<const Turn*> queue_;
    std::uint32_t turns_ = 0;
    std::uint32_t capacity_ = 1; // as the latest step set it
    Workers idle_;               // the most recently used first
    Workers dismissed_;          // killed, and not yet reaped
    bool has_sweeper_ = false;
};

} // namespace kiln
