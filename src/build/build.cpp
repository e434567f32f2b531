#include "build/build.hpp"

#include "base/executor.hpp"
#include "build/target_build.hpp"
#include "toolkit/driver.hpp"

#include <algorithm>

namespace kiln {
namespace {

// Threads only wait for workers, and the pool decides how many of those run.
constexpr std::size_t most_threads = 64;

std::uint32_t current_capability() {
    try {
        return find_device(JITKILN_CURRENT_DEVICE).capability;
    } catch (Error& error) {
        error.message += "; to build with no GPU, name a target such as sm_90";
        throw;
    }
}

// Machine code if NVRTC has any that runs on the device, else the newest PTX that does.
Architecture architecture_for(std::uint32_t capability, Steps& steps) {
    // Every NVRTC from 12.4 on has these, which spares a warm start the toolkit's facts.
    constexpr std::array<std::uint32_t, 6> always = {75, 80, 86, 87, 89, 90};
    if (std::find(always.begin(), always.end(), capability) != always.end()) {
        return {capability};
    }
    const ToolkitFacts& facts = steps.facts();
    const auto newer =
        std::upper_bound(facts.architectures.begin(), facts.architectures.end(), capability);
    if (newer == facts.architectures.begin()) {
        fail(JITKILN_ERROR_UNSUPPORTED,
             "the device is sm_{}, which NVRTC {} no longer compiles for; use an older toolkit",
             capability, cuda_version_text(facts.nvrtc_version));
    }
    const Architecture nearest{*std::prev(newer)};
    return nearest.runs_on(capability) ? nearest : nearest.as_virtual();
}

std::vector<Goal> choose_goals(const Recipe& recipe, const Order& order, Steps& steps) {
    std::vector<Goal> goals;
    const auto add = [&](Goal goal) {
        if (recipe.program.output == JITKILN_OUTPUT_PTX) {
            goal.architecture = goal.architecture.as_virtual();
        }
        if (std::none_of(goals.begin(), goals.end(), [&](const Goal& other) {
                return other.architecture == goal.architecture && other.complete == goal.complete;
            })) {
            goals.push_back(goal);
        }
    };
    if (recipe.needs_device()) {
        add({architecture_for(order.capability, steps), order.capability});
    }
    for (const Architecture& wanted : recipe.options.targets) {
        const auto piece = best_target(recipe.complete, [&](const Target& code) {
            return code.architecture.is_virtual == wanted.is_virtual &&
                   code.architecture.runs_on(wanted.number);
        });
        const Target* complete = piece ? &recipe.complete[*piece] : nullptr;
        add({piece ? complete->architecture : wanted, wanted.number, complete});
    }
    if (goals.empty()) {
        for (const Target& code : recipe.complete) {
            add({code.architecture, code.architecture.number, &code});
        }
    }
    return goals;
}

// All that a build takes from the calling thread.
class Start {
public:
    explicit Start(const Program& program)
        : engine_(program.compiler->engine()), recipe_(program, *engine_) {
        order_.names = program.names;
        order_.capability = recipe_.needs_device() ? current_capability() : 0;
    }

    BinaryPtr run(const std::stop_token& stop) const {
        Steps steps(engine_, step_context(recipe_.program, stop));
        return build(recipe_, order_, steps);
    }

private:
    std::shared_ptr<Engine> engine_;
    Recipe recipe_;
    Order order_;
};

} // namespace

StepContext step_context(const Program& program, const std::stop_token& stop) {
    return {program.directory, program.time_limit, program.memory_limit, stop};
}

BinaryPtr build(const Recipe& recipe, const Order& order, Steps& steps) {
    const std::vector<Goal> goals = choose_goals(recipe, order, steps);
    const std::size_t threads_each = std::max<std::size_t>(most_threads / goals.size(), 1);
    std::vector<Target> targets(goals.size());
    parallel_for(goals.size(), most_threads, [&](std::size_t i) {
        targets[i] = build_target({recipe, order, goals[i], steps, threads_each});
    });
    return std::make_shared<const Binary>(recipe.program.compiler, std::move(targets),
                                          recipe.program.output, steps.cache());
}

BinaryPtr build(const Program& program) {
    return Start(program).run({});
}

Job::Work build_later(const Program& program) {
    try {
        return [start = std::make_shared<const Start>(program)](const auto& stop) {
            return start->run(stop);
        };
    } catch (const Error& error) {
        return [error](const auto&) -> BinaryPtr { throw Error(error); };
    }
}

} // namespace kiln
