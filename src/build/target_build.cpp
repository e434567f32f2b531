#include "build/target_build.hpp"

#include "base/text.hpp"
#include "binary/describe.hpp"
#include "binary/hardware.hpp"
#include "build/pass.hpp"
#include "build/shared_memory.hpp"

#include <algorithm>

namespace kiln {
namespace {

constexpr std::string_view growth_advice =
    "JITKILN_MAX_SHARED_BYTES is what static shared memory leaves over, so static shared memory "
    "must not depend on it; size only `extern __shared__` memory by it, or state a reserve or cap";

// The value that is settled before any source is compiled, if there is one.
std::optional<std::uint32_t> fixed_shared_bytes(const TargetTask& task) {
    std::optional<std::uint32_t> fixed =
        stated_shared_bytes(task.recipe.program, task.goal.capability);
    const auto agree = [&](std::uint32_t bytes, std::string_view input) {
        if (bytes != 0 && fixed.value_or(bytes) != bytes) {
            fail(JITKILN_ERROR_CONFLICT,
                 "'{}' was built with JITKILN_MAX_SHARED_BYTES at {}, but the rest of the program "
                 "has it at {}; build all parts with the same reserve or cap",
                 input, bytes, *fixed);
        }
        fixed = bytes != 0 ? bytes : fixed;
    };
    if (task.goal.complete != nullptr) {
        agree(task.goal.complete->max_shared_bytes, task.recipe.program.inputs.front().name);
        return fixed;
    }
    const std::vector<const Target*> inputs = input_targets(task);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        agree(inputs[i]->max_shared_bytes, task.recipe.bundles[i].name);
    }
    const auto earlier = task.order.max_shared_bytes.find(task.goal.architecture);
    return earlier != task.order.max_shared_bytes.end() ? earlier->second : fixed;
}

SharedMacros literal_for_all(std::uint32_t bytes) {
    return {{SharedMacro::literal, bytes}, {SharedMacro::literal, bytes}};
}

// Whether a source that compiles with the macro as a number fails to compile without it.
bool needs_macro(const TargetTask& task, const Error& failure_without) {
    if (failure_without.status != JITKILN_ERROR_COMPILE ||
        !may_blame_shared_macro(failure_without.log)) {
        return false;
    }
    if (contains(failure_without.log, max_shared_macro)) {
        return true;
    }
    run_pass(task, literal_for_all(portable_shared_bytes));
    return true;
}

// Only linked machine code tells its static shared memory.
Target build_unmeasured(const TargetTask& task) {
    try {
        return run_pass(task, {}).target;
    } catch (Error& error) {
        if (needs_macro(task, error)) {
            hardware(task.goal.capability);
            error.message = fmt::format(
                "JITKILN_MAX_SHARED_BYTES cannot be measured for {}; state a shared memory "
                "reserve or cap on the program",
                task.recipe.program.output == JITKILN_OUTPUT_LOADABLE
                    ? "the PTX target " + task.goal.architecture.name()
                    : "output that is not loadable");
        }
        throw;
    }
}

// Builds with the macro at the limit, and again with what static shared memory leaves of it. A
// source that does not mention the macro keeps one definition throughout, and so is compiled once,
// unless a header on disk turns out to use it.
class Measurement {
public:
    Measurement(const TargetTask& task, std::uint32_t limit) : task_(task), limit_(limit) {
        for (const Source& source : task.recipe.sources) {
            mentioned_ |= source.mentions_max_shared;
            mentioned_by_all_ &= source.mentions_max_shared;
            is_muted_ |= source.mentions_max_shared && source.mentions_assertion;
        }
    }

    Target run() {
        Target first = first_pass();
        if (!mentioned_ && !used_on_disk_) {
            return first;
        }
        const std::uint32_t taken = static_shared_bytes(first);
        if (taken >= limit_) {
            fail(JITKILN_ERROR_LIMIT, "static shared memory takes {} bytes of the {} there are. {}",
                 taken, limit_, growth_advice);
        }
        const bool is_final = taken == 0 && !is_muted_;
        Target target =
            is_final ? std::move(first) : pass_with({SharedMacro::literal, limit_ - taken}).target;
        if (static_shared_bytes(target) != taken) {
            fail(JITKILN_ERROR_COMPILE,
                 "static shared memory is {} bytes with the macro at {}, and {} with it at {}. {}",
                 taken, limit_, static_shared_bytes(target), limit_ - taken, growth_advice);
        }
        target.max_shared_bytes = limit_ - taken;
        return target;
    }

private:
    Pass pass_with(SharedMacro macro) const {
        return run_pass(task_,
                        {macro, used_on_disk_ ? macro : SharedMacro{SharedMacro::traced, limit_}});
    }

    Target first_pass() {
        for (;;) {
            try {
                Pass pass =
                    pass_with({is_muted_ ? SharedMacro::trial : SharedMacro::literal, limit_});
                used_on_disk_ |= pass.traced_max_shared;
                return std::move(pass.target);
            } catch (Error& error) {
                if (contains(error.log, "too much shared data")) {
                    explain_growth(error);
                    throw;
                }
                if (error.status != JITKILN_ERROR_COMPILE || !try_another_way(error.log)) {
                    throw;
                }
            }
        }
    }

    bool try_another_way(std::string_view log) {
        if (!used_on_disk_ && !mentioned_by_all_ && may_blame_shared_macro(log)) {
            used_on_disk_ = true; // where the traced form does not compile, as in #if
        } else if (is_muted_) {
            is_muted_ = false; // an assertion may be what explains the failure
            was_muted_ = true;
        } else if (!was_muted_ && (mentioned_ || used_on_disk_) &&
                   contains(log, "static assertion failed")) {
            is_muted_ = true;
        } else {
            return false;
        }
        return true;
    }

    // Too much static shared memory is the macro's doing if a small value of it cures that.
    void explain_growth(Error& error) const {
        constexpr std::uint32_t small = 4096;
        try {
            run_pass(task_, {{SharedMacro::trial, small}, {SharedMacro::trial, small}});
        } catch (const Error&) {
            return;
        }
        error.message = fmt::format("{}. {}", growth_advice, error.message);
    }

    const TargetTask& task_;
    std::uint32_t limit_;
    bool mentioned_ = false;
    bool mentioned_by_all_ = true;
    bool used_on_disk_ = false;
    // An assertion about the macro may hold only for its final value, so the first pass skips them.
    bool is_muted_ = false;
    bool was_muted_ = false;
};

Target build_code(const TargetTask& task) {
    const std::optional<std::uint32_t> fixed = fixed_shared_bytes(task);
    if (task.goal.complete != nullptr || fixed) {
        Target target = task.goal.complete != nullptr
                            ? adopt_complete(task)
                            : run_pass(task, literal_for_all(*fixed)).target;
        target.max_shared_bytes = fixed.value_or(0);
        return target;
    }
    const Hardware* sm = find_hardware(task.goal.capability);
    if (sm == nullptr || task.goal.architecture.is_virtual ||
        task.recipe.program.output != JITKILN_OUTPUT_LOADABLE) {
        return build_unmeasured(task);
    }
    return Measurement(task, sm->max_shared_per_block()).run();
}

} // namespace

Target build_target(const TargetTask& task) {
    const Program& program = task.recipe.program;
    Target target = build_code(task);
    check_shared_fit(target, task.goal.capability);
    check_shared_needs(program, target, task.goal.capability);
    if (program.output == JITKILN_OUTPUT_LOADABLE && target.reflection.kernels.empty() &&
        target.reflection.symbols.empty()) {
        warn(target, program.compiler->log(),
             "the build has no kernel and no symbol; a template is compiled only if the program "
             "names an instance of it");
    }
    return target;
}

} // namespace kiln
