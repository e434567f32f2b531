#pragma once

#include "base/cancel.hpp"
#include "base/executor.hpp"
#include "base/per_process.hpp"

#include <map>
#include <optional>
#include <utility>

namespace kiln {

/// Lets one thread make the value of a key while the others that want it wait. Different keys never
/// wait for each other, and failures are not remembered. A forked child starts with no values.
///
/// `make` is a `Value(const std::stop_token&)`. It runs on the thread that asked first, with no
/// lock held. Its token is stopped once that thread and all that wait for it are cancelled. A
/// thread that only waits throws JITKILN_ERROR_CANCELLED as soon as its own `stop` is requested.
template <class Key, class Value>
class OncePerKey {
public:
    /// Makes the value or remembers it. It keeps its address until the map is destroyed. After a
    /// failure, which is thrown on the thread that met it, the next thread tries.
    template <class Make>
    const Value& get(const Key& key, const std::stop_token& stop, const Make& make) {
        for (;;) {
            if (const auto attempt =
                    make_or_wait(key, stop, Clock::time_point::max(), true, make, [] {})) {
                return *attempt->value;
            }
        }
    }

    /// As get(), but the value goes only to those who ask while it is being made. One that has to
    /// wait calls `on_wait`, and gets nothing if the other thread fails or `deadline` passes.
    template <class Make, class OnWait>
    std::optional<Value> share(const Key& key, const std::stop_token& stop,
                               Clock::time_point deadline, const Make& make,
                               const OnWait& on_wait) {
        const auto attempt = make_or_wait(key, stop, deadline, false, make, on_wait);
        return attempt ? attempt->value : std::nullopt;
    }

    /// What get() has remembered, or null. Never waits.
    const Value* find(const Key& key) {
        State& state = state_.get();
        const std::lock_guard lock(state.mutex);
        const auto found = state.attempts.find(key);
        const bool is_made = found != state.attempts.end() && found->second->end == End::made;
        return is_made ? &*found->second->value : nullptr;
    }

private:
    enum class End { not_yet, made, failed, abandoned };

    struct Attempt {
        std::optional<Value> value;
        End end = End::not_yet;
        std::condition_variable_any ended;
        std::atomic<int> interested{0}; // threads that ask and are not cancelled
        std::stop_source stop;
    };

    struct State {
        std::mutex mutex;
        std::map<Key, std::shared_ptr<Attempt>> attempts;
    };

    // Counts a thread as interested until it is cancelled or leaves.
    class Interest {
    public:
        Interest(Attempt& attempt, const std::stop_token& stop) : attempt_(attempt) {
            ++attempt.interested;
            on_stop_.emplace(stop, [this] { withdraw(); });
        }
        Interest(const Interest&) = delete;
        Interest& operator=(const Interest&) = delete;
        ~Interest() {
            on_stop_.reset();
            withdraw();
        }

    private:
        void withdraw() {
            if (!std::exchange(has_withdrawn_, true) && --attempt_.interested == 0) {
                attempt_.stop.request_stop();
            }
        }

        Attempt& attempt_;
        bool has_withdrawn_ = false;
        std::optional<std::stop_callback<std::function<void()>>> on_stop_;
    };

    // Gives an attempt that has a value, or null.
    template <class Make, class OnWait>
    std::shared_ptr<Attempt> make_or_wait(const Key& key, const std::stop_token& stop,
                                          Clock::time_point deadline, bool remember,
                                          const Make& make, const OnWait& on_wait) {
        State& state = state_.get();
        for (;;) {
            std::unique_lock lock(state.mutex);
            const auto found = state.attempts.find(key);
            if (found != state.attempts.end() && found->second->end == End::made) {
                return found->second;
            }
            check_not_cancelled(stop);
            if (found == state.attempts.end()) {
                auto attempt = std::make_shared<Attempt>();
                const Interest interest(*attempt, stop);
                state.attempts.emplace(key, attempt);
                lock.unlock();
                lead(state, key, *attempt, remember, make);
                return attempt;
            }
            const std::shared_ptr<Attempt> attempt = found->second;
            lock.unlock();
            constexpr std::size_t waiting_jobs = 4;
            take_place_in_line(attempt.get(), waiting_jobs);
            const Interest interest(*attempt, stop);
            on_wait();
            if (const End end = wait(state, *attempt, stop, deadline); end != End::abandoned) {
                return end == End::made ? attempt : nullptr;
            }
        }
    }

    template <class Make>
    static void lead(State& state, const Key& key, Attempt& attempt, bool remember,
                     const Make& make) {
        const auto finish = [&](End end) {
            const std::lock_guard lock(state.mutex);
            attempt.end = end;
            if (end != End::made || !remember) {
                state.attempts.erase(key);
            }
            attempt.ended.notify_all();
        };
        try {
            attempt.value.emplace(make(attempt.stop.get_token()));
        } catch (const Error& error) {
            finish(error.status == JITKILN_ERROR_CANCELLED ? End::abandoned : End::failed);
            throw;
        } catch (...) {
            finish(End::abandoned);
            throw;
        }
        finish(End::made);
    }

    static End wait(State& state, Attempt& attempt, const std::stop_token& stop,
                    Clock::time_point deadline) {
        std::unique_lock lock(state.mutex);
        attempt.ended.wait_until(lock, stop, deadline, [&] { return attempt.end != End::not_yet; });
        check_not_cancelled(stop);
        return attempt.end;
    }

    PerProcess<State> state_;
};

} // namespace kiln
