// Checking one launch against a kernel's parameters and limits, and handing it to the driver.
#pragma once

#include "runtime/entry.hpp"

namespace kiln {

struct Arguments {
    const void* const* values = nullptr;
    const jitkiln_type* types = nullptr;
    std::size_t count = 0;
};

void check_arguments(const Binding& binding, const Arguments& arguments);

/// A launch configuration with its defaults filled in, which suits the kernel and the device.
class Launch {
public:
    /// Opts in to the shared memory that it needs.
    Launch(Entry& entry, Binding& binding, const jitkiln_launch_config& config);

    /// Whether there is nothing to do, as for a launch over no elements.
    bool is_empty() const { return grid_[0] == 0; }

    void submit(const Place& place, const Arguments& arguments) const;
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
    [[noreturn]] void fail_submit(cu::Result result) const;

    Binding& binding_;
    const jitkiln_launch_config& config_;
    Size grid_{};
    Size block_{};
    Size cluster_{};
    std::uint32_t threads_ = 0;
    std::uint32_t shared_ = 0;
};

} // namespace kiln
