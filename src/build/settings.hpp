#pragma once

#include "build/compiler.hpp"
#include "cache/cache.hpp"

namespace kiln {

/// Settings with the environment and the defaults filled in.
struct EffectiveSettings {
    std::optional<std::string> toolkit;
    std::uint32_t worker_count = 0;
    bool in_process = false;
    jitkiln_cache_mode cache_mode = JITKILN_CACHE_ON;
    CacheSettings cache;
};

/// Throws JITKILN_ERROR_INVALID_ARGUMENT for a variable whose value makes no sense.
EffectiveSettings fill_in(const Settings& settings);

/// `path` from the working directory. Throws JITKILN_ERROR_INVALID_ARGUMENT if it is empty.
std::string absolute_path(std::string_view path);

} // namespace kiln
