#include "runtime/batch/graph_cache.hpp"

#include <algorithm>
#include <utility>

namespace kiln {
namespace {

std::uint64_t hash_of_run(GraphLaunches launches, const Place& place) {
    std::uint64_t hash = 0;
    const auto mix = [&](std::uint64_t word) {
        hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
        hash ^= hash >> 32U;
    };
    mix(place.stream_id);
    for (const GraphLaunch& launch : launches) {
        const auto& [serial, cluster, is_beside_previous] = launch.fixed;
        mix(serial << 16U ^ cluster[0] << 11U ^ cluster[1] << 6U ^ cluster[2] << 1U ^
            is_beside_previous);
    }
    return hash;
}

} // namespace

LaunchGraph* GraphCache::find(GraphLaunches launches, const Place& place) {
    if (launches.size() < shortest_run) {
        return nullptr;
    }
    const std::uint64_t hash = hash_of_run(launches, place);
    ++clock_;
    for (Known& known : known_) {
        if (known.hash == hash && known.graph.suits(launches, place)) {
            known.last_use = clock_;
            earn(earned_by_graph_launch, launches.size());
            return &known.graph;
        }
    }
    earn(earned_by_plain_launch, launches.size());
    Sighting& sighting = sighting_of(hash);
    const std::uint64_t last_seen = std::exchange(sighting.last_use, clock_);
    sighting.count = std::min(sighting.count + 1, sightings_needed);
    const std::int64_t cost = cost_of_graph + cost_of_node * std::ssize(launches);
    if (sighting.count < sightings_needed || budget_ < cost || !make_room(last_seen)) {
        return nullptr;
    }
    budget_ -= cost;
    sighting = {};
    try {
        known_.push_back({hash, clock_, LaunchGraph(launches, place)});
    } catch (const Error&) {
        return nullptr; // if a launch is at fault, making it plainly says so
    }
    return &known_.back().graph;
}

void GraphCache::discard(const LaunchGraph* graph) {
    known_.erase(std::find_if(known_.begin(), known_.end(),
                              [&](const Known& known) { return &known.graph == graph; }));
}

// A run can lie in any of four slots, so that a few which take turns cannot push each other out.
GraphCache::Sighting& GraphCache::sighting_of(std::uint64_t hash) {
    constexpr std::size_t slots = 512;
    constexpr std::size_t choices = 4;
    sightings_.resize(slots + choices);
    const std::span<Sighting> candidates(&sightings_[hash % slots], choices);
    Sighting* oldest = candidates.data();
    for (Sighting& each : candidates) {
        if (each.hash == hash) {
            return each;
        }
        oldest = each.last_use < oldest->last_use ? &each : oldest;
    }
    return *oldest = {hash};
}

// A graph gives way only to a run that comes back sooner than it has. Else a cycle of more runs
// than there is room for would destroy each graph just before its next use.
bool GraphCache::make_room(std::uint64_t last_seen) {
    if (known_.size() < most_graphs) {
        return true;
    }
    const auto oldest =
        std::min_element(known_.begin(), known_.end(),
                         [](const Known& a, const Known& b) { return a.last_use < b.last_use; });
    if (oldest->last_use > last_seen) {
        return false;
    }
    known_.erase(oldest);
    return true;
}

void GraphCache::earn(std::int64_t each, std::size_t launches) {
    budget_ = std::min(budget_ + each * static_cast<std::int64_t>(launches), largest_budget);
}

} // namespace kiln
