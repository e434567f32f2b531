#pragma once

#include "base/cancel.hpp"
#include "cache/entry.hpp"

namespace kiln {

/// One thread's part in the build of a key. The first thread of the process to ask leads, and the
/// rest wait for it, whichever compiler they use.
class Flight {
public:
    struct Landing {
        bool abandoned = false; // the leader was cancelled, so another should lead
        VariantPtr variant;     // null unless the leader has a result that can be used again
    };

    explicit Flight(const Digest& key);
    Flight(const Flight&) = delete;
    Flight& operator=(const Flight&) = delete;
    /// A leader's wakes those who wait.
    ~Flight();

    bool leads() const { return leads_; }

    /// For the leader.
    bool has_waiters() const;
    void report(Landing landing);

    /// For the others. Nothing if the leader is still at work after `time`.
    std::optional<Landing> wait(std::chrono::milliseconds time) const;

private:
    struct Shared;
    struct Table;
    static Table& table();

    Digest key_;
    Table& table_;
    std::shared_ptr<Shared> shared_;
    bool leads_ = false;
};

} // namespace kiln
