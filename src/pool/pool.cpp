#include "pool/pool.hpp"

#include "pool/in_process.hpp"
#include "pool/roster.hpp"

#include <unistd.h>

namespace kiln {
namespace {

// After these a worker's state is in doubt.
bool spoils_worker(const std::optional<Error>& error) {
    return error && (error->status == JITKILN_ERROR_OUT_OF_MEMORY ||
                     error->status == JITKILN_ERROR_INTERNAL);
}

Roster::Lease::Merit merit_for(const StepSettings& settings) {
    return [&settings](const Worker& worker) -> std::size_t {
        // What earlier steps left behind must not use up this one's memory limit.
        return worker.serves(settings.toolkit) &&
               (settings.memory_limit == 0 || worker.idle_memory() <= settings.memory_limit / 4);
    };
}

Request request_for(const StepSettings& settings) {
    Request request;
    request.toolkit = settings.toolkit;
    request.directory = settings.directory;
    return request;
}

} // namespace

struct Pool::State {
    State(std::shared_ptr<Log> shared_log, std::string path, PoolTuning times)
        : log(std::move(shared_log)), worker_path(std::move(path)), tuning(times) {}

    Reply run(const StepSettings& settings, const Request& request) {
        Reply reply = owner == getpid()
                          ? run_in_turn(settings, request)
                          : Pool(log, worker_path, tuning).state_->run_in_turn(settings, request);
        if (reply.error) {
            throw std::move(*reply.error);
        }
        return reply;
    }

    Reply run_in_turn(const StepSettings& settings, const Request& request) {
        const Roster::Turn turn(*roster, settings);
        if (!settings.in_process) {
            try {
                return run_in_worker(settings, request);
            } catch (const SpawnFailure& failure) {
                log->write(has_warned.exchange(true) ? JITKILN_SEVERITY_DEBUG
                                                     : JITKILN_SEVERITY_WARNING,
                           "{}; running the compilers in this process, with no crash isolation "
                           "and no memory limit",
                           failure.message);
            }
        }
        return run_in_process(settings, request);
    }

    Reply run_in_worker(const StepSettings& settings, const Request& request) {
        // Each round uses up an idle worker, and a new one gives a reply or throws.
        for (;;) {
            Roster::Lease lease(*roster);
            Worker* idle = lease.take_idle_worker(merit_for(settings));
            Worker& worker = idle != nullptr ? *idle : lease.start_worker(settings.toolkit);
            if (std::optional<Reply> reply = worker.run(settings, request)) {
                if (!reply->is_spent && !spoils_worker(reply->error)) {
                    lease.give_back();
                }
                return std::move(*reply);
            }
        }
    }

    const std::shared_ptr<Log> log;
    const std::string worker_path;
    const PoolTuning tuning;
    const pid_t owner = getpid();
    const std::shared_ptr<Roster> roster = std::make_shared<Roster>(log, worker_path, tuning);
    std::atomic<bool> has_warned{false};
};

Pool::Pool(std::shared_ptr<Log> log, std::string worker_path, PoolTuning tuning)
    : state_(std::make_unique<State>(std::move(log), std::move(worker_path), tuning)) {}

Pool::~Pool() {
    if (state_->owner == getpid()) {
        state_->roster->close();
    } else {
        // The workers are the parent's, and a thread that did not survive may hold the lock.
        [[maybe_unused]] const State* const abandoned = state_.release();
    }
}

Step<CompileResult> Pool::compile(const StepSettings& settings, const CompileRequest& request) {
    Request message = request_for(settings);
    message.compile = request;
    Reply reply = state_->run(settings, message);
    return {std::move(reply.compiled), std::move(reply.reads)};
}

Step<LinkResult> Pool::link(const StepSettings& settings, const LinkRequest& request) {
    Request message = request_for(settings);
    message.link = request;
    Reply reply = state_->run(settings, message);
    return {std::move(reply.linked), std::move(reply.reads)};
}

ToolkitFacts Pool::examine_toolkit(const StepSettings& settings) {
    return state_->run(settings, request_for(settings)).facts;
}

std::uint64_t Pool::workers_started() const {
    return state_->roster->workers_started();
}

} // namespace kiln
