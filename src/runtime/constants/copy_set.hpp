#pragma once

#include "runtime/constants/module_copy.hpp"

namespace kiln {

/// The copies of one target in one context, and the choice of one for a launch. The module's lock
/// guards it.
class CopySet {
public:
    /// Nothing tells when a stream is destroyed, or when its work has ended, so it owns its copy
    /// for good. Later streams borrow copies whose work events keep track of.
    static constexpr std::size_t most_owned = 32;
    static constexpr std::size_t most_lent = 32;
    /// Frozen copies that are kept for reuse after their graphs have gone.
    static constexpr std::size_t most_idle = 16;
    static constexpr std::size_t most_held = 1024;

    CopySet(TargetRef target, std::shared_ptr<ModuleCopy> first);

    const TargetRef& target() const { return target_; }
    const std::shared_ptr<ModuleCopy>& first() const { return copies_.front(); }

    /// Makes a further copy.
    using Load = std::function<std::shared_ptr<ModuleCopy>()>;

    Lease lease(const Claim& claim, const Load& load);

private:
    ModuleCopy& borrow(const Place& place, const Load& load);
    void make_room();

    TargetRef target_;
    std::vector<std::shared_ptr<ModuleCopy>> copies_;
    std::vector<std::shared_ptr<ModuleCopy>> lent_;
    std::size_t next_to_share_ = 0;
};

} // namespace kiln
