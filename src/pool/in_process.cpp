#include "pool/in_process.hpp"

#include "base/file.hpp"
#include "pool/run_step.hpp"
#include "pool/step_thread.hpp"

#include <sched.h>
#include <unistd.h>

namespace kiln {
namespace {

// Moves this thread alone. Whether relative paths now mean what the request means by them.
bool enter(const std::string& directory) {
    if (directory == working_directory()) {
        // The host may move on while the step runs.
        unshare(CLONE_FS);
        return true;
    }
    // With no directory, relative paths must find nothing, and no header is found under /proc.
    return unshare(CLONE_FS) == 0 && (chdir(directory.c_str()) == 0 || chdir("/proc") == 0);
}

// Shared with the step's thread, which a cancelled step leaves behind.
struct Handover {
    std::mutex mutex;
    std::condition_variable_any filled;
    std::optional<Reply> reply;
};

} // namespace

Reply run_in_process(const Request& request, const StepLimits& limits) {
    const Clock::time_point deadline = deadline_after(limits.seconds);
    const auto handover = std::make_shared<Handover>();
    pthread_detach(start_step_thread([request, handover] {
        Reply reply;
        try {
            reply = run_step(request, enter(request.directory) ? request.directory : "",
                             FileTrace::Scope::thread);
        } catch (...) {
            reply.error = current_error(request.call);
        }
        const std::lock_guard lock(handover->mutex);
        handover->reply = std::move(reply);
        handover->filled.notify_all();
    }));
    std::unique_lock lock(handover->mutex);
    if (!handover->filled.wait_until(lock, limits.stop, deadline,
                                     [&] { return handover->reply.has_value(); })) {
        check_not_cancelled(limits.stop);
        fail_timed_out(request.call, limits);
    }
    return std::move(*handover->reply);
}

} // namespace kiln
