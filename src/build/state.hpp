// What a Compiler shares with its Engines.
#pragma once

#include "base/per_process.hpp"
#include "build/compiler.hpp"
#include "cache/memory.hpp"
#include "pool/pool.hpp"

namespace kiln {

/// Thread-safe. All that has a mutex is made anew in a forked child.
class CompilerState {
public:
    explicit CompilerState(std::string worker_path);
    CompilerState(const CompilerState&) = delete;
    CompilerState& operator=(const CompilerState&) = delete;
    ~CompilerState();

    Settings settings();
    void configure(const std::function<void(Settings&)>& change);
    void set_log_callback(jitkiln_severity up_to, jitkiln_log_callback callback, void* user_data);

    Log& log();
    MemoryStore& memory() { return local().memory; }

    /// Searches once for each setting, and again if what it found has been removed.
    Toolkit toolkit(const std::optional<std::string>& root);
    /// After a step has failed, perhaps for want of a part that the search missed.
    void forget_toolkit();

    /// A pool whose workers have loaded no other libraries for `toolkit` than those of `identity`.
    std::shared_ptr<Pool> pool(const Toolkit& toolkit, const Digest& identity);

    void count(std::uint64_t Counters::*counter);
    Counters counters();

private:
    struct Choices {
        Settings settings;
        jitkiln_severity log_up_to = 0;
        jitkiln_log_callback log_callback = nullptr;
        void* log_user_data = nullptr;
    };

    struct Local {
        std::atomic<bool> has_callback{false};
        std::shared_ptr<Log> log = std::make_shared<Log>();
        MemoryStore memory;
        std::mutex mutex;  // guards what follows, and `choices_`
        Counters counters; // less the workers of the present pool
        std::optional<std::string> toolkit_root;
        std::optional<Toolkit> toolkit;
        std::shared_ptr<Pool> pool;
        std::map<std::string, Digest> pool_identities; // by the path of NVRTC
    };

    Local& local() { return local_.get(); }
    void choose(const std::function<void(Choices&)>& change);

    std::string worker_path_;
    // Replaced whole, so that a child that is forked at any moment finds it complete.
    std::atomic<const Choices*> choices_;
    PerProcess<Local> local_;
};

std::shared_ptr<Engine> make_engine(std::shared_ptr<CompilerState> state);

} // namespace kiln
