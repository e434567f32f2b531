// What the three files of the tuner share.
#pragma once

#include "tune/last_call.hpp"
#include "tune/tuner.hpp"

namespace kiln {

/// What a call runs. It has a route if the launch needs no constants, variables or debugging.
struct Tuner::Outcome {
    const Choice* choice = nullptr;
    const Route* route = nullptr;
};

struct Tuner::Home {
    Home(Kernel& handle, const Space& space)
        : kernel(handle), reader(space, *handle.module()->target(), handle.info()),
          variables(handle) {}

    Kernel& kernel;
    ProblemReader reader;
    LastCall<Outcome> last_call{reader.words()};
    SharedVariables variables;
};

/// A configuration's module, for one kind of device.
struct Tuner::Code {
    std::unique_ptr<Kernel> own; // null if it is the home's
    std::vector<SharedRange> variables;
};

/// What runs for one kind of problem.
struct Tuner::Choice {
    bool is_for(const Problem& other) const {
        if (!serves_more_aligned || key.size() != other.word_count) {
            return std::ranges::equal(key, other.key());
        }
        return std::ranges::equal(std::span(key).first(other.size_count), other.buckets()) &&
               is_as_aligned(other.alignments(), std::span(key).subspan(other.size_count));
    }

    std::vector<std::uint32_t> key;
    /// It is then in the slot of its buckets alone. Else arguments that vary would add choices
    /// almost without end.
    bool serves_more_aligned;
    const Device* device;
    bool is_for_captures; // these two mean that any other launch would tune
    bool is_for_empty_launches;
    std::vector<std::int64_t> numbers;
    Kernel* kernel;
    const Code* code;
    const Choice* next;

    // For its report.
    ConfigurationText values;
    std::vector<Alignment> alignments;
    std::string problem;
    std::optional<ProblemRecord> source; // only tells which record it came from
    jitkiln_report_origin origin;
    mutable ReportPtr report{};
};

/// A call for which no choice is at hand.
struct Tuner::Occasion {
    const TunedCall& call;
    const Place& place;
    const jitkiln_tuning_config& how;
    std::span<const jitkiln_array_info> arrays;
};

/// Timings that ran side by side would disturb each other, so a process has one of these.
struct TuningTurn {
    std::timed_mutex mutex;
};

inline bool has_reference(std::span<const jitkiln_array_info> arrays) {
    return std::ranges::any_of(arrays, [](const auto& array) { return array.expected != 0; });
}

inline std::size_t slot_of(std::span<const std::uint32_t> key) {
    std::uint64_t mixed = 0;
    for (const std::uint32_t word : key) {
        mixed = mixed * 31 + word;
    }
    return (mixed * 0x9e3779b97f4a7c15U) >> 58U;
}

inline bool is_empty_launch(const jitkiln_launch_config& config) {
    return (config.flags & JITKILN_LAUNCH_OVER_ELEMENTS) != 0 ? config.elements == 0
           : (config.flags & JITKILN_LAUNCH_OVER_2D) != 0
               ? config.grid[0] == 0 || config.grid[1] == 0
               : (config.flags & JITKILN_LAUNCH_OVER_3D) != 0 &&
                     std::ranges::count(config.grid, 0) != 0;
}

} // namespace kiln
