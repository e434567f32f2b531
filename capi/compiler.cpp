#include "compiler_handle.hpp"

#include "base/serial.hpp"
#include "build/settings.hpp"

using namespace kiln;
using namespace kiln::capi;

namespace {

Compiler& core(const jitkiln_compiler* compiler) {
    return *need(compiler, "compiler").value;
}

template <class Change>
jitkiln_status configure(jitkiln_compiler* compiler, jitkiln_error** error, const Change& change) {
    return guard(error, [&] { core(compiler).configure(change); });
}

std::optional<std::string> optional_path(const char* path) {
    return path == nullptr ? std::nullopt : std::optional(absolute_path(text(path, "path")));
}

const jitkiln_compiler::ToolkitInfo& examine_toolkit(const jitkiln_compiler& compiler) {
    const std::shared_ptr<Engine> engine = compiler.value->engine();
    const Toolkit& toolkit = engine->toolkit();
    StepContext context;
    context.directory = "/";
    const ToolkitFacts& facts = engine->facts(context);
    return *compiler.toolkits.get(encode(toolkit, facts), {}, [&](const std::stop_token&) {
        auto info = std::make_unique<jitkiln_compiler::ToolkitInfo>();
        info->toolkit = toolkit;
        info->facts = facts;
        for (const std::string& path : info->toolkit.include_paths) {
            info->include_paths.push_back(path.c_str());
        }
        return info;
    });
}

} // namespace

jitkiln_status jitkiln_compiler_create(jitkiln_compiler** compiler, jitkiln_error** error) {
    return guard(error, [&] {
        jitkiln_compiler*& created = result(compiler, "compiler");
        created = new jitkiln_compiler;
    });
}

jitkiln_compiler* jitkiln_compiler_retain(jitkiln_compiler* compiler) {
    return retain(compiler);
}

void jitkiln_compiler_release(jitkiln_compiler* compiler) {
    release(compiler);
}

jitkiln_status jitkiln_compiler_set_toolkit(jitkiln_compiler* compiler, const char* path,
                                            jitkiln_error** error) {
    return configure(compiler, error,
                     [&](Settings& settings) { settings.toolkit = optional_path(path); });
}

jitkiln_status jitkiln_compiler_set_worker_count(jitkiln_compiler* compiler, uint32_t count,
                                                 jitkiln_error** error) {
    return configure(compiler, error, [&](Settings& settings) { settings.worker_count = count; });
}

jitkiln_status jitkiln_compiler_set_in_process(jitkiln_compiler* compiler, int32_t enabled,
                                               jitkiln_error** error) {
    return configure(compiler, error,
                     [&](Settings& settings) { settings.in_process = enabled != 0; });
}

jitkiln_status jitkiln_compiler_set_log_callback(jitkiln_compiler* compiler, jitkiln_severity up_to,
                                                 jitkiln_log_callback callback, void* user_data,
                                                 jitkiln_error** error) {
    return guard(error, [&] {
        if (callback != nullptr &&
            (up_to < JITKILN_SEVERITY_ERROR || up_to > JITKILN_SEVERITY_DEBUG)) {
            fail(JITKILN_ERROR_INVALID_ARGUMENT, "{} is not a jitkiln_severity", up_to);
        }
        core(compiler).set_log_callback(up_to, callback, user_data);
    });
}

jitkiln_status jitkiln_compiler_get_toolkit_info(const jitkiln_compiler* compiler,
                                                 jitkiln_toolkit_info* info,
                                                 jitkiln_error** error) {
    return guard(error, [&] {
        const DeliverLog deliver(core(compiler).log());
        need(info, "info");
        const auto& [toolkit, facts, include_paths] = examine_toolkit(*compiler);
        give(info,
             {0, toolkit.root.c_str(), toolkit.found_by.c_str(), toolkit.nvrtc.c_str(),
              toolkit.nvjitlink.c_str(), include_paths.data(), include_paths.size(),
              facts.architectures.data(), facts.architectures.size(), facts.nvrtc_version,
              facts.nvjitlink_version},
             "info");
    });
}

jitkiln_status jitkiln_compiler_set_cache_mode(jitkiln_compiler* compiler, jitkiln_cache_mode mode,
                                               jitkiln_error** error) {
    return configure(compiler, error, [&](Settings& settings) {
        if (mode < JITKILN_CACHE_DEFAULT || mode > JITKILN_CACHE_OFF) {
            fail(JITKILN_ERROR_INVALID_ARGUMENT, "{} is not a jitkiln_cache_mode", mode);
        }
        settings.cache_mode = mode;
    });
}

jitkiln_status jitkiln_compiler_set_cache_directory(jitkiln_compiler* compiler, const char* path,
                                                    jitkiln_error** error) {
    return configure(compiler, error,
                     [&](Settings& settings) { settings.cache_directory = optional_path(path); });
}

jitkiln_status jitkiln_compiler_set_cache_limits(jitkiln_compiler* compiler, uint64_t memory_bytes,
                                                 uint64_t disk_bytes, jitkiln_error** error) {
    return configure(compiler, error, [&](Settings& settings) {
        settings.memory_limit = memory_bytes;
        settings.disk_limit = disk_bytes;
    });
}

jitkiln_status jitkiln_compiler_get_counters(const jitkiln_compiler* compiler,
                                             jitkiln_counters* counters, jitkiln_error** error) {
    return guard(error, [&] { give(counters, core(compiler).counters(), "counters"); });
}

jitkiln_status jitkiln_compiler_get_cache_info(const jitkiln_compiler* compiler,
                                               jitkiln_cache_info* info, jitkiln_error** error) {
    return guard(error, [&] {
        const CacheInfo now = core(compiler).cache_info();
        const std::string& directory = compiler->cache_directories.get(
            now.directory, {}, [&](const std::stop_token&) { return now.directory; });
        give(info,
             {0, directory.c_str(), now.disk_entries, now.disk_bytes, now.disk_limit,
              now.memory_entries, now.memory_bytes, now.memory_limit, now.mode},
             "info");
    });
}

jitkiln_status jitkiln_compiler_clear_cache(jitkiln_compiler* compiler, jitkiln_error** error) {
    return guard(error, [&] { core(compiler).clear_cache(); });
}

jitkiln_status jitkiln_compiler_trim_cache(jitkiln_compiler* compiler, jitkiln_error** error) {
    return guard(error, [&] { core(compiler).trim_cache(); });
}
