#pragma once

#include "runtime/events.hpp"

namespace kiln {

/// An event of the public API, for ordering and timing. Thread-safe.
class UserEvent {
public:
    UserEvent(int device, std::uint32_t flags);

    /// Throws once its context is gone.
    cu::Event handle() const;

    void record(void* stream);
    void order_before(void* stream) const;
    void synchronize() const;
    bool is_done() const;
    /// Waits for both.
    double seconds_since(const UserEvent& start) const;

private:
    const Context context_;
    const std::uint64_t stamp_;
    const bool has_timing_;
    const Event event_;
    std::atomic<bool> was_recorded_{false};
};

} // namespace kiln
