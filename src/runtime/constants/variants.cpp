#include "runtime/constants/variants.hpp"

namespace kiln {

FoldedVariant::FoldedVariant(const TargetRef& original, const FoldValues& values)
    : job(original.binary->compiler(), [original, values](const std::stop_token& stop) {
          return fold(*original.binary, original.index, values, stop);
      }) {}

std::shared_ptr<FoldedVariant> Variants::find(const FoldValues& values) {
    const std::shared_ptr<FoldedVariant>* found = variants_.find(values);
    if (found == nullptr) {
        return nullptr;
    }
    (*found)->last_use = ++clock_;
    return *found;
}

std::shared_ptr<FoldedVariant> Variants::demand(const FoldValues& values) {
    if (std::shared_ptr<FoldedVariant> known = find(values); known && !known->failed) {
        return known;
    }
    auto variant = std::make_shared<FoldedVariant>(original_, values);
    variant->last_use = ++clock_;
    variants_[values] = variant;
    if (variants_.size() > most_kept) {
        variants_.erase_oldest();
    }
    return variant;
}

Variants::Candidate& Variants::count_launch(const FoldValues& values) {
    constexpr std::size_t most_counted = 64;
    Candidate& candidate = candidates_[values];
    if (candidate.launches++ == 0) {
        candidate.first_use = ++clock_;
    }
    if (candidates_.size() > most_counted) {
        candidates_.erase_oldest();
    }
    return candidate;
}

std::shared_ptr<FoldedVariant> Variants::consider(const FoldValues& values,
                                                  std::uint32_t threshold) {
    if (std::shared_ptr<FoldedVariant> known = find(values)) {
        return known;
    }
    const Candidate candidate = count_launch(values);
    if (candidate.launches < threshold) {
        return nullptr;
    }
    if (const std::shared_ptr<FoldedVariant> busy = background_.lock();
        busy && !busy->job.wait(0)) {
        return nullptr;
    }
    candidates_.erase(values);
    // With more values in rotation than variants are kept, each would evict the next for ever.
    if (variants_.size() == most_kept &&
        variants_.oldest().second->last_use > candidate.first_use) {
        return nullptr;
    }
    std::shared_ptr<FoldedVariant> variant = demand(values);
    background_ = variant;
    return variant;
}

} // namespace kiln
