#include "build/job.hpp"

#include "base/file.hpp"
#include "base/thread.hpp"

#include <sys/eventfd.h>
#include <unistd.h>

#include <cerrno>
#include <cmath>
#include <condition_variable>

namespace kiln {

// Shared with the thread, which a cancelled job leaves behind.
struct Job::State {
    std::shared_ptr<Compiler> compiler;
    std::shared_ptr<Cancel> cancel = std::make_shared<Cancel>();
    pid_t process = getpid();

    std::mutex mutex;
    std::condition_variable changed;
    std::atomic<bool> ended{false}; // the next two never change once this is set
    BinaryPtr binary;
    std::exception_ptr error; // with no binary either, the job was cancelled
    Descriptor event;         // made on demand

    void end(BinaryPtr result, std::exception_ptr failure) {
        const std::lock_guard lock(mutex);
        if (ended) {
            return;
        }
        binary = std::move(result);
        error = std::move(failure);
        ended = true;
        if (event) {
            eventfd_write(event.get(), 1);
        }
        changed.notify_all();
    }

    // A forked child has no thread to end the job, and shares the descriptor with its parent.
    bool is_inherited() const { return getpid() != process; }

    void check_process() const {
        if (is_inherited()) {
            fail(JITKILN_ERROR_UNSUPPORTED,
                 "this job belongs to the process that forked this one; start it again here");
        }
    }
};

Job::Job(std::shared_ptr<Compiler> compiler, Work work) : state_(std::make_shared<State>()) {
    state_->compiler = std::move(compiler);
    try {
        start_thread([state = state_, work = std::move(work)] {
            try {
                state->end(work(state->cancel), nullptr);
            } catch (...) {
                state->end(nullptr, std::current_exception());
            }
        }).detach();
    } catch (const std::system_error& error) {
        fail(JITKILN_ERROR_LIMIT, "cannot start a thread for the job: {}", error.what());
    }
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
    constexpr double for_ever = 1e9; // a longer time would overflow the clock
    std::unique_lock lock(state_->mutex);
    if (seconds > for_ever) {
        state_->changed.wait(lock, has_ended);
        return true;
    }
    return seconds > 0 &&
           state_->changed.wait_for(lock, std::chrono::duration<double>(seconds), has_ended);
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
    if (!state_->ended && !state_->is_inherited()) {
        state_->cancel->request();
        state_->end(nullptr, nullptr);
    }
}

BinaryPtr Job::binary() {
    wait(HUGE_VAL);
    if (state_->error) {
        std::rethrow_exception(state_->error);
    }
    if (!state_->binary) {
        fail(JITKILN_ERROR_CANCELLED, "the build was cancelled");
    }
    return state_->binary;
}

const std::shared_ptr<Compiler>& Job::compiler() const {
    return state_->compiler;
}

} // namespace kiln
