#pragma once

#include <cstdint>
#include <string>

namespace kiln {

/// What this process may really use.
struct Resources {
    std::uint32_t cores = 1;
    std::uint64_t memory = 0;
};

/// By the affinity mask, the machine's memory and the limits of control groups.
Resources available_resources();

/// Lowers `resources` to the limits of this process's control groups, version 1 or 2, and of those
/// above them. `root` is put before every path, and is "" except in tests.
Resources apply_cgroup_limits(Resources resources, const std::string& root);

/// One for each core, as far as the memory goes, and at least one.
std::uint32_t worker_count_for(Resources resources);

} // namespace kiln
