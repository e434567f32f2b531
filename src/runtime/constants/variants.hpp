// The folded variants of one target: which exist, which are being built, and which are worth it.
#pragma once

#include "base/lru_map.hpp"
#include "build/fold.hpp"
#include "build/job.hpp"
#include "runtime/constants/copy_set.hpp"

namespace kiln {

struct FoldedVariant {
    FoldedVariant(const TargetRef& original, const FoldValues& values);

    Job job;
    std::atomic<bool> failed{false};
    // The module's lock guards these two.
    std::map<std::uint64_t, CopySet> loaded; // by context id
    std::uint64_t last_use = 0;
};

/// The module's lock guards it.
class Variants {
public:
    static constexpr std::size_t most_kept = 32;

    explicit Variants(TargetRef original) : original_(std::move(original)) {}

    /// Null if it has not been started.
    std::shared_ptr<FoldedVariant> find(const FoldValues& values);

    /// Starts the variant if need be, or again if it failed.
    std::shared_ptr<FoldedVariant> demand(const FoldValues& values);

    /// Counts a launch with these values, and starts their variant once that is worth it.
    std::shared_ptr<FoldedVariant> consider(const FoldValues& values, std::uint32_t threshold);

private:
    struct Candidate {
        std::uint32_t launches = 0;
        std::uint64_t first_use = 0;
    };

    Candidate& count_launch(const FoldValues& values);

    TargetRef original_;
    LruMap<FoldValues, std::shared_ptr<FoldedVariant>> variants_;
    LruMap<FoldValues, Candidate> candidates_;
    std::weak_ptr<FoldedVariant> background_;
    std::uint64_t clock_ = 0;
};

} // namespace kiln
