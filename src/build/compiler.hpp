// The root object, which runs build steps through the cache and the worker pool.
#pragma once

#include "base/cancel.hpp"
#include "base/log.hpp"
#include "base/reads.hpp"
#include "compile/compile.hpp"
#include "link/link.hpp"

#include <functional>
#include <memory>

namespace kiln {

/// Zero or nothing stands for the default that jitkiln.h gives.
struct Settings {
    std::optional<std::string> toolkit;
    std::uint32_t worker_count = 0;
    std::optional<bool> in_process;
    jitkiln_cache_mode cache_mode = JITKILN_CACHE_DEFAULT;
    std::optional<std::string> cache_directory;
    std::uint64_t memory_limit = 0;
    std::uint64_t disk_limit = 0;
};

struct Counters {
    std::uint64_t memory_hits = 0;
    std::uint64_t disk_hits = 0;
    std::uint64_t misses = 0;
    std::uint64_t compiles = 0;
    std::uint64_t links = 0;
    std::uint64_t workers_started = 0;
};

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

/// What the steps of one build have in common.
struct StepContext {
    std::string directory;
    double time_limit = 600;
    std::uint64_t memory_limit = 0;
    std::shared_ptr<const Cancel> cancel; // may be null
};

template <class Result>
struct Outcome {
    std::shared_ptr<const Result> result;
    /// Lists what the step read. After a hit that takes time, so it is left until it is wanted.
    std::function<Reads()> reads;
    jitkiln_cache_outcome cache = JITKILN_CACHE_OUTCOME_OFF;
};

/// A compiler with its settings as they were when a build started. Thread-safe. A cancelled step
/// may run on for a while if others wait for its result, so a job must not wait for it to return.
class Engine {
public:
    virtual ~Engine() = default;

    /// Found on first use.
    virtual const Toolkit& toolkit() = 0;
    /// Cached like any step, but not counted.
    virtual const ToolkitFacts& facts(const StepContext& context) = 0;
    virtual Outcome<CompileResult> compile(const CompileRequest& request,
                                           const StepContext& context) = 0;
    virtual Outcome<LinkResult> link(const LinkRequest& request, const StepContext& context) = 0;
};

class CompilerState;

/// Thread-safe, and usable in a forked child.
class Compiler {
public:
    /// Finds, loads and starts nothing. An empty `worker_path` means the installed worker.
    explicit Compiler(std::string worker_path = {});
    ~Compiler();

    void configure(const std::function<void(Settings&)>& change);
    std::shared_ptr<Engine> engine();

    /// Unlike log().set_callback(), this lasts into a forked child.
    void set_log_callback(jitkiln_severity up_to, jitkiln_log_callback callback, void* user_data);
    Log& log();

    Counters counters();
    CacheInfo cache_info();
    void clear_cache();
    void trim_cache();

private:
    std::shared_ptr<CompilerState> state_;
};

} // namespace kiln
