// Which work comes before which: vector clocks over streams.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>

namespace standin {

/// The work on one stream, numbered from 1.
struct Timeline {
    std::uint64_t submitted = 0;
    std::uint64_t finished = 0; // as far as the host knows
};

/// A set of work: on each timeline, all up to some point.
class Clock {
public:
    void add(const std::shared_ptr<Timeline>& timeline, std::uint64_t point) {
        std::uint64_t& known = points_[timeline];
        known = std::max(known, point);
    }

    void add(const Clock& other) {
        for (const auto& [timeline, point] : other.points_) {
            add(timeline, point);
        }
        std::erase_if(points_, is_finished_point);
    }

    /// Whether all of it is finished, or is part of `later`.
    bool comes_before(const Clock& later) const {
        return std::all_of(points_.begin(), points_.end(), [&](const Point& point) {
            const auto found = later.points_.find(point.first);
            return is_finished_point(point) ||
                   (found != later.points_.end() && found->second >= point.second);
        });
    }

    bool is_finished() const { return comes_before({}); }

    /// The host has waited for it.
    void finish() const {
        for (const auto& [timeline, point] : points_) {
            timeline->finished = std::max(timeline->finished, point);
        }
    }

private:
    using Point = std::pair<const std::shared_ptr<Timeline>, std::uint64_t>;

    static bool is_finished_point(const Point& point) {
        return point.second <= point.first->finished;
    }

    std::map<std::shared_ptr<Timeline>, std::uint64_t> points_;
};

} // namespace standin
