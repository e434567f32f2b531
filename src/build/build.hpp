// From a program to a binary.
#pragma once

#include "build/job.hpp"
#include "build/recipe.hpp"
#include "build/steps.hpp"

namespace kiln {

/// Builds on the calling thread.
BinaryPtr build(const Program& program);

/// The work of a job. The program's files, the compiler's settings and the current device are
/// taken now, on the calling thread, but a failure to do so is the job's error.
Job::Work build_later(const Program& program);

/// What differs between the builds of one recipe.
struct Order {
    std::vector<std::string> names;
    std::uint32_t capability = 0; // of the device, if the recipe needs one
    /// Values of JITKILN_MAX_SHARED_BYTES that earlier builds have fixed.
    std::map<Architecture, std::uint32_t> max_shared_bytes;
    /// Whether it is worth another link to learn which kernels use which variables.
    bool needs_uses = false;
};

StepContext step_context(const Program& program, const std::stop_token& stop);

BinaryPtr build(const Recipe& recipe, const Order& order, Steps& steps);

} // namespace kiln
