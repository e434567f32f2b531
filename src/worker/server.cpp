#include "worker/server.hpp"

#include "toolkit/nvrtc.hpp"
#include "worker/source_scan.hpp"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>

namespace kiln {
namespace {

// An idle worker stays in no directory of the user's, which would keep its file system busy.
class Visit {
public:
    explicit Visit(const std::string& directory)
        : directory_(directory.starts_with('/') && chdir(directory.c_str()) == 0 ? directory : "") {
        // NVRTC spells the directory in line information as $PWD does.
        setenv("PWD", directory_.empty() ? "/" : directory_.c_str(), 1);
        if (directory_.empty()) {
            leave();
        }
    }
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;
    ~Visit() { leave(); }

    /// "" if there is none, or it has been removed.
    const std::string& directory() const { return directory_; }

private:
    static void leave() { [[maybe_unused]] const int result = chdir("/"); }

    std::string directory_;
};

} // namespace

Reply Server::serve(const Request& request) {
    Reply reply;
    try {
        run_step(request, reply);
    } catch (...) {
        reply.error = current_error(request);
    }
    reply.holds_prefix = pch_.has_value();
    return reply;
}

void Server::run_step(const Request& request, Reply& reply) {
    if (!request.compile && !request.link && !request.precompile) {
        reply.facts = examine_toolkit(request.toolkit);
        return;
    }
    const Visit visit(request.directory);
    const bool exact =
        request.precompile ? request.precompile->exact : request.compile && request.compile->exact;
    Seam seam(visit.directory(), !exact);
    if (request.precompile) {
        precompile(request, seam);
        return;
    }
    try {
        if (request.compile) {
            reply.compiled = compile(request.toolkit, *request.compile, [&](const auto& input) {
                return run_compiler(request, input, seam, reply);
            });
        } else {
            reply.linked = link(request.toolkit, *request.link);
        }
    } catch (const Error&) {
        seam.check(); // the cause, if there is one
        throw;
    }
    seam.check();
    const Seam::Bypass bypass;
    reply.reads = seam.record().reads();
}

NvrtcOutput Server::run_compiler(const Request& request, const NvrtcInput& input, Seam& seam,
                                 Reply& reply) {
    const Toolkit& toolkit = request.toolkit;
    const bool exact = request.compile->exact;
    seam.record().forbid_caching(find_impurity(input));
    if (seam_works_ != true) {
        if (const auto header = find_disk_include(input); header && !trusts_seam(toolkit)) {
            seam.record().forbid_caching(fmt::format(
                "it may read {} from disk, and jitkiln cannot follow the file calls of {}", *header,
                toolkit.nvrtc));
        }
    }

    std::optional<NvrtcOutput> output;
    if (pch_ && pch_->fits(input, exact, request.directory)) {
        output = pch_->run(toolkit, input, seam);
        if (!output) {
            pch_.reset();
        }
    }
    std::vector<UsedHeader> used;
    if (output) {
        reply.used_prefix = true;
        used = pch_->used_headers();
    } else {
        output = seam.run(toolkit, input);
    }

    // Below a prefix in use, a longer one is worth making only if much has been added.
    const std::size_t precompiled_bytes = total_bytes(used);
    used.insert(used.end(), seam.used_headers().begin(), seam.used_headers().end());
    if (output->succeeded && !reply.offer && seam_works_ != false &&
        total_bytes(seam.used_headers()) > precompiled_bytes / 4 &&
        nvrtc::load(toolkit).set_pch_heap_size != nullptr) {
        reply.offer = choose_prefix(input, exact, used);
        if (reply.offer && precompiled_bytes != 0 && reply.offer->text == pch_->text()) {
            reply.offer.reset();
        }
    }
    return std::move(*output);
}

void Server::precompile(const Request& request, Seam& seam) {
    // On Linux this holds for the one thread, so the next step runs at the usual priority.
    if (request.niceness != 0) {
        setpriority(PRIO_PROCESS, syscall(SYS_gettid), request.niceness);
    }
    pch_.reset();
    if (!trusts_seam(request.toolkit)) {
        fail(JITKILN_ERROR_UNSUPPORTED, "jitkiln cannot follow the file calls of {}",
             request.toolkit.nvrtc);
    }
    pch_.emplace(request.toolkit, *request.precompile, request.directory, seam);
}

bool Server::trusts_seam(const Toolkit& toolkit) {
    if (!seam_works_) {
        seam_works_ = seam_works(toolkit);
    }
    return *seam_works_;
}

} // namespace kiln
