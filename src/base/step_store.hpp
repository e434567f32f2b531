// How a step in a worker may keep files of its own in the cache's folder, to speed up later steps.
// What it finds there must not change its result.
#pragma once

#include "base/hash.hpp"

#include <functional>

namespace kiln {

struct StepStore {
    std::string directory; // "" if the step must do without
    std::uint64_t limit = 0;
    bool may_write = false;
    Digest toolkit; // stands for this build of jitkiln and the state of the toolkit
    /// So many steps are at the pool that it pays to let one do what they have in common.
    bool is_crowded = false;
    /// The step is being run again, since its worker died while it relied on this file.
    std::string crashed_with{};
    KILN_FIELDS(directory, limit, may_write, toolkit, is_crowded, crashed_with)
};

/// What a step tells the host while it runs.
struct Notice {
    std::string text; // for the log
    /// A kept file that the step now relies on. If the worker dies or hangs, the host removes it.
    std::string risky_file{};
    KILN_FIELDS(text, risky_file)
};

using Notify = std::function<void(const Notice&)>;

} // namespace kiln
