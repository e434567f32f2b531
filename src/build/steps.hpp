#pragma once

#include "build/compiler.hpp"

namespace kiln {

/// Runs the steps of one build, and keeps what they have in common. Thread-safe.
class Steps {
public:
    Steps(std::shared_ptr<Engine> engine, StepContext context)
        : engine_(std::move(engine)), context_(std::move(context)) {}

    const Toolkit& toolkit() { return engine_->toolkit(); }
    const ToolkitFacts& facts() { return engine_->facts(context_); }
    const StepContext& context() const { return context_; }

    std::shared_ptr<const CompileResult> compile(const CompileRequest& request);
    std::shared_ptr<const LinkResult> link(const LinkRequest& request);

    /// Of the build as a whole. These two are for when the steps have ended.
    jitkiln_cache_outcome cache() const { return cache_; }
    const std::vector<std::function<Reads()>>& reads() const { return reads_; }

private:
    template <class Result>
    std::shared_ptr<const Result> record(Outcome<Result> outcome);

    std::shared_ptr<Engine> engine_;
    StepContext context_;
    std::mutex mutex_;
    jitkiln_cache_outcome cache_ = JITKILN_CACHE_OUTCOME_OFF;
    std::vector<std::function<Reads()>> reads_;
};

} // namespace kiln
