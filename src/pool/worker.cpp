#include "pool/worker.hpp"

#include "base/step.hpp"
#include "base/text.hpp"
#include "pool/channel.hpp"
#include "pool/step_table.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstring>

namespace kiln {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t longest_greeting = 256;
constexpr std::size_t most_output = std::size_t{1} << 20U;

std::string describe_end(std::optional<int> status) {
    if (!status) {
        return "ended unexpectedly";
    }
    if (WIFEXITED(*status)) {
        return fmt::format("exited with status {}", WEXITSTATUS(*status));
    }
    const int signal = WTERMSIG(*status);
    if (signal == SIGKILL) {
        return "was killed (signal 9), perhaps by the system for lack of memory";
    }
    return fmt::format("crashed with signal {} ({})", signal, strsignal(signal));
}

} // namespace

/// One request and its answers, under the step's limits.
class Worker::Exchange {
public:
    Exchange(Worker& worker, const Request& request, const StepLimits& limits)
        : worker_(worker), process_(worker.process_), request_(request), limits_(limits),
          on_stop_(limits.stop, [&worker] { eventfd_write(worker.cancelled_.get(), 1); }) {
        collect_output();
        if (worker.has_greeted_) {
            output_.clear();
        }
    }

    /// False if the worker died without taking the request.
    bool deliver() {
        if (!send_message(process_.socket(), encode(request_), await_)) {
            return false;
        }
        std::optional<std::string> answer;
        try {
            answer = receive_message(process_.socket(), longest_greeting, await_);
        } catch (const Error& error) {
            if (error.status != JITKILN_ERROR_LIMIT) {
                throw;
            }
            answer = "";
        }
        if (answer && *answer != greeting()) {
            fail_without_worker(fmt::format(
                "'{}' belongs to another build of jitkiln than this library", worker_.path_));
        }
        return answer.has_value();
    }

    Reply receive() {
        const auto message = receive_message(process_.socket(), largest_message, await_);
        if (!message) {
            fail_crashed(describe_end(await_end()));
        }
        check_memory();
        collect_output();
        Reply reply;
        try {
            reply = decode<Reply>(*message);
        } catch (const Error& error) {
            fail_crashed(fmt::format("sent a damaged reply ({})", error.message));
        }
        if (reply.error) {
            append_lines(reply.error->log, output_);
        } else if (!output_.empty() && !reply.notice) {
            const StepCall& call = request_.call;
            try {
                reply.result =
                    find_step(call.step).add_printed(call.request, reply.result, output_);
            } catch (Error& error) {
                reply.error = std::move(error);
            }
        }
        return reply;
    }

    /// A new worker that exits by itself cannot run here, as when a library is missing.
    [[noreturn]] void fail_to_start() {
        const std::optional<int> status = await_end();
        if (status && WIFEXITED(*status)) {
            fail_without_worker(fmt::format("'{}' {} as it started{}{}", worker_.path_,
                                            describe_end(status), output_.empty() ? "" : ": ",
                                            trim(output_)));
        }
        fail_crashed(describe_end(status));
    }

private:
    bool await(short events) {
        // A host that forked while the worker was being started keeps the worker's end of the
        // socket open, so the end of the stream is not the only sign of death.
        const bool had_ended = process_.has_ended();
        // Nothing announces that a process has grown, so a memory limit takes frequent looks.
        const Clock::duration longest = had_ended ? 0ms : limits_.memory != 0 ? 10ms : 500ms;
        const auto timeout = std::chrono::ceil<std::chrono::milliseconds>(
            std::clamp(deadline_ - Clock::now(), Clock::duration(), longest));
        std::array<pollfd, 3> watched{{{process_.socket(), events, 0},
                                       {output_is_open_ ? process_.output() : -1, POLLIN, 0},
                                       {worker_.cancelled_.get(), POLLIN, 0}}};
        poll(watched.data(), watched.size(), static_cast<int>(timeout.count()));
        if (watched[1].revents != 0) {
            collect_output();
        }
        if (watched[2].revents != 0) {
            // An earlier step may have been cancelled just as it ended.
            eventfd_t count = 0;
            eventfd_read(watched[2].fd, &count);
        }
        check_not_cancelled(limits_.stop);
        if (watched[0].revents != 0) {
            return true;
        }
        if (Clock::now() >= deadline_) {
            fail_timed_out(request_.call, limits_);
        }
        check_memory();
        return !had_ended;
    }

    // The socket closes a moment before the status can be had.
    std::optional<int> await_end() {
        const auto give_up = Clock::now() + std::chrono::seconds(2);
        while (!process_.has_ended() && Clock::now() < give_up) {
            if (!sleep_for(1ms, limits_.stop)) {
                fail_cancelled();
            }
        }
        collect_output();
        return process_.end_status();
    }

    void collect_output() {
        std::array<char, 4096> piece{};
        // A pipe holds 16 such pieces. The bound keeps endless output from holding up the checks.
        for (int pieces = 0; pieces < 256; ++pieces) {
            const ssize_t got = read(process_.output(), piece.data(), piece.size());
            if (got <= 0) {
                output_is_open_ = got != 0;
                return;
            }
            output_.append(piece.data(), std::min<std::size_t>(got, most_output - output_.size()));
        }
    }

    void check_memory() const {
        const std::uint64_t used = limits_.memory != 0 ? process_.memory_of_group() : 0;
        if (used > limits_.memory) {
            fail(JITKILN_ERROR_OUT_OF_MEMORY,
                 "{} was stopped at {} bytes of memory, over the memory limit of {}; raise the "
                 "limit if the program needs more",
                 request_.call.description, used, limits_.memory);
        }
    }

    [[noreturn]] void fail_crashed(const std::string& how) const {
        Error error(JITKILN_ERROR_CRASHED,
                    fmt::format("the worker process {} during {}; the next build starts a new one",
                                how, request_.call.description));
        error.log = output_;
        throw error;
    }

    Worker& worker_;
    Process& process_;
    const Request& request_;
    const StepLimits& limits_;
    const Clock::time_point deadline_ = deadline_after(limits_.seconds);
    const std::stop_callback<std::function<void()>> on_stop_;
    AwaitSocket await_ = [this](short events) { return await(events); };
    std::string output_;
    bool output_is_open_ = true;
};

Worker::Worker(std::string path)
    : path_(std::move(path)), process_(path_),
      cancelled_(above_standard_streams(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK))) {
    if (!cancelled_) {
        fail_without_worker(fmt::format("cannot watch '{}': {}", path_, system_message(errno)));
    }
}

std::optional<Reply> Worker::run(const Request& request, const StepLimits& limits,
                                 const Notify& notify) {
    Exchange exchange(*this, request, limits);
    if (!exchange.deliver()) {
        if (!has_greeted_) {
            exchange.fail_to_start();
        }
        return std::nullopt;
    }
    has_greeted_ = true;
    Reply reply = exchange.receive();
    for (; reply.notice; reply = exchange.receive()) {
        notify(*reply.notice);
    }
    return reply;
}

} // namespace kiln
