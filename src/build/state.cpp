#include "build/state.hpp"

#include "base/file.hpp"

namespace kiln {

CompilerState::CompilerState(std::string worker_path)
    : worker_path_(std::move(worker_path)), choices_(new Choices) {}

CompilerState::~CompilerState() {
    local_.destroy();
    delete choices_.load();
}

Settings CompilerState::settings() {
    const std::lock_guard lock(local().mutex);
    return choices_.load()->settings;
}

void CompilerState::choose(const std::function<void(Choices&)>& change) {
    const std::lock_guard lock(local().mutex);
    auto changed = std::make_unique<Choices>(*choices_.load());
    change(*changed);
    delete choices_.exchange(changed.release());
}

void CompilerState::configure(const std::function<void(Settings&)>& change) {
    choose([&](Choices& choices) {
        change(choices.settings);
        local().toolkit.reset();
    });
}

void CompilerState::set_log_callback(jitkiln_severity up_to, jitkiln_log_callback callback,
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

Log& CompilerState::log() {
    Local& here = local();
    if (!here.has_callback.load()) {
        const std::lock_guard lock(here.mutex);
        if (const Choices& choices = *choices_.load(); !here.has_callback.load()) {
            here.log->set_callback(choices.log_up_to, choices.log_callback, choices.log_user_data);
            here.has_callback = true;
        }
    }
    return *here.log;
}

Toolkit CompilerState::toolkit(const std::optional<std::string>& root) {
    Local& here = local();
    const std::lock_guard lock(here.mutex);
    if (!here.toolkit || here.toolkit_root != root || !is_file(here.toolkit->nvrtc)) {
        here.toolkit.reset();
        here.toolkit_root = root;
        here.toolkit = find_toolkit(root);
    }
    return *here.toolkit;
}

void CompilerState::forget_toolkit() {
    Local& here = local();
    const std::lock_guard lock(here.mutex);
    here.toolkit.reset();
}

std::shared_ptr<Pool> CompilerState::pool(const Toolkit& toolkit, const Digest& identity) {
    log(); // which the pool writes to
    Local& here = local();
    std::shared_ptr<Pool> retired; // ends its workers after the mutex is released
    const std::lock_guard lock(here.mutex);
    if (const auto known = here.pool_identities.find(toolkit.nvrtc);
        known != here.pool_identities.end() && known->second != identity) {
        retired = std::move(here.pool);
        here.counters.workers_started += retired->workers_started();
        here.pool_identities.clear();
    }
    if (!here.pool) {
        here.pool = std::make_shared<Pool>(here.log, worker_path_);
    }
    here.pool_identities[toolkit.nvrtc] = identity;
    return here.pool;
}

void CompilerState::count(std::uint64_t Counters::*counter) {
    Local& here = local();
    const std::lock_guard lock(here.mutex);
    ++(here.counters.*counter);
}

Counters CompilerState::counters() {
    Local& here = local();
    const std::lock_guard lock(here.mutex);
    Counters counters = here.counters;
    counters.workers_started += here.pool ? here.pool->workers_started() : 0;
    return counters;
}

} // namespace kiln
