#pragma once

#include "binary/binary.hpp"
#include "build/compiler.hpp"

namespace kiln {

/// One waiter's view of a build in flight. Thread-safe. Destroying it cancels, and does not wait.
class Job {
public:
    using Work = std::function<BinaryPtr(const std::stop_token&)>;

    /// Runs `work` in the background, and again if it is postponed; see base/executor.hpp.
    Job(std::shared_ptr<Compiler> compiler, Work work);
    ~Job();

    /// Whether the job has ended. An infinite time waits for ever, and a negative one not at all.
    bool wait(double seconds);
    int descriptor();
    void cancel();
    /// Waits, and gives the binary or throws the error.
    BinaryPtr binary();

    const std::shared_ptr<Compiler>& compiler() const;

private:
    struct State;
    std::shared_ptr<State> state_;
};

} // namespace kiln
