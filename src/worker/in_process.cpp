#include "worker/in_process.hpp"

#include "worker/deadline.hpp"
#include "worker/step_thread.hpp"

#include <sched.h>
#include <unistd.h>

#include <future>

namespace kiln {
namespace {

Reply run_step(const Request& request) {
    if (unshare(CLONE_FS) == 0) {
        [[maybe_unused]] const int entered = chdir(request.directory.c_str());
    }
    Reply reply;
    if (request.compile) {
        reply.compiled = compile(request.toolkit, *request.compile);
    } else if (request.link) {
        reply.linked = link(request.toolkit, *request.link);
    } else {
        reply.facts = examine_toolkit(request.toolkit);
    }
    reply.reads.uncacheable = "the files that it reads are not known";
    return reply;
}

} // namespace

Reply run_in_process(const StepSettings& settings, const Request& request) {
    const Deadline deadline(settings, request);
    const auto step =
        std::make_shared<std::packaged_task<Reply()>>([request] { return run_step(request); });
    std::future<Reply> reply = step->get_future();
    pthread_detach(start_step_thread([step] { (*step)(); }));
    while (reply.wait_for(Cancel::interval) != std::future_status::ready) {
        check_not_cancelled(settings);
        deadline.check();
    }
    return reply.get();
}

} // namespace kiln
