#include "worker/in_process.hpp"

#include "base/file.hpp"
#include "base/text.hpp"
#include "compile/encoding.hpp"
#include "worker/deadline.hpp"
#include "worker/source_scan.hpp"
#include "worker/step_thread.hpp"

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

std::string find_option_file(const std::vector<std::string>& options) {
    for (const std::string& word : options) {
        if (contains(word, "-options-file") || contains(word, "-optf")) {
            return fmt::format("the option '{}' reads a file, and it ran in this process", word);
        }
    }
    return "";
}

NvrtcInput as_given(const CompileRequest& request) {
    const auto clean = [&](const std::string& name, const Blob& text) {
        std::optional<std::string> changed;
        if (!request.exact) {
            changed = clean_text(text.view(), name);
        }
        return changed ? Blob(std::move(*changed)) : text;
    };
    NvrtcInput input;
    input.text = clean(request.name, request.text).view();
    for (const auto& [name, text] : request.headers) {
        input.headers[name] = clean(name, text);
    }
    input.options = request.options;
    return input;
}

Reply run_compile(const Request& request) {
    const bool in_directory = enter(request.directory);
    Reply reply;
    std::string& reason = reply.reads.uncacheable;
    reason = find_option_file(request.compile->options);
    // compile() may itself read a header from disk, and hand it to NVRTC in memory.
    const auto requested = find_disk_include(as_given(*request.compile));
    reply.compiled = compile(request.toolkit, *request.compile, [&](const NvrtcInput& input) {
        const auto header = requested ? requested : find_disk_include(input);
        if (header && !in_directory) {
            fail(JITKILN_ERROR_UNSUPPORTED,
                 "cannot look for {} from '{}': this process has left that directory, and may not "
                 "give a thread one of its own; stay in it until the build ends, or use workers",
                 *header, request.directory);
        }
        if (reason.empty()) {
            reason = header ? fmt::format("it may read {} from disk, and it ran in this process, "
                                          "where the files that it reads cannot be learnt",
                                          *header)
                            : find_impurity(input);
        }
        return run_nvrtc(request.toolkit, input);
    });
    return reply;
}

Reply run_step(const Request& request) {
    Reply reply;
    try {
        if (request.compile) {
            reply = run_compile(request);
        } else if (request.link) {
            enter(request.directory);
            reply.linked = link(request.toolkit, *request.link);
            reply.reads.uncacheable = find_option_file(request.link->options);
        } else {
            reply.facts = examine_toolkit(request.toolkit);
        }
    } catch (const Error& error) {
        reply.error = error;
    }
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
