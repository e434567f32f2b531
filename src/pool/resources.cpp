#include "pool/resources.hpp"

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/text.hpp"
#include "base/thread.hpp"

#include <unistd.h>

#include <algorithm>
#include <charconv>

namespace kiln {
namespace {

// A CUB kernel takes about 300 MB to compile, and the host needs its share too.
constexpr std::uint64_t memory_per_worker = std::uint64_t{768} << 20U;

std::string read_or_nothing(const std::string& path) {
    try {
        return is_file(path) ? read_file(path, std::size_t{16} << 20U) : "";
    } catch (const Error&) {
        return "";
    }
}

// 0 for "max", "-1" and anything else that is no limit.
std::uint64_t number(std::string_view text) {
    std::uint64_t value = 0;
    std::from_chars(text.data(), text.data() + text.size(), value);
    return value;
}

bool lists(std::string_view list, std::string_view item) {
    const auto items = split(list, ',');
    return std::find(items.begin(), items.end(), item) != items.end();
}

void limit_cores(Resources& resources, std::uint64_t quota, std::uint64_t period) {
    if (quota != 0 && period != 0) {
        resources.cores = std::min<std::uint64_t>(resources.cores, (quota - 1) / period + 1);
    }
}

void apply_folder(Resources& resources, const std::string& folder) {
    const std::string bandwidth = read_or_nothing(folder + "/cpu.max");
    if (const auto parts = split(bandwidth, ' '); parts.size() == 2) {
        limit_cores(resources, number(parts[0]), number(parts[1]));
    }
    limit_cores(resources, number(read_or_nothing(folder + "/cpu.cfs_quota_us")),
                number(read_or_nothing(folder + "/cpu.cfs_period_us")));
    for (const char* file : {"/memory.max", "/memory.high", "/memory.limit_in_bytes"}) {
        if (const std::uint64_t bytes = number(read_or_nothing(folder + file)); bytes != 0) {
            resources.memory = std::min(resources.memory, bytes);
        }
    }
}

// The lines of /proc/self/cgroup are "number:controllers:path". Version 2 lists no controllers.
std::string_view group_of(std::string_view groups, std::string_view controller) {
    for (const std::string_view line : split(groups, '\n')) {
        const auto parts = split(line, ':');
        if (parts.size() >= 3 && (parts[1] == controller || lists(parts[1], controller))) {
            return line.substr(parts[0].size() + parts[1].size() + 2);
        }
    }
    return "/";
}

// A container often mounts only its own part of the tree, which starts at `mounted_group`.
void apply_mount(Resources& resources, const std::string& mount_point,
                 std::string_view mounted_group, std::string_view group) {
    if (mounted_group != "/") {
        group = group.starts_with(mounted_group) ? group.substr(mounted_group.size()) : "";
    }
    for (; group.size() > 1 && group.starts_with('/'); group = group.substr(0, group.rfind('/'))) {
        apply_folder(resources, mount_point + std::string(group));
    }
    apply_folder(resources, mount_point);
}

} // namespace

Resources apply_cgroup_limits(Resources resources, const std::string& root) {
    const std::string groups = read_or_nothing(root + "/proc/self/cgroup");
    const std::string mounts = read_or_nothing(root + "/proc/self/mountinfo");
    // "id parent device root mount-point options ... - type source controllers"
    for (const std::string_view line : split(mounts, '\n')) {
        const auto words = split(line, ' ');
        if (words.size() < 10) {
            continue;
        }
        const std::string_view type = words[words.size() - 3];
        for (const std::string_view controller : {"", "cpu", "memory"}) {
            if (controller.empty() ? type == "cgroup2"
                                   : type == "cgroup" && lists(words.back(), controller)) {
                apply_mount(resources, root + std::string(words[4]), words[3],
                            group_of(groups, controller));
            }
        }
    }
    return resources;
}

Resources available_resources() {
    const auto pages = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES));
    return apply_cgroup_limits({allowed_cores(), pages * sysconf(_SC_PAGESIZE)}, "");
}

std::uint32_t worker_count_for(Resources resources) {
    return std::max<std::uint64_t>(
        std::min<std::uint64_t>(resources.cores, resources.memory / memory_per_worker), 1);
}

} // namespace kiln
