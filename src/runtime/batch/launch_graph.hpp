// A CUDA graph that stands for a run of launches, and takes new arguments each time.
#pragma once

#include "runtime/launch.hpp"

#include <span>

namespace kiln {

/// A launch as a graph needs it.
struct GraphLaunch {
    /// What a node keeps for as long as it lives.
    struct Fixed {
        std::uint64_t kernel_serial;
        std::array<std::uint32_t, 3> cluster;
        std::uint32_t is_beside_previous; // the two may overlap
        bool operator==(const Fixed&) const = default;
    };

    Fixed fixed;
    const LoadedKernel* loaded;
    cu::LaunchConfig shape;
    const void* const* values;
    std::string_view bytes; // that the values point into
};

using GraphLaunches = std::span<const GraphLaunch>;

/// The launches of one instance never overlap, so it serves one stream.
class LaunchGraph {
public:
    LaunchGraph(GraphLaunches launches, const Place& place);

    /// Whether they differ from its own only in arguments, grids, blocks and shared memory.
    bool suits(GraphLaunches launches, const Place& place) const;

    /// Updates the nodes that differ, and launches it. False if the driver refuses either; then
    /// nothing was launched, and the graph is of no more use.
    bool launch(GraphLaunches launches, const Place& place);

private:
    struct Created;
    struct Node {
        GraphLaunch::Fixed fixed;
        cu::LaunchConfig shape;
        std::string bytes;
        cu::GraphNode handle = nullptr;
    };

    void add_nodes(GraphLaunches launches, const Driver& api);

    DeferredUnload owner_;
    Created* created_;
    std::uint64_t stream_id_;
    std::vector<Node> nodes_;
};

} // namespace kiln
