#include "build/shared_memory.hpp"

#include "binary/describe.hpp"
#include "binary/hardware.hpp"

#include <algorithm>

namespace kiln {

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
