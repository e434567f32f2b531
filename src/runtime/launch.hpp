// Checking the shape of one launch against a kernel's limits, and handing it to the driver.
#pragma once

#include "runtime/arguments.hpp"
#include "runtime/kernel_attributes.hpp"

namespace kiln {

/// The y of a grid, block or cluster. A 0 before a z that is given is no default, but a mistake.
inline std::uint32_t height_of(const std::uint32_t* size) {
    return (size[1] | size[2]) == 0 ? 1 : size[1];
}

inline std::uint32_t depth_of(const std::uint32_t* size) {
    return std::max(size[2], 1U);
}

/// A launch configuration with its defaults filled in, which suits the kernel and the device.
///
/// A driver call evicts most of this code from the processor's caches. So what every launch needs
/// is inline and short, and options and errors are out of line.
class Launch {
public:
    /// Opts in to the shared memory that it needs.
    Launch(LoadedKernel& loaded, const jitkiln_launch_config& config, const Place& place)
        : loaded_(loaded), config_(config),
          place_(place), shape_{{config.grid[0], height_of(config.grid), depth_of(config.grid)},
                                {config.block[0], height_of(config.block), depth_of(config.block)},
                                config.shared_bytes,
                                place.stream,
                                nullptr,
                                0},
          has_options_((config.flags | config.cluster[0] | config.cluster[1] | config.cluster[2] |
                        loaded.cluster[0].load(std::memory_order_relaxed) |
                        static_cast<std::uint32_t>(config.priority) | config.elements |
                        config.attribute_count) != 0) {
        if (has_options_) [[unlikely]] {
            apply_options();
        }
        allow_shared(loaded, shape_.shared_bytes);
        check_block();
        check_grid();
        if (has_options_) [[unlikely]] {
            check_options();
        }
    }

    /// Whether there is nothing to do, as for a launch over no elements.
    bool is_empty() const { return is_empty_; }

    void submit(const Arguments& arguments) const {
        auto** const values = const_cast<void**>(arguments.values);
        const cu::Result result =
            has_options_ ? submit_with_attributes(values)
                         : place_.api.launch(&shape_, loaded_.function, values, nullptr);
        if (result != cu::success) [[unlikely]] {
            fail_submit(result);
        }
    }

    std::uint32_t active_clusters() const;

private:
    using Size = std::array<std::uint32_t, 3>;

    // Less 1, a size of 0 is past every limit.
    static bool is_within(const unsigned* size, const Size& most) {
        return size[0] - 1 < most[0] && size[1] - 1 < most[1] && size[2] <= most[2];
    }
    std::uint32_t threads() const { return shape_.block[0] * shape_.block[1] * shape_.block[2]; }
    void check_block() const {
        if (!is_within(shape_.block, loaded_.max_block) || threads() > loaded_.max_threads)
            [[unlikely]] {
            fail_block();
        }
    }
    void check_grid() const {
        if (!is_within(shape_.grid, loaded_.max_grid)) [[unlikely]] {
            fail_grid();
        }
    }

    void apply_options();
    void choose_shared();
    void choose_block();
    std::uint32_t default_block() const;
    void cover_elements();
    void check_options() const;
    void check_cluster() const;
    void check_cooperative() const;
    void check_not_empty(const unsigned* size, const char* what, const char* unit) const;
    template <class Use>
    cu::Result with_attributes(Use use) const;
    cu::Result submit_with_attributes(void** values) const;
    [[noreturn]] void fail_block() const;
    [[noreturn]] void fail_grid() const;
    [[noreturn]] void fail_submit(cu::Result result) const;

    LoadedKernel& loaded_;
    const jitkiln_launch_config& config_;
    const Place& place_;
    cu::LaunchConfig shape_;
    Size cluster_{};
    bool has_options_;
    bool is_empty_ = false;
};

} // namespace kiln
