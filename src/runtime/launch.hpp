// Checking one launch against a kernel's parameters and limits, and handing it to the driver.
#pragma once

#include "runtime/entry.hpp"

namespace kiln {

struct Arguments {
    const void* const* values = nullptr;
    const jitkiln_type* types = nullptr;
    std::size_t count = 0;
};

/// The y of a grid, block or cluster. A 0 before a z that is given is no default, but a mistake.
inline std::uint32_t height_of(const std::uint32_t* size) {
    return (size[1] | size[2]) == 0 ? 1 : size[1];
}

inline std::uint32_t depth_of(const std::uint32_t* size) {
    return std::max(size[2], 1U);
}

inline std::uint64_t thread_count(const jitkiln_launch_config& config) {
    return std::uint64_t{config.block[0]} * height_of(config.block) * depth_of(config.block);
}

void check_arguments(Binding& binding, const Arguments& arguments);

/// Whether Launch would accept all as it is, and have nothing to work out or to add. The driver
/// leaves little of us in the processor's caches, so most launches take this short way around
/// Launch.
inline bool is_plain(const Binding& binding, const jitkiln_launch_config& config,
                     const Arguments& arguments) {
    if ((config.flags | config.cluster[0] | config.cluster[1] | config.cluster[2] |
         binding.cluster[0].load(std::memory_order_relaxed) |
         static_cast<std::uint32_t>(config.priority) | config.elements | config.attribute_count |
         (arguments.count ^ binding.passed_types.size())) != 0) [[unlikely]] {
        return false;
    }
    const std::atomic<jitkiln_type>* const passed = binding.passed_types.data();
    for (std::size_t i = 0; i < arguments.count; ++i) {
        if (arguments.types[i] != passed[i].load(std::memory_order_relaxed) ||
            arguments.values[i] == nullptr) [[unlikely]] {
            return false;
        }
    }
    // Less 1, a size of 0 is past every limit.
    return config.grid[0] - 1 < binding.max_grid[0] &&
           height_of(config.grid) - 1 < binding.max_grid[1] &&
           config.grid[2] <= binding.max_grid[2] && config.block[0] <= binding.max_block[0] &&
           config.block[1] <= binding.max_block[1] && config.block[2] <= binding.max_block[2] &&
           thread_count(config) - 1 < binding.max_threads &&
           config.shared_bytes <= binding.shared_allowed.load(std::memory_order_acquire);
}

inline cu::Result submit_plain(const Place& place, const Binding& binding,
                               const jitkiln_launch_config& config, const Arguments& arguments) {
    const cu::LaunchConfig plain{{config.grid[0], height_of(config.grid), depth_of(config.grid)},
                                 {config.block[0], height_of(config.block), depth_of(config.block)},
                                 config.shared_bytes,
                                 place.stream,
                                 nullptr,
                                 0};
    return place.api.launch(&plain, binding.function, const_cast<void**>(arguments.values),
                            nullptr);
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
    void choose_block_over_elements(Entry& entry);
    void choose_block(Entry& entry);
    void choose_grid();
    void check_not_empty(const Size& size, const char* what, const char* unit) const;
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
