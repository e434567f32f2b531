#include "base/executor.hpp"

#include "base/error.hpp"
#include "base/per_process.hpp"
#include "base/thread.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <condition_variable>
#include <list>
#include <map>
#include <mutex>
#include <utility>

namespace kiln {
namespace {

std::size_t thread_limit() {
    std::size_t most = std::max(64U, 4 * allowed_cores());
    // A thread reserves a stack and 64 MiB for malloc, and most of `ulimit -v` is the host's.
    constexpr std::size_t addresses_each = std::size_t{256} << 20U;
    if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0) {
        most = std::clamp<std::size_t>(limit.rlim_cur / addresses_each, 4, most);
    }
    return most;
}

// All but `body` is guarded by the executor's mutex.
struct Task {
    std::function<void()> body;
    const void* line = nullptr; // where it has a place, or wants one if it is postponed
    bool is_postponed = false;
    bool is_committed = false;
};

// Tasks move between lists by splicing, which cannot fail, so none is ever lost.
using Tasks = std::list<Task>;

// The threads that help in a task's parallel_for() point to that task too.
thread_local Task* current_task = nullptr;
thread_local bool is_executor_thread = false;

class Executor {
public:
    static Executor& instance() { return PerProcess<Executor>::global(); }

    void add_task(std::function<void()> body) {
        const std::lock_guard lock(mutex_);
        ready_.push_back({std::move(body)});
        if (!start_thread_if_allowed() && threads_ == 0) {
            ready_.pop_back();
            fail(JITKILN_ERROR_OUT_OF_MEMORY,
                 "cannot start a thread for the job; raise the limit on "
                 "processes (ulimit -u) or on address space (ulimit -v)");
        }
    }

    /// Helpers may run late or never.
    void add_helpers(std::size_t count, const std::function<void()>& body) {
        const std::lock_guard lock(mutex_);
        for (std::size_t i = 0; i < std::min(count, most_helpers()); ++i) {
            helpers_.emplace_back(&body, body);
        }
        start_next_helper();
    }

    void drop_helpers(const std::function<void()>& body) {
        const std::lock_guard lock(mutex_);
        helpers_.remove_if([&](const auto& helper) { return helper.first == &body; });
    }

    void take_place(Task& task, const void* slow_thing, std::size_t places) {
        const std::lock_guard lock(mutex_);
        if (!task.is_postponed && !task.is_committed && task.line != slow_thing) {
            leave_line(task);
            Line& line = lines_[slow_thing];
            line.places = std::clamp<std::size_t>(places, 1, most_threads_ / 2);
            task.line = slow_thing;
            task.is_postponed = line.taken >= line.places;
            line.taken += task.is_postponed ? 0 : 1;
            line.unwinding += task.is_postponed ? 1 : 0;
        }
        if (task.is_postponed) {
            throw Postponed();
        }
    }

    void commit(Task& task) {
        const std::lock_guard lock(mutex_);
        if (task.is_postponed) {
            throw Postponed();
        }
        task.is_committed = true;
    }

private:
    struct Line {
        std::size_t places = 0;
        std::size_t taken = 0;
        std::size_t unwinding = 0; // tasks that are on their way into `postponed`
        Tasks postponed;
    };

    // With half of the threads in one line and a quarter helping, a quarter is left for new tasks.
    std::size_t most_helpers() const { return most_threads_ / 4; }

    bool start_thread_if_allowed() noexcept {
        if (threads_ >= most_threads_) {
            return false;
        }
        try {
            start_thread([this] { work(); }).detach();
        } catch (const std::exception&) {
            return false; // fewer threads do the same work
        }
        ++threads_;
        return true;
    }

    // Each helper starts the next, so that the caller pays for one thread and gets to its work.
    void start_next_helper() {
        if (!helpers_.empty() && helping_ < most_helpers()) {
            start_thread_if_allowed();
        }
    }

    void leave_line(Task& task) {
        if (const auto line = lines_.find(std::exchange(task.line, nullptr));
            line != lines_.end()) {
            --line->second.taken;
            fill_places(line);
        }
    }

    void fill_places(std::map<const void*, Line>::iterator found) {
        Line& line = found->second;
        for (; line.taken < line.places && !line.postponed.empty(); ++line.taken) {
            line.postponed.front().is_postponed = false;
            ready_.splice(ready_.begin(), line.postponed, line.postponed.begin());
            start_thread_if_allowed();
        }
        if (line.taken + line.unwinding == 0) {
            lines_.erase(found);
        }
    }

    void run_next_task(std::unique_lock<std::mutex>& lock) {
        Tasks own;
        own.splice(own.end(), ready_, ready_.begin());
        Task& task = own.front();
        lock.unlock();
        current_task = &task;
        try {
            task.body();
            task.body = nullptr; // what it holds may be slow to destroy, so not under the lock
        } catch (const Postponed&) {
            // The task says so itself.
        }
        current_task = nullptr;
        lock.lock();
        if (!task.is_postponed) {
            leave_line(task);
            return;
        }
        const auto line = lines_.find(task.line);
        --line->second.unwinding;
        if (task.body) {
            line->second.postponed.splice(line->second.postponed.end(), own);
        }
        fill_places(line);
    }

    void run_next_helper(std::unique_lock<std::mutex>& lock) {
        const std::function<void()> body = std::move(helpers_.front().second);
        helpers_.pop_front();
        ++helping_;
        start_next_helper();
        lock.unlock();
        body();
        lock.lock();
        --helping_;
    }

    void work() {
        is_executor_thread = true;
        std::unique_lock lock(mutex_);
        for (;;) {
            if (!helpers_.empty() && helping_ < most_helpers()) {
                run_next_helper(lock);
            } else if (!ready_.empty()) {
                run_next_task(lock);
            } else {
                --threads_;
                return;
            }
        }
    }

    const std::size_t most_threads_ = thread_limit();
    std::mutex mutex_;
    std::size_t threads_ = 0;
    std::size_t helping_ = 0;
    Tasks ready_;
    std::list<std::pair<const void*, std::function<void()>>> helpers_; // each with its caller
    std::map<const void*, Line> lines_;
};

// One parallel_for(). A helper that starts after the caller has left finds nothing to do.
class Loop {
public:
    Loop(std::size_t count, const std::function<void(std::size_t)>& body)
        : count_(count), body_(body), failed_at_(count) {}

    void work() {
        Task* const own_task = std::exchange(current_task, task_);
        std::unique_lock lock(mutex_);
        ++working_;
        while (next_ < count_ && !failure_) {
            const std::size_t index = next_++;
            lock.unlock();
            try {
                body_(index);
                lock.lock();
            } catch (...) {
                lock.lock();
                if (index < failed_at_) {
                    failed_at_ = index;
                    failure_ = std::current_exception();
                }
            }
        }
        --working_;
        idle_.notify_all();
        current_task = own_task;
    }

    void finish() {
        std::unique_lock lock(mutex_);
        idle_.wait(lock, [this] { return working_ == 0; });
        next_ = count_;
        if (failure_) {
            std::rethrow_exception(std::exchange(failure_, nullptr));
        }
    }

private:
    const std::size_t count_;
    const std::function<void(std::size_t)>& body_;
    Task* const task_ = current_task;
    std::mutex mutex_;
    std::condition_variable idle_;
    std::size_t next_ = 0;
    std::size_t working_ = 0;
    std::size_t failed_at_;
    std::exception_ptr failure_;
};

} // namespace

void run_in_background(std::function<void()> task) {
    Executor::instance().add_task(std::move(task));
}

void parallel_for(std::size_t count, std::size_t width,
                  const std::function<void(std::size_t)>& body) {
    if (std::min(count, width) <= 1) {
        for (std::size_t index = 0; index < count; ++index) {
            body(index);
        }
        return;
    }
    Executor& executor = Executor::instance();
    const auto loop = std::make_shared<Loop>(count, body);
    const std::function<void()> help = [loop] { loop->work(); };
    try {
        executor.add_helpers(std::min(count, width) - 1, help);
    } catch (const std::bad_alloc&) {
        // Fewer helpers do the same work.
    }
    loop->work();
    executor.drop_helpers(help);
    loop->finish();
}

void take_place_in_line(const void* slow_thing, std::size_t places) {
    if (current_task != nullptr) {
        Executor::instance().take_place(*current_task, slow_thing, places);
    }
}

void commit_to_task() {
    if (current_task != nullptr) {
        Executor::instance().commit(*current_task);
    }
}

bool is_background_thread() {
    return is_executor_thread;
}

} // namespace kiln
