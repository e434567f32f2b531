// Gathers consecutive launches of a submit, and sends them out as one graph or one by one.
#pragma once

#include "runtime/batch/graph_cache.hpp"
#include "runtime/kernel.hpp"

namespace kiln {

/// A checked launch of a batch. What it refers to stays until the submit ends.
struct BatchedLaunch {
    Kernel* kernel;
    const Kernel::Snapshot* snapshot; // null if the module has no live constants
    const jitkiln_launch_config* config;
    const void* const* values;
    std::string_view bytes; // that the values point into
    std::uint64_t group;    // launches of one group may overlap
};

class LaunchRun {
public:
    /// A longer run is cut, which bounds a graph's size and lets the GPU start early.
    static constexpr std::size_t longest = 256;

    /// Whether a node of a graph has the same effect as that launch.
    static bool takes(const BatchedLaunch& launch, const Place& place);

    /// It may first send out those that it has.
    void add(const BatchedLaunch& launch, const Place& place);
    /// Sends out what it has, and is empty afterwards even if that fails.
    void flush(const Place& place);

private:
    struct Member {
        BatchedLaunch launch;
        LoadedKernel* loaded;
        std::shared_ptr<ModuleCopy> copy; // null if the module has no live constants
    };

    bool would_overwrite_values(const BatchedLaunch& launch) const;
    bool launch_as_graph(const Place& place);
    bool lease_copies(const Place& place);
    static void launch_plainly(const Member& member, const Place& place);

    GraphCache graphs_;
    // These keep their room from run to run.
    std::vector<Member> members_;
    std::vector<GraphLaunch> nodes_;   // one for each member
    std::vector<std::size_t> holders_; // the first member with each copy and values
    std::vector<Lease> leases_;
};

} // namespace kiln
