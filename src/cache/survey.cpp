#include "cache/survey.hpp"

#include "base/cancel.hpp"
#include "base/file.hpp"
#include "base/thread.hpp"

#include <fcntl.h>
#include <sched.h>

#include <algorithm>
#include <atomic>

namespace kiln {
namespace {

using namespace std::chrono_literals;
using Kind = Dependency::Kind;

// Asks about the names in one folder.
class Probe {
public:
    Probe(const Folder& folder, const std::string& directory)
        : path_(resolve(directory, folder.prefix)), prefix_size_(path_.size()) {
        // Walking a long path costs more than the rest of a `stat`, but opening costs two calls.
        constexpr std::size_t worth_opening = 6;
        if (folder.dependencies.size() >= worth_opening) {
            opened_ = Descriptor(open(path_.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
        }
    }

    bool confirms(const Dependency& dependency) {
        const bool needs_stamp =
            dependency.kind == Kind::content || dependency.kind == Kind::library;
        if (dependency.name.empty() || (needs_stamp && dependency.stamp == Stamp{})) {
            return false;
        }
        path_.resize(opened_ ? 0 : prefix_size_);
        path_ += dependency.name;
        struct stat status {};
        if (fstatat(opened_ ? opened_.get() : AT_FDCWD, path_.c_str(), &status, 0) != 0) {
            return dependency.kind == Kind::absent && (errno == ENOENT || errno == ENOTDIR);
        }
        return needs_stamp ? dependency.stamp.matches(status)
                           : dependency.kind == Kind::present && S_ISREG(status.st_mode);
    }

private:
    std::string path_;
    std::size_t prefix_size_;
    Descriptor opened_;
};

// The caller goes forward through every dependency that is not yet confirmed, while assistants take
// folders from the end. So the answer never depends on an assistant being scheduled.
struct Progress {
    Progress(ManifestPtr surveyed, std::string start)
        : manifest(std::move(surveyed)), directory(std::move(start)) {
        firsts.push_back(0);
        for (const Folder& folder : manifest->folders) {
            firsts.push_back(firsts.back() + folder.dependencies.size());
        }
        confirmed = std::vector<std::atomic<bool>>(firsts.back());
    }

    ManifestPtr manifest;
    std::string directory;
    std::vector<std::size_t> firsts; // where each folder starts in `confirmed`, then the total
    std::vector<std::atomic<bool>> confirmed;
    std::atomic<std::size_t> reached{0}; // by the caller, in `confirmed`
    std::atomic<std::size_t> folders_taken{0};
};

void assist(Progress& progress) {
    const std::vector<Folder>& folders = progress.manifest->folders;
    for (std::size_t taken = 0; (taken = ++progress.folders_taken) <= folders.size();) {
        const std::size_t at = folders.size() - taken;
        std::optional<Probe> probe;
        for (std::size_t index = folders[at].dependencies.size(); index-- > 0;) {
            const std::size_t place = progress.firsts[at] + index;
            if (place <= progress.reached.load(std::memory_order_relaxed)) {
                return;
            }
            if (!probe) {
                probe.emplace(folders[at], progress.directory);
            }
            progress.confirmed[place].store(probe->confirms(folders[at].dependencies[index]),
                                            std::memory_order_release);
        }
    }
}

// Each starts the next, since starting a thread takes as long as a hundred calls. What an assistant
// fails to do, the caller does.
void start_assistants(const std::shared_ptr<Progress>& progress, int count) noexcept {
    const auto body = [progress, count] {
        try {
            start_assistants(progress, count - 1);
            assist(*progress);
        } catch (const std::bad_alloc&) {
            return;
        }
    };
    try {
        if (count > 0) {
            start_thread(body).detach();
        }
    } catch (const std::exception&) {
        return;
    }
}

int assistants_for(Clock::duration work_left) {
    if (work_left < 600us) {
        return 0;
    }
    // Calls this slow are waiting for a server, and need no core.
    if (work_left > 10ms) {
        return 7;
    }
    cpu_set_t cores;
    const int spare = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) - 1 : 3;
    return std::min({spare, static_cast<int>(work_left / 300us), 4});
}

} // namespace

std::vector<Doubt> survey(const ManifestPtr& manifest, const std::string& directory) {
    constexpr std::size_t sample = 32;
    const auto progress = std::make_shared<Progress>(manifest, directory);
    const std::size_t total = progress->firsts.back();
    const Clock::time_point start = Clock::now();
    std::vector<Doubt> doubts;
    for (std::size_t at = 0; at < manifest->folders.size(); ++at) {
        const Folder& folder = manifest->folders[at];
        std::optional<Probe> probe;
        for (std::size_t index = 0; index < folder.dependencies.size(); ++index) {
            const std::size_t place = progress->firsts[at] + index;
            progress->reached.store(place, std::memory_order_relaxed);
            if (place == sample && total > 4 * sample) {
                const auto samples_left = static_cast<Clock::rep>(total / sample - 1);
                start_assistants(progress, assistants_for((Clock::now() - start) * samples_left));
            }
            if (progress->confirmed[place].load(std::memory_order_acquire)) {
                continue;
            }
            if (!probe) {
                probe.emplace(folder, directory);
            }
            if (!probe->confirms(folder.dependencies[index])) {
                doubts.push_back({at, index});
            }
        }
    }
    return doubts;
}

} // namespace kiln
