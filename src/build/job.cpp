#include "build/job.hpp"

#include "base/executor.hpp"
#include "base/file.hpp"

#include <sys/eventfd.h>

#include <cerrno>
#include <cmath>
#include <condition_variable>

namespace kiln {

// Shared with the task, which a cancelled job leaves behind.
struct Job::State {
    std::shared_ptr<Compiler> compiler;
    std::stop_source stop;
    CreatingProcess process;

    std::mutex mutex;
    std::condition_variable changed;
    std::atomic<bool> ended{false}; // the next two never change once this is set
    BinaryPtr binary;
    std::exception_ptr error;         // with no binary either, the job was cancelled
    Descriptor event;                 // made on demand
    std::shared_ptr<const Work> work; // until the job ends

    void run() {
        std::unique_lock lock(mutex);
        const std::shared_ptr<const Work> wanted = work;
        lock.unlock();
        try {
            end(wanted ? (*wanted)(stop.get_token()) : nullptr, nullptr);
        } catch (const Postponed&) {
            throw;
        } catch (...) {
            end(nullptr, std::current_exception());
        }
    }

    void end(BinaryPtr result, std::exception_ptr failure) {
        std::shared_ptr<const Work> finished; // destroyed after the mutex is released
        const std::lock_guard lock(mutex);
        if (ended) {
            return;
        }
        binary = std::move(result);
        error = std::move(failure);
        finished = std::move(work);
        ended = true;
        if (event) {
            eventfd_write(event.get(), 1);
        }
        changed.notify_all();
    }

    // A forked child has no thread to end the job, and shares the descriptor with its parent.
    void check_process() const {
        if (!process.is_this_one()) {
            fail(JITKILN_ERROR_UNSUPPORTED,
                 "this job belongs to the process that forked this one; start it again here");
        }
    }
};

Job::Job(std::shared_ptr<Compiler> compiler, Work work) : state_(std::make_shared<State>()) {
    state_->compiler = std::move(compiler);
    state_->work = std::make_shared<const Work>(std::move(work));
    run_in_background([state = state_] { state->run(); });
}

Job::~Job() {
    cancel();
}

bool Job::wait(double seconds) {
    if (std::isnan(seconds)) {
        fail(JITKILN_ERROR_INVALID_ARGUMENT, "the time to wait is not a number");
    }
    const auto has_ended = [this] { return state_->ended.load(); };
    if (has_ended()) {
        return true;
    }
    state_->check_process();
    if (seconds > 0) {
        std::unique_lock lock(state_->mutex);
        state_->changed.wait_until(lock, deadline_after(seconds), has_ended);
    }
    return has_ended();
}

int Job::descriptor() {
    state_->check_process();
    const std::lock_guard lock(state_->mutex);
    if (!state_->event) {
        const int fd = eventfd(state_->ended ? 1 : 0, EFD_CLOEXEC | EFD_NONBLOCK);
        if (fd < 0) {
            fail(JITKILN_ERROR_IO, "cannot make a descriptor for the job: {}",
                 system_message(errno));
        }
        state_->event = Descriptor(fd);
    }
    return state_->event.get();
}

void Job::cancel() {
    if (!state_->ended && state_->process.is_this_one()) {
        state_->end(nullptr, nullptr);
        state_->stop.request_stop();
    }
}

BinaryPtr Job::binary() {
    wait(HUGE_VAL);
    if (state_->error) {
        std::rethrow_exception(state_->error);
    }
    if (!state_->binary) {
        fail_cancelled();
    }
    return state_->binary;
}

const std::shared_ptr<Compiler>& Job::compiler() const {
    return state_->compiler;
}

} // namespace kiln
