#include "program/target_build.hpp"

#include "base/text.hpp"
#include "program/describe.hpp"
#include "program/hardware.hpp"
#include "program/pass.hpp"
#include "program/shared_memory.hpp"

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
    constexpr std::uint32_t on_every_card = 48 * 1024;
    run_pass(task, literal_for_all(on_every_card));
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
    Measurement(const TargetTask& task, std::uint32_t limit)
        : task_(task), limit_(limit),
          mentioned_(std::any_of(task.recipe.sources.begin(), task.recipe.sources.end(),
                                 [](const Source& source) { return source.mentions_max_shared; })) {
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
        Target target = taken == 0 ? std::move(first) : pass_at(limit_ - taken).target;
        if (static_shared_bytes(target) != taken) {
            fail(JITKILN_ERROR_COMPILE,
                 "static shared memory is {} bytes with the macro at {}, and {} with it at {}. {}",
                 taken, limit_, static_shared_bytes(target), limit_ - taken, growth_advice);
        }
        target.max_shared_bytes = limit_ - taken;
        return target;
    }

private:
    Pass pass_at(std::uint32_t bytes) const {
        SharedMacros macros = literal_for_all(bytes);
        if (!used_on_disk_) {
            macros.others = {SharedMacro::traced, limit_};
        }
        return run_pass(task_, macros);
    }

    Target first_pass() {
        try {
            Pass pass = pass_at(limit_);
            used_on_disk_ |= pass.traced_max_shared;
            return std::move(pass.target);
        } catch (Error& error) {
            if (contains(error.log, "too much shared data")) {
                explain_growth(error);
                throw;
            }
            const bool all_literal =
                used_on_disk_ ||
                std::all_of(task_.recipe.sources.begin(), task_.recipe.sources.end(),
                            [](const Source& source) { return source.mentions_max_shared; });
            if (all_literal || error.status != JITKILN_ERROR_COMPILE ||
                !may_blame_shared_macro(error.log)) {
                throw;
            }
        }
        used_on_disk_ = true; // where the traced form does not compile, as in #if
        return first_pass();
    }

    // Too much static shared memory is the macro's doing if a small value of it cures that.
    void explain_growth(Error& error) const {
        constexpr std::uint32_t small = 4096;
        try {
            run_pass(task_, literal_for_all(small));
        } catch (const Error&) {
            return;
        }
        error.message = fmt::format("{}. {}", growth_advice, error.message);
    }

    const TargetTask& task_;
    std::uint32_t limit_;
    bool mentioned_;
    bool used_on_disk_ = false;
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
