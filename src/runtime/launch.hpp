// Checking one launch against a kernel's parameters and limits, and handing it to the driver.
#pragma once

#include "runtime/entry.hpp"

namespace kiln {

struct Arguments {
    const void* const* values = nullptr;
    const jitkiln_type* types = nullptr;
    std::size_t count = 0;
};

inline std::uint64_t thread_count(const jitkiln_launch_config& config) {
    return std::uint64_t{config.block[0]} * std::max(config.block[1], 1U) *
           std::max(config.block[2], 1U);
}

void check_arguments(const Binding& binding, const Arguments& arguments);

/// Whether Launch would accept all as it is, and have nothing to work out or to add. The driver
/// leaves little of us in the processor's caches, so most launches take this short way around it.
inline bool is_plain(const Binding& binding, const jitkiln_launch_config& config,
                     const Arguments& arguments) {
    std::uint64_t faults = config.flags | config.cluster[0] | config.cluster[1] |
                           config.cluster[2] | binding.cluster[0].load(std::memory_order_relaxed) |
                           static_cast<std::uint32_t>(config.priority) | config.elements |
                           config.attribute_count | (arguments.count ^ binding.types.size());
    for (std::size_t i = 0; faults == 0 && i < arguments.count; ++i) {
        faults = (arguments.types[i] ^ binding.types[i]) | (arguments.values[i] == nullptr ? 1 : 0);
    }
    for (std::size_t axis = 0; axis < 3; ++axis) {
        faults |= config.grid[axis] > binding.max_grid[axis] ? 1 : 0;
        faults |= config.block[axis] > binding.max_block[axis] ? 1 : 0;
    }
    return faults == 0 && config.grid[0] != 0 && config.block[0] != 0 &&
           thread_count(config) <= binding.max_threads &&
           config.shared_bytes <= binding.shared_allowed.load(std::memory_order_acquire);
}

/// A launch configuration with its defaults filled in, which suits the kernel and the device.
class Launch {
public:
    /// Opts in to the shared memory that it needs.
    Launch(Entry& entry, Binding& binding, const jitkiln_launch_config& config);

    /// Whether there is nothing to do, as for a launch over no elements.
    bool is_empty() const { return grid_[0] == 0; }

    void submit(const Place& place, const Arguments& arguments) const;
    [[noreturn]] void fail_submit(cu::Result result) const;
    std::uint32_t active_clusters() const;

private:
    using Size = std::array<std::uint32_t, 3>;

    void choose_shared();
    void choose_block(Entry& entry);
    void choose_grid();
    void check_cluster() const;
    void check_cooperative(Entry& entry) const;
    template <class Use>
    cu::Result with_driver_config(Use use) const;
    [[noreturn]] void fail_block() const;

    Binding& binding_;
    const jitkiln_launch_config& config_;
    Size grid_{};
    Size block_{};
    Size cluster_{};
    std::uint32_t threads_ = 0;
    std::uint32_t shared_ = 0;
};

} // namespace kiln
