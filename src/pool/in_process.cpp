#include "pool/in_process.hpp"

#include "base/file.hpp"
#include "pool/deadline.hpp"
#include "pool/run_step.hpp"
#include "pool/step_thread.hpp"

#include <sched.h>
#include <unistd.h>

#include <future>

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

} // namespace

Reply run_in_process(const StepSettings& settings, const Request& request) {
    const Deadline deadline(settings, request);
    const auto step = std::make_shared<std::packaged_task<Reply()>>([request] {
        return run_step(request, enter(request.directory) ? request.directory : "",
                        FileTrace::Scope::thread);
    });
    std::future<Reply> reply = step->get_future();
    pthread_detach(start_step_thread([step] { (*step)(); }));
    while (reply.wait_for(Cancel::interval) != std::future_status::ready) {
        check_not_cancelled(settings);
        deadline.check();
    }
    return reply.get();
}

} // namespace kiln
