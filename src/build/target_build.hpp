// The build of one target.
#pragma once

#include "build/build.hpp"
#include "build/macros.hpp"

namespace kiln {

struct Goal {
    Architecture architecture;
    std::uint32_t capability = 0;     // whose limits apply: the device's, if that is newer
    const Target* complete = nullptr; // the piece of a lone input that serves as it is
};

struct TargetTask {
    const Recipe& recipe;
    const Order& order;
    Goal goal;
    Steps& steps;
    std::size_t threads = 1;
};

/// Settles JITKILN_MAX_SHARED_BYTES, in as many passes as that takes.
Target build_target(const TargetTask& task);

} // namespace kiln
