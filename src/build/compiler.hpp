// The root object: settings, a log, a cache in memory and a pool of workers.
#pragma once

#include "base/log.hpp"
#include "base/per_process.hpp"
#include "build/engine.hpp"

#include <functional>
#include <memory>

namespace kiln {

using Counters = jitkiln_counters;

struct CacheInfo {
    std::string directory;
    std::uint64_t disk_entries = 0;
    std::uint64_t disk_bytes = 0;
    std::uint64_t disk_limit = 0;
    std::uint64_t memory_entries = 0;
    std::uint64_t memory_bytes = 0;
    std::uint64_t memory_limit = 0;
    jitkiln_cache_mode mode = JITKILN_CACHE_ON;
};

class Pool;

/// Thread-safe, and usable in a forked child. A std::shared_ptr must own it.
class Compiler : public std::enable_shared_from_this<Compiler> {
public:
    /// Finds, loads and starts nothing. An empty `worker_path` means the installed worker.
    explicit Compiler(std::string worker_path = {});
    ~Compiler();

    Settings settings();
    void configure(const std::function<void(Settings&)>& change);
    std::shared_ptr<Engine> engine() { return std::make_shared<Engine>(shared_from_this()); }

    /// Unlike log().set_callback(), this lasts into a forked child.
    void set_log_callback(jitkiln_severity up_to, jitkiln_log_callback callback, void* user_data);
    Log& log();

    Counters counters();
    CacheInfo cache_info();
    void clear_cache();
    void trim_cache();

private:
    friend class Engine;
    struct Choices;
    struct Local;

    /// Searches once for each setting, and again if what it found has been removed.
    Toolkit toolkit(const std::optional<std::string>& root);
    /// After a step has failed, perhaps for want of a part that the search missed.
    void forget_toolkit();
    MemoryStore& memory();
    Pool& pool();
    void count(std::uint64_t Counters::*counter);
    void choose(const std::function<void(Choices&)>& change);

    std::string worker_path_;
    // Replaced whole, so that a child that is forked at any moment finds it complete.
    std::atomic<const Choices*> choices_;
    PerProcess<Local> local_;
};

} // namespace kiln
