// The graphs that a batch remembers, and the choice of which runs of launches deserve one.
#pragma once

#include "runtime/batch/launch_graph.hpp"

namespace kiln {

class GraphCache {
public:
    static constexpr std::size_t most_graphs = 64;
    /// One launch gains nothing from a graph.
    static constexpr std::size_t shortest_run = 2;
    /// Making a graph costs 20 plain launches or more, so a run must first show that it recurs.
    static constexpr std::uint32_t sightings_needed = 3;

    /// The graph for those launches, made now if it is worth that. If this is null, the caller
    /// makes plain launches.
    LaunchGraph* find(GraphLaunches launches, const Place& place);
    /// For a graph that the driver has refused.
    void discard(const LaunchGraph* graph);

private:
    struct Known {
        std::uint64_t hash;
        std::uint64_t last_use;
        LaunchGraph graph;
    };
    /// A run that has no graph yet.
    struct Sighting {
        std::uint64_t hash = 0;
        std::uint64_t last_use = 0;
        std::uint32_t count = 0;
    };

    // Graphs are paid for out of a budget, so that runs which come back only a few times cannot
    // make a batch much slower than plain launches. Its unit is a hundredth of a plain launch.
    static constexpr std::int64_t earned_by_plain_launch = 2;
    static constexpr std::int64_t earned_by_graph_launch = 40;
    static constexpr std::int64_t cost_of_graph = 2000;
    static constexpr std::int64_t cost_of_node = 300;
    static constexpr std::int64_t first_budget = 100'000;
    static constexpr std::int64_t largest_budget = 1'000'000;

    Sighting& sighting_of(std::uint64_t hash);
    bool make_room(std::uint64_t last_seen);
    void earn(std::int64_t each, std::size_t launches);

    std::vector<Known> known_;
    std::vector<Sighting> sightings_;
    std::uint64_t clock_ = 0;
    std::int64_t budget_ = first_budget;
};

} // namespace kiln
