#include "build/shared_memory.hpp"

#include "base/text.hpp"
#include "binary/describe.hpp"
#include "binary/hardware.hpp"

#include <algorithm>
#include <utility>

namespace kiln {
namespace {

constexpr std::string_view growth_advice =
    "JITKILN_MAX_SHARED_BYTES is what static shared memory leaves over, so static shared memory "
    "must not depend on it; size only `extern __shared__` memory by it, or state a reserve or cap";

std::optional<std::uint32_t> stated_shared_bytes(const Program& program, std::uint32_t capability) {
    if (!program.shared_reserve && !program.shared_cap) {
        return std::nullopt;
    }
    const std::uint32_t limit = hardware(capability).max_shared_per_block();
    const std::uint32_t reserve = program.shared_reserve.value_or(0);
    if (reserve >= limit) {
        fail(JITKILN_ERROR_LIMIT,
             "the shared memory reserve of {} bytes leaves nothing of the {} that sm_{} allows",
             reserve, limit, capability);
    }
    return std::min(limit - reserve, program.shared_cap.value_or(limit));
}

std::uint32_t static_shared_bytes(const Target& target) {
    std::uint32_t most = 0;
    for (const KernelInfo& kernel : target.reflection.kernels) {
        most = std::max(most, kernel.static_shared_bytes);
    }
    return most;
}

SharedMacros for_all(const TargetTask& task, SharedMacro macro) {
    return SharedMacros(task.loaded.sources.size(),
                        macro); // NOLINT(modernize-return-braced-init-list)
}

bool names_macro(const TargetCode& code) {
    return std::ranges::find(code.names_max_shared, true) != code.names_max_shared.end();
}

// Nothing if the code does not compile.
std::optional<TargetCode> try_build(const BuildCode& build, const SharedMacros& macros) {
    try {
        return build(macros);
    } catch (const Error& error) {
        if (error.status != JITKILN_ERROR_COMPILE && error.status != JITKILN_ERROR_LINK) {
            throw;
        }
        return std::nullopt;
    }
}

// A name under `#if 0` is no use of the macro, and must not fail a build. Only a compile without
// the macro tells, so here and in build_unmeasured() one comes before the error.
Target build_with_fixed(const TargetTask& task, const BuildCode& build, std::uint32_t bytes) {
    Target target = build(for_all(task, {bytes})).target;
    target.max_shared_bytes = bytes;
    if (std::uint64_t{static_shared_bytes(target)} + bytes >
            hardware(task.capability).max_shared_per_block() &&
        !given_shared_bytes(task)) {
        if (std::optional<TargetCode> without = try_build(build, for_all(task, {}))) {
            return std::move(without->target);
        }
    }
    return target;
}

// Only linked machine code tells its static shared memory.
Target build_unmeasured(const TargetTask& task, const BuildCode& build) {
    TargetCode code = build(for_all(task, {portable_shared_bytes}));
    if (!names_macro(code)) {
        return std::move(code.target);
    }
    try {
        return build(for_all(task, {})).target;
    } catch (Error& error) {
        if (error.status == JITKILN_ERROR_COMPILE) {
            hardware(task.capability);
            error.message = fmt::format(
                "JITKILN_MAX_SHARED_BYTES cannot be measured for {}; state a shared memory "
                "reserve or cap on the program",
                task.program().output == JITKILN_OUTPUT_LOADABLE
                    ? "the PTX target " + task.architecture.name()
                    : "output that is not loadable");
        }
        throw;
    }
}

// The build to measure, with the macro at the limit. An assertion may hold only for the final
// value, so if one fails they are all skipped. `macros` becomes what the build had.
TargetCode build_at_limit(const TargetTask& task, const BuildCode& build, SharedMacros& macros,
                          std::uint32_t limit) {
    try {
        return build(macros);
    } catch (Error& error) {
        constexpr std::uint32_t small = 4096;
        if (contains(error.log, "too much shared data") &&
            try_build(build, for_all(task, {small, true}))) {
            error.message = fmt::format("{}. {}", growth_advice, error.message);
            throw;
        }
        // After any other error, an assertion that was skipped may be what explains it.
        const bool skips = contains(error.log, "static assertion failed");
        const SharedMacros second = for_all(task, {limit, skips});
        if (error.status != JITKILN_ERROR_COMPILE || std::exchange(macros, second) == second) {
            throw;
        }
        std::optional<TargetCode> code = skips ? try_build(build, macros) : build(macros);
        if (!code || (skips && !names_macro(*code))) {
            throw;
        }
        return std::move(*code);
    }
}

// Builds with the macro at the limit, and again with what static shared memory leaves of it.
// Sources that do not name the macro keep their definition, and so are compiled once.
Target build_measured(const TargetTask& task, const BuildCode& build, std::uint32_t limit) {
    SharedMacros first;
    for (const Source& source : task.loaded.sources) {
        first.push_back({limit, source.may_assert_on_max_shared});
    }
    TargetCode code = build_at_limit(task, build, first, limit);
    const bool is_named = names_macro(code);
    const std::uint32_t taken = static_shared_bytes(code.target);
    if (is_named && taken >= limit) {
        fail(JITKILN_ERROR_LIMIT, "static shared memory takes {} bytes of the {} there are. {}",
             taken, limit, growth_advice);
    }
    SharedMacros last;
    for (const bool names_it : code.names_max_shared) {
        last.push_back({names_it ? limit - taken : limit});
    }
    Target target = last == first ? std::move(code.target) : build(last).target;
    if (static_shared_bytes(target) != taken) {
        fail(JITKILN_ERROR_COMPILE,
             "static shared memory is {} bytes with the macro at {}, and {} with it at {}. {}",
             taken, limit, static_shared_bytes(target), limit - taken, growth_advice);
    }
    target.max_shared_bytes = is_named ? limit - taken : 0;
    return target;
}

} // namespace

std::optional<std::uint32_t> given_shared_bytes(const TargetTask& task) {
    std::optional<std::uint32_t> given = stated_shared_bytes(task.program(), task.capability);
    const auto agree = [&](std::uint32_t bytes, std::string_view input) {
        if (bytes != 0 && given.value_or(bytes) != bytes) {
            fail(JITKILN_ERROR_CONFLICT,
                 "'{}' was built with JITKILN_MAX_SHARED_BYTES at {}, but the rest of the program "
                 "has it at {}; build all parts with the same reserve or cap",
                 input, bytes, *given);
        }
        given = bytes != 0 ? bytes : given;
    };
    if (task.complete != nullptr) {
        agree(task.complete->max_shared_bytes, task.program().inputs.front().name);
    }
    for (std::size_t i = 0; i < task.bundle_targets.size(); ++i) {
        agree(task.bundle_targets[i]->max_shared_bytes, task.loaded.bundles[i].name);
    }
    return given;
}

Target settle_max_shared(const TargetTask& task, const BuildCode& build) {
    if (const std::uint32_t fixed = given_shared_bytes(task).value_or(task.earlier_shared_bytes);
        fixed != 0) {
        return build_with_fixed(task, build, fixed);
    }
    const Hardware* device = find_hardware(task.capability);
    if (device == nullptr || task.architecture.is_virtual ||
        task.program().output != JITKILN_OUTPUT_LOADABLE) {
        return build_unmeasured(task, build);
    }
    return build_measured(task, build, device->max_shared_per_block());
}

void check_shared_fit(const Target& target, std::uint32_t capability) {
    if (target.max_shared_bytes == 0) {
        return;
    }
    const std::uint32_t limit = hardware(capability).max_shared_per_block();
    for (const KernelInfo& kernel : target.reflection.kernels) {
        if (std::uint64_t{kernel.static_shared_bytes} + target.max_shared_bytes > limit) {
            fail(JITKILN_ERROR_LIMIT,
                 "kernel '{}' has {} bytes of static shared memory, which does not fit beside "
                 "JITKILN_MAX_SHARED_BYTES, fixed at {}: sm_{} allows {} in all. State a shared "
                 "memory reserve that covers every kernel",
                 kernel.name, kernel.static_shared_bytes, target.max_shared_bytes, capability,
                 limit);
        }
    }
}

void check_shared_needs(const Program& program, Target& target, std::uint32_t capability) {
    if (program.least_shared_bytes == 0 && program.tuned_shared_bytes == 0) {
        return;
    }
    const std::uint32_t limit = hardware(capability).max_shared_per_block();
    const std::uint32_t offered = target.max_shared_bytes != 0
                                      ? target.max_shared_bytes
                                      : limit - std::min(limit, static_shared_bytes(target));
    if (offered < program.least_shared_bytes) {
        fail(JITKILN_ERROR_LIMIT,
             "the program needs at least {} bytes of dynamic shared memory, but sm_{} offers it {}",
             program.least_shared_bytes, capability, offered);
    }
    if (offered < program.tuned_shared_bytes) {
        warn(target, program.compiler->log(),
             fmt::format("the program is tuned for {} bytes of dynamic shared memory, but sm_{} "
                         "offers it {}",
                         program.tuned_shared_bytes, capability, offered));
    }
}

} // namespace kiln
