#pragma once

#include "runtime/place.hpp"

#include <memory>

namespace kiln {

/// The graph that a stream is being captured into.
class Capture {
public:
    explicit Capture(const Place& place);

    /// Never 0, and never reused.
    std::uint64_t id() const { return id_ + 1; }
    /// False once it has been invalidated.
    bool is_active() const { return status_ == cu::capture_active; }

    /// Keeps `object` until the graph, its clones and instances, and their launches have all ended.
    /// The driver then lets go of it on a thread of its own, where no CUDA call is allowed.
    void keep(std::shared_ptr<const void> object) const;

private:
    const Driver& api_;
    int status_ = cu::capture_none;
    std::uint64_t id_ = 0;
    cu::Graph graph_ = nullptr;
};

} // namespace kiln
