#pragma once

#include "runtime/copy.hpp"

namespace kiln {

/// The copies of one target in one context, and the choice of one for a launch. The module's lock
/// guards it.
class CopySet {
public:
    /// Past this many streams, the others share one copy that is ordered by events.
    static constexpr std::size_t most_owned = 32;
    /// Frozen copies that are kept for reuse after their graphs have gone.
    static constexpr std::size_t most_idle = 16;
    static constexpr std::size_t most_held = 1024;

    CopySet(TargetRef target, std::shared_ptr<Copy> first);

    const TargetRef& target() const { return target_; }
    const std::shared_ptr<Copy>& first() const { return copies_.front(); }

    /// `load` makes a further copy.
    Lease lease(const Claim& claim, const std::function<std::shared_ptr<Copy>()>& load);

private:
    void make_room();

    TargetRef target_;
    std::vector<std::shared_ptr<Copy>> copies_;
    std::shared_ptr<Copy> overflow_;
};

} // namespace kiln
