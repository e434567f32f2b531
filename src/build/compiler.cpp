#include "build/compiler.hpp"

#include "build/settings.hpp"
#include "build/state.hpp"

namespace kiln {
namespace {

// The store to remove entries from; nothing if there is no place for one.
std::optional<DiskStore> store_to_change(const CacheSettings& cache) {
    if (cache.read_only) {
        fail(JITKILN_ERROR_UNSUPPORTED,
             "the cache is read-only; set its mode, or JITKILN_CACHE, to on to remove entries");
    }
    if (cache.directory.empty()) {
        return std::nullopt;
    }
    DiskStore disk(cache.directory, cache.disk_limit);
    disk.check_is_private();
    return disk;
}

} // namespace

Compiler::Compiler(std::string worker_path)
    : state_(std::make_shared<CompilerState>(std::move(worker_path))) {}

Compiler::~Compiler() = default;

void Compiler::configure(const std::function<void(Settings&)>& change) {
    state_->configure(change);
}

std::shared_ptr<Engine> Compiler::engine() {
    return make_engine(state_);
}

void Compiler::set_log_callback(jitkiln_severity up_to, jitkiln_log_callback callback,
                                void* user_data) {
    state_->set_log_callback(up_to, callback, user_data);
}

Log& Compiler::log() {
    return state_->log();
}

Counters Compiler::counters() {
    return state_->counters();
}

CacheInfo Compiler::cache_info() {
    const EffectiveSettings settings = fill_in(state_->settings());
    const CacheSettings& cache = settings.cache;
    const Usage disk = DiskStore(cache.directory, cache.disk_limit).usage();
    const Usage memory = state_->memory().usage();
    return {cache.directory, disk.entries, disk.bytes,         cache.disk_limit,
            memory.entries,  memory.bytes, cache.memory_limit, settings.cache_mode};
}

void Compiler::clear_cache() {
    if (const auto disk = store_to_change(fill_in(state_->settings()).cache)) {
        disk->clear();
    }
    state_->memory().trim(0);
}

void Compiler::trim_cache() {
    const CacheSettings cache = fill_in(state_->settings()).cache;
    if (const auto disk = store_to_change(cache)) {
        disk->trim();
    }
    state_->memory().trim(cache.memory_limit);
}

} // namespace kiln
