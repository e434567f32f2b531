#include "worker/server.hpp"

#include "toolkit/nvrtc.hpp"
#include "worker/source_scan.hpp"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

namespace kiln {
namespace {

// An idle worker stays in no directory of the user's, which would keep its file system busy.
class Visit {
public:
    explicit Visit(const std::string& directory) : directory_(enter(directory) ? directory : "") {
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
    static bool enter(const std::string& directory) {
        const bool is_named = directory.starts_with('/');
        const bool has_entered = is_named && chdir(directory.c_str()) == 0;
        if (const int code = errno; is_named && !has_entered && !means_no_file(code)) {
            fail(JITKILN_ERROR_IO, "cannot enter '{}': {}", directory, system_message(code));
        }
        return has_entered;
    }
    static void leave() { [[maybe_unused]] const int result = chdir("/"); }

    std::string directory_;
};

Seam::Use seam_use(bool exact) {
    return exact ? Seam::Use::exact_compile : Seam::Use::compile;
}

// A compile may run NVRTC several times, as when it has to set host code aside.
void add_prefix(std::vector<Prefix>& prefixes, std::optional<Prefix> prefix) {
    constexpr std::size_t most = 3;
    if (prefix && prefixes.size() < most &&
        std::find(prefixes.begin(), prefixes.end(), *prefix) == prefixes.end()) {
        prefixes.push_back(std::move(*prefix));
    }
}

} // namespace

Reply Server::serve(const Request& request) {
    Reply reply;
    try {
        run_step(request, reply);
    } catch (...) {
        reply.error = current_error(request);
    }
    reply.holds_prefix = !pchs_.empty();
    reply.is_spent = !can_link_again();
    return reply;
}

void Server::run_step(const Request& request, Reply& reply) {
    if (!request.compile && !request.link && request.precompile.empty()) {
        reply.facts = examine_toolkit(request.toolkit);
        return;
    }
    const Visit visit(request.directory);
    if (!request.precompile.empty()) {
        precompile(request, visit.directory());
        return;
    }
    Seam seam(visit.directory(),
              request.compile ? seam_use(request.compile->exact) : Seam::Use::link);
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
    std::vector<UsedHeader> used;
    const auto pch = std::find_if(pchs_.begin(), pchs_.end(), [&](const PrecompiledHeader& each) {
        return each.fits(input, exact, request.directory);
    });
    if (pch != pchs_.end()) {
        output = pch->run(toolkit, input, seam);
        if (output) {
            reply.used_prefix = true;
            used = pch->used_headers();
        } else {
            pchs_.clear();
        }
    }
    if (!output) {
        output = seam.run(toolkit, input);
    }

    if (seam_works_ != false && nvrtc::load(toolkit).set_pch_heap_size != nullptr) {
        used.insert(used.end(), seam.used_headers().begin(), seam.used_headers().end());
        add_prefix(reply.prefixes, choose_prefix(input, exact, used));
    }
    return std::move(*output);
}

void Server::precompile(const Request& request, const std::string& directory) {
    // On Linux this holds for the one thread, so the next step runs at the usual priority.
    if (request.niceness != 0) {
        setpriority(PRIO_PROCESS, syscall(SYS_gettid), request.niceness);
    }
    pchs_.clear();
    if (!trusts_seam(request.toolkit)) {
        fail(JITKILN_ERROR_UNSUPPORTED, "jitkiln cannot follow the file calls of {}",
             request.toolkit.nvrtc);
    }
    for (const Prefix& prefix : request.precompile) {
        try {
            Seam seam(directory, seam_use(prefix.exact));
            pchs_.emplace_back(request.toolkit, prefix, request.directory, seam);
        } catch (const Error&) {
            if (pchs_.empty() && &prefix == &request.precompile.back()) {
                throw;
            }
        }
    }
}

bool Server::trusts_seam(const Toolkit& toolkit) {
    if (!seam_works_) {
        seam_works_ = seam_works(toolkit);
    }
    return *seam_works_;
}

} // namespace kiln
