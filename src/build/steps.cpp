#include "build/steps.hpp"

#include <algorithm>

namespace kiln {

template <class Result>
std::shared_ptr<const Result> Steps::record(Outcome<Result> outcome) {
    if (context_.cancel) {
        context_.cancel->check();
    }
    static_assert(JITKILN_CACHE_OUTCOME_OFF < JITKILN_CACHE_OUTCOME_HIT &&
                  JITKILN_CACHE_OUTCOME_HIT < JITKILN_CACHE_OUTCOME_MISS);
    const std::lock_guard lock(mutex_);
    cache_ = std::max(cache_, outcome.cache);
    if (outcome.reads) {
        reads_.push_back(std::move(outcome.reads));
    }
    return std::move(outcome.result);
}

std::shared_ptr<const CompileResult> Steps::compile(const CompileRequest& request) {
    return record(engine_->compile(request, context_));
}

std::shared_ptr<const LinkResult> Steps::link(const LinkRequest& request) {
    return record(engine_->link(request, context_));
}

} // namespace kiln
