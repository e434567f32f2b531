#pragma once

#include "build/compiler.hpp"
#include "link/step.hpp"

#include <algorithm>

namespace kiln {

/// Runs the steps of one build, and keeps what they have in common. Thread-safe.
class Steps {
public:
    /// The builds of a family share `layouts`, which outlives them; see settle_layouts().
    Steps(std::shared_ptr<Engine> engine, StepContext context,
          std::atomic<jitkiln_front_end>* layouts = nullptr)
        : engine_(std::move(engine)), context_(std::move(context)), layouts_(layouts) {}

    const std::shared_ptr<Engine>& engine() const { return engine_; }
    const Toolkit& toolkit() { return engine_->toolkit(); }
    const ToolkitFacts& facts() { return engine_->facts(context_); }
    const StepContext& context() const { return context_; }

    /// Such as run<NvrtcStep>(request). base/step.hpp says what a Step is.
    template <class Step>
    std::shared_ptr<const typename Step::Result> run(const typename Step::Request& request) {
        Outcome<typename Step::Result> outcome = engine_->run<Step>(request, context_);
        note(outcome.cache, std::move(outcome.reads));
        return std::move(outcome.result);
    }

    /// For a step that was run on the engine itself.
    void note(jitkiln_cache_outcome cache, std::function<Reads()> reads) {
        check_not_cancelled(context_.stop);
        static_assert(JITKILN_CACHE_OUTCOME_OFF < JITKILN_CACHE_OUTCOME_HIT &&
                      JITKILN_CACHE_OUTCOME_HIT < JITKILN_CACHE_OUTCOME_MISS);
        const std::lock_guard lock(mutex_);
        cache_ = std::max(cache_, cache);
        reads_.push_back(std::move(reads));
    }

    /// The front end whose layouts of types hold: `wanted`, unless an earlier build of the family
    /// has settled on the other.
    jitkiln_front_end settle_layouts(jitkiln_front_end wanted) {
        jitkiln_front_end settled = JITKILN_FRONT_END_AUTO;
        return layouts_ == nullptr || layouts_->compare_exchange_strong(settled, wanted) ? wanted
                                                                                         : settled;
    }

    /// Of the build as a whole. These two are for when the steps have ended.
    jitkiln_cache_outcome cache() const { return cache_; }
    const std::vector<std::function<Reads()>>& reads() const { return reads_; }

private:
    std::shared_ptr<Engine> engine_;
    StepContext context_;
    std::atomic<jitkiln_front_end>* layouts_;
    std::mutex mutex_;
    jitkiln_cache_outcome cache_ = JITKILN_CACHE_OUTCOME_OFF;
    std::vector<std::function<Reads()>> reads_;
};

} // namespace kiln
