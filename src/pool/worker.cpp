#include "pool/worker.hpp"

#include "base/serial.hpp"
#include "base/text.hpp"
#include "link/link_options.hpp"
#include "pool/channel.hpp"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <thread>

namespace kiln {
namespace {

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

void append_lines(std::string& log, const std::string& lines) {
    if (!lines.empty() && !log.empty() && !log.ends_with('\n')) {
        log += '\n';
    }
    log += lines;
}

} // namespace

/// One request and its answers, under the step's limits.
class Worker::Exchange {
public:
    Exchange(Worker& worker, const StepSettings& settings, const Request& request)
        : worker_(worker), process_(worker.process_), settings_(settings), request_(request),
          deadline_(settings, request) {
        collect_output();
        if (worker.has_greeted_) {
            output_.clear();
        }
    }

    /// False if the worker died without taking the request.
    bool deliver() {
        if (!send_message(process_.socket(), encode_request(request_), await_)) {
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
            throw SpawnFailure(fmt::format(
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
            reply = decode_reply(*message);
        } catch (const Error& error) {
            fail_crashed(fmt::format("sent a damaged reply ({})", error.message));
        }
        // CUDA 12's nvJitLink prints the warnings that later ones log.
        if (request_.link && !reply.error && !output_.empty()) {
            try {
                output_ = apply_warning_options(with_checked_options(*request_.link), output_);
            } catch (Error& error) {
                reply.error = std::move(error);
                output_.clear();
            }
        }
        append_lines(reply.error     ? reply.error->log
                     : request_.link ? reply.linked.log
                                     : reply.compiled.log,
                     output_);
        return reply;
    }

    /// A new worker that exits by itself cannot run here, as when a library is missing.
    [[noreturn]] void fail_to_start() {
        const std::optional<int> status = await_end();
        if (status && WIFEXITED(*status)) {
            throw SpawnFailure(fmt::format("'{}' {} as it started{}{}", worker_.path_,
                                           describe_end(status), output_.empty() ? "" : ": ",
                                           trim(output_)));
        }
        fail_crashed(describe_end(status));
    }

private:
    // A host that forked while the worker was being started keeps the worker's end of the socket
    // open, so the end of the stream is not the only sign of death.
    bool await(short events) {
        const bool had_ended = process_.has_ended();
        std::array<pollfd, 2> watched{{{process_.socket(), events, 0},
                                       {output_is_open_ ? process_.output() : -1, POLLIN, 0}}};
        poll(watched.data(), watched.size(), static_cast<int>(Cancel::interval.count()));
        if (watched[1].revents != 0) {
            collect_output();
        }
        check_not_cancelled(settings_);
        if (watched[0].revents != 0) {
            return true;
        }
        deadline_.check();
        check_memory();
        return !had_ended;
    }

    // The socket closes a moment before the status can be had.
    std::optional<int> await_end() {
        const auto give_up = Clock::now() + std::chrono::seconds(2);
        while (!process_.has_ended() && Clock::now() < give_up) {
            check_not_cancelled(settings_);
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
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
        const std::uint64_t used = settings_.memory_limit != 0 ? process_.memory() : 0;
        if (used > settings_.memory_limit) {
            fail(JITKILN_ERROR_OUT_OF_MEMORY,
                 "{} was stopped at {} bytes of memory, over the memory limit of {}; raise the "
                 "limit if the program needs more",
                 describe(request_), used, settings_.memory_limit);
        }
    }

    [[noreturn]] void fail_crashed(const std::string& how) const {
        Error error(JITKILN_ERROR_CRASHED,
                    fmt::format("the worker process {} while {}; the next build starts a new one",
                                how, describe(request_)));
        error.log = output_;
        throw error;
    }

    Worker& worker_;
    Process& process_;
    const StepSettings& settings_;
    const Request& request_;
    Deadline deadline_;
    AwaitSocket await_ = [this](short events) { return await(events); };
    std::string output_;
    bool output_is_open_ = true;
};

Worker::Worker(std::string path, const Toolkit& toolkit)
    : path_(std::move(path)), nvrtc_(toolkit.nvrtc), nvjitlink_(toolkit.nvjitlink),
      process_(path_) {}

std::optional<Reply> Worker::run(const StepSettings& settings, const Request& request) {
    Exchange exchange(*this, settings, request);
    if (!exchange.deliver()) {
        if (!has_greeted_) {
            exchange.fail_to_start();
        }
        return std::nullopt;
    }
    has_greeted_ = true;
    return exchange.receive();
}

void Worker::rest() {
    idle_since_ = Clock::now();
    idle_memory_ = process_.memory();
}

bool Worker::serves(const Toolkit& toolkit) const {
    return toolkit.nvrtc == nvrtc_ && toolkit.nvjitlink == nvjitlink_;
}

} // namespace kiln
