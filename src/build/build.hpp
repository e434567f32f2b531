// From a program to a binary.
#pragma once

#include "build/job.hpp"
#include "build/targets.hpp"

namespace kiln {

/// Builds on the calling thread.
BinaryPtr build(const Program& program);

/// The work of a job. The program's files, the compiler's settings and the current device are
/// taken now, on the calling thread, but a failure to do so is the job's error.
Job::Work build_later(const Program& program);

StepContext step_context(const Program& program, const std::stop_token& stop);

/// One of several builds of a program that is loaded once.
BinaryPtr build(const LoadedProgram& loaded, const BuildRequest& request, Steps& steps);

} // namespace kiln
