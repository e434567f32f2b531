#include "build/compiler.hpp"

#include "base/file.hpp"
#include "build/saved_texts.hpp"
#include "pool/pool.hpp"

namespace kiln {
namespace {

// The stores to remove entries from.
std::vector<DiskStore> stores_to_change(const CacheSettings& cache) {
    if (cache.read_only) {
        fail(JITKILN_ERROR_UNSUPPORTED,
             "the cache is read-only; set its mode, or JITKILN_CACHE, to on to remove entries");
    }
    std::vector<DiskStore> stores;
    if (!cache.directory.empty()) {
        stores.emplace_back(cache.directory, cache.disk_limit).check_is_private();
    }
    if (std::optional<DiskStore> spare = existing_spare_store(cache)) {
        stores.push_back(std::move(*spare));
    }
    return stores;
}

} // namespace

struct Compiler::Choices {
    Settings settings;
    jitkiln_severity log_up_to = 0;
    jitkiln_log_callback log_callback = nullptr;
    void* log_user_data = nullptr;
};

// All that has a mutex, which a forked child makes anew.
struct Compiler::Local {
    std::atomic<bool> has_callback{false};
    std::shared_ptr<Log> log = std::make_shared<Log>();
    MemoryStore memory;
    std::mutex mutex; // guards what follows, and `choices_`
    Counters counters{};
    std::optional<std::string> toolkit_root;
    std::optional<Toolkit> toolkit;
    std::optional<Pool> pool;
};

Compiler::Compiler(std::string worker_path)
    : worker_path_(std::move(worker_path)), choices_(new Choices) {}

Compiler::~Compiler() {
    delete choices_.load();
}

Settings Compiler::settings() {
    const std::lock_guard lock(local_.get().mutex);
    return choices_.load()->settings;
}

void Compiler::choose(const std::function<void(Choices&)>& change) {
    const std::lock_guard lock(local_.get().mutex);
    auto changed = std::make_unique<Choices>(*choices_.load());
    change(*changed);
    delete choices_.exchange(changed.release());
}

void Compiler::configure(const std::function<void(Settings&)>& change) {
    choose([&](Choices& choices) {
        change(choices.settings);
        local_.get().toolkit.reset();
    });
}

void Compiler::set_log_callback(jitkiln_severity up_to, jitkiln_log_callback callback,
                                void* user_data) {
    Log& current = log();
    choose([&](Choices& choices) {
        choices.log_up_to = up_to;
        choices.log_callback = callback;
        choices.log_user_data = user_data;
    });
    // Not under the mutex: this waits for a running callback, which may be calling jitkiln.
    current.set_callback(up_to, callback, user_data);
}

Log& Compiler::log() {
    Local& here = local_.get();
    if (!here.has_callback.load()) {
        const std::lock_guard lock(here.mutex);
        if (const Choices& choices = *choices_.load(); !here.has_callback.load()) {
            here.log->set_callback(choices.log_up_to, choices.log_callback, choices.log_user_data);
            here.has_callback = true;
        }
    }
    return *here.log;
}

Toolkit Compiler::toolkit(const std::optional<std::string>& root) {
    Local& here = local_.get();
    const std::lock_guard lock(here.mutex);
    if (!here.toolkit || here.toolkit_root != root || !is_file(here.toolkit->nvrtc)) {
        here.toolkit.reset();
        here.toolkit_root = root;
        here.toolkit = find_toolkit(root);
    }
    return *here.toolkit;
}

void Compiler::forget_toolkit() {
    Local& here = local_.get();
    const std::lock_guard lock(here.mutex);
    here.toolkit.reset();
}

MemoryStore& Compiler::memory() {
    return local_.get().memory;
}

Pool& Compiler::pool() {
    log(); // which the pool writes to
    Local& here = local_.get();
    const std::lock_guard lock(here.mutex);
    return here.pool ? *here.pool : here.pool.emplace(here.log, worker_path_);
}

void Compiler::count(std::uint64_t Counters::*counter) {
    Local& here = local_.get();
    const std::lock_guard lock(here.mutex);
    ++(here.counters.*counter);
}

Counters Compiler::counters() {
    Local& here = local_.get();
    const std::lock_guard lock(here.mutex);
    Counters counters = here.counters;
    counters.workers_started = here.pool ? here.pool->workers_started() : 0;
    return counters;
}

CacheInfo Compiler::cache_info() {
    const EffectiveSettings effective = fill_in(settings());
    const CacheSettings& cache = effective.cache;
    const Usage disk = DiskStore(cache.directory, cache.disk_limit).usage();
    const Usage held = memory().usage();
    return {cache.directory, disk.entries, disk.bytes,         cache.disk_limit,
            held.entries,    held.bytes,   cache.memory_limit, effective.cache_mode};
}

void Compiler::clear_cache() {
    for (const DiskStore& disk : stores_to_change(fill_in(settings()).cache)) {
        disk.clear();
    }
    memory().trim(0);
}

void Compiler::trim_cache() {
    const CacheSettings cache = fill_in(settings()).cache;
    for (const DiskStore& disk : stores_to_change(cache)) {
        disk.trim();
    }
    memory().trim(cache.memory_limit);
}

} // namespace kiln
