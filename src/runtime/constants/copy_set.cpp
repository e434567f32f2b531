#include "runtime/constants/copy_set.hpp"

#include <algorithm>
#include <utility>

namespace kiln {

CopySet::CopySet(TargetRef target, std::shared_ptr<ModuleCopy> first)
    : target_(std::move(target)), copies_{std::move(first)} {
    // Only the first, or two streams whose values change in step would freeze a new copy each time.
    copies_.front()->offer_sharing();
}

Lease CopySet::lease(const Claim& claim, const Load& load) {
    std::size_t owned = 0;
    for (const std::shared_ptr<ModuleCopy>& copy : copies_) {
        if (!claim.lasting && copy->is_owned_by(claim.place)) {
            if (Lease lease = copy->try_lease(claim)) {
                return lease;
            }
        }
        owned += copy->use() == ModuleCopy::Use::owned ? 1 : 0;
    }
    const auto is_held = [](const std::shared_ptr<ModuleCopy>& copy) { return copy->is_held(); };
    const bool is_full =
        claim.lasting &&
        std::cmp_greater_equal(std::count_if(copies_.begin(), copies_.end(), is_held), most_held);
    for (const std::shared_ptr<ModuleCopy>& copy : copies_) {
        // Trying another stream's copy would wait for its launch, to no end.
        const bool may_serve =
            copy->use() != ModuleCopy::Use::owned || copy == first() || claim.lasting;
        if (may_serve && (!is_full || copy->is_held())) {
            if (Lease lease = copy->try_lease(claim)) {
                return lease;
            }
        }
    }
    if (is_full) {
        fail(JITKILN_ERROR_LIMIT,
             "graphs and raw handles hold {} different sets of specialization values of this "
             "module, which is the limit; pass what changes so often as an argument",
             most_held);
    }
    if (!claim.lasting && owned >= most_owned) {
        ModuleCopy& copy = borrow(claim.place, load);
        copy.lend_to(claim.place);
        return copy.try_lease(claim);
    }
    // A stream needs a new copy too when a graph has frozen the one that it had.
    make_room();
    return copies_.emplace_back(load())->try_lease(claim);
}

ModuleCopy& CopySet::borrow(const Place& place, const Load& load) {
    auto found = std::find_if(lent_.begin(), lent_.end(),
                              [&](const auto& copy) { return copy->is_lent_to(place); });
    if (found == lent_.end()) {
        found = std::find_if(lent_.begin(), lent_.end(),
                             [](const auto& copy) { return copy->is_idle(); });
    }
    if (found != lent_.end()) {
        return **found;
    }
    if (lent_.size() == most_lent) {
        return *lent_[next_to_share_++ % most_lent]; // and wait for the stream that had it
    }
    ModuleCopy& copy = *lent_.emplace_back(load());
    copy.make_ordered();
    return copy;
}

void CopySet::make_room() {
    const auto is_idle = [](const std::shared_ptr<ModuleCopy>& copy) {
        return copy->use() == ModuleCopy::Use::frozen && !copy->is_held();
    };
    // A frozen copy never changes, so one that a graph takes hold of meanwhile is still right.
    auto idle = std::count_if(copies_.begin() + 1, copies_.end(), is_idle);
    for (auto copy = copies_.begin() + 1;
         copy != copies_.end() && std::cmp_greater_equal(idle, most_idle);) {
        if (is_idle(*copy)) {
            copy = copies_.erase(copy);
            --idle;
        } else {
            ++copy;
        }
    }
}

} // namespace kiln
