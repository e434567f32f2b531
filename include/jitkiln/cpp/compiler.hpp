// SPDX-License-Identifier: Apache-2.0

// The root object: toolkit, workers, cache and log.
#pragma once

#include "handle.hpp"

#include <functional>
#include <mutex>
#include <string_view>

namespace jitkiln {
inline namespace v1_1 {

inline std::string version() {
    return jitkiln_get_version();
}

struct ToolkitInfo {
    std::string root;
    std::string found_by;
    std::string nvrtc_path;
    std::string nvjitlink_path;
    std::vector<std::string> include_paths;
    std::vector<std::uint32_t> architectures;
    std::uint32_t nvrtc_version = 0;
    std::uint32_t nvjitlink_version = 0;
};

struct CacheInfo {
    std::string directory;
    std::uint64_t disk_entries = 0;
    std::uint64_t disk_bytes = 0;
    std::uint64_t disk_limit = 0;
    std::uint64_t memory_entries = 0;
    std::uint64_t memory_bytes = 0;
    std::uint64_t memory_limit = 0;
    jitkiln_cache_mode mode = JITKILN_CACHE_DEFAULT;
};

using Counters = jitkiln_counters;
using LogCallback = std::function<void(jitkiln_severity severity, std::string_view message)>;

namespace detail {

/// Owns a compiler's log callback. The C object can outlive every C++ handle on it, so the callback
/// is taken out before it is destroyed.
class LogSlot {
public:
    explicit LogSlot(jitkiln_compiler* compiler) : compiler_(jitkiln_compiler_retain(compiler)) {}
    LogSlot(const LogSlot&) = delete;
    LogSlot& operator=(const LogSlot&) = delete;
    ~LogSlot() {
        if (callback_) {
            jitkiln_compiler_set_log_callback(compiler_, JITKILN_SEVERITY_ERROR, nullptr, nullptr,
                                              nullptr);
        }
        jitkiln_compiler_release(compiler_);
    }

    void set(jitkiln_severity up_to, LogCallback callback) {
        auto next = callback ? std::make_unique<LogCallback>(std::move(callback)) : nullptr;
        const std::lock_guard<std::mutex> lock(mutex_);
        call(jitkiln_compiler_set_log_callback, compiler_, up_to, next ? deliver : nullptr,
             next.get());
        callback_ = std::move(next);
    }

private:
    static void deliver(void* callback, jitkiln_severity severity, const char* message) noexcept {
        try {
            (*static_cast<LogCallback*>(callback))(severity, message);
        } catch (...) {
            // An exception must not cross the C API, and a lost message must not fail a build.
            return;
        }
    }

    jitkiln_compiler* compiler_;
    std::mutex mutex_;
    std::unique_ptr<LogCallback> callback_;
};

} // namespace detail

/// Copies share one compiler.
class Compiler : public detail::Handle<Compiler, jitkiln_compiler, jitkiln_compiler_retain,
                                       jitkiln_compiler_release> {
public:
    Compiler() : Compiler(adopt(detail::get<jitkiln_compiler*>(jitkiln_compiler_create))) {}
    explicit Compiler(detail::Empty /*tag*/) noexcept {}

    static Compiler adopt(jitkiln_compiler* raw) {
        Compiler compiler = Handle::adopt(raw);
        compiler.log_ = std::make_shared<detail::LogSlot>(raw);
        return compiler;
    }
    static Compiler retain(jitkiln_compiler* raw) { return adopt(jitkiln_compiler_retain(raw)); }

    Compiler& set_toolkit(CString path) { return set(jitkiln_compiler_set_toolkit, path.c_str()); }
    Compiler& set_worker_count(std::uint32_t count) {
        return set(jitkiln_compiler_set_worker_count, count);
    }
    Compiler& set_in_process(bool enabled) { return set(jitkiln_compiler_set_in_process, enabled); }
    Compiler& set_cache_mode(jitkiln_cache_mode mode) {
        return set(jitkiln_compiler_set_cache_mode, mode);
    }
    Compiler& set_cache_directory(CString path) {
        return set(jitkiln_compiler_set_cache_directory, path.c_str());
    }
    Compiler& set_cache_limits(std::uint64_t memory_bytes, std::uint64_t disk_bytes) {
        return set(jitkiln_compiler_set_cache_limits, memory_bytes, disk_bytes);
    }

    /// Messages come until the last copy of this handle is gone. What `callback` throws is dropped.
    Compiler& set_log_callback(jitkiln_severity up_to, LogCallback callback) {
        if (!log_) {
            detail::refuse("the compiler handle is empty");
        }
        log_->set(up_to, std::move(callback));
        return *this;
    }

    ToolkitInfo toolkit_info() const {
        const auto info =
            detail::get_info<jitkiln_toolkit_info>(jitkiln_compiler_get_toolkit_info, raw());
        return {info.root,
                info.found_by,
                info.nvrtc_path,
                info.nvjitlink_path,
                {info.include_paths, info.include_paths + info.include_path_count},
                {info.architectures, info.architectures + info.architecture_count},
                info.nvrtc_version,
                info.nvjitlink_version};
    }

    CacheInfo cache_info() const {
        const auto info =
            detail::get_info<jitkiln_cache_info>(jitkiln_compiler_get_cache_info, raw());
        return {info.directory,      info.disk_entries, info.disk_bytes,   info.disk_limit,
                info.memory_entries, info.memory_bytes, info.memory_limit, info.mode};
    }

    Counters counters() const {
        return detail::get_info<Counters>(jitkiln_compiler_get_counters, raw());
    }

    void clear_cache() const { detail::call(jitkiln_compiler_clear_cache, raw()); }
    void trim_cache() const { detail::call(jitkiln_compiler_trim_cache, raw()); }

private:
    template <class Function, class... Args>
    Compiler& set(Function function, Args... args) {
        detail::call(function, raw(), args...);
        return *this;
    }

    std::shared_ptr<detail::LogSlot> log_;
};

} // namespace v1_1
} // namespace jitkiln
