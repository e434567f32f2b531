// What the tests that launch on a real GPU have in common.
#pragma once

#include "support/catch.hpp"
#include "support/raw_driver.hpp"
#include "support/scratch.hpp"
#include "support/threads.hpp"

#include <jitkiln/jitkiln.hpp>

#include <functional>

namespace test {

/// Whether there is a GPU of at least that compute capability. If not, the case is counted as
/// skipped, or fails if there is no GPU at all and JITKILN_REQUIRE_GPU is 1.
bool have_gpu(unsigned capability = 0);

const jitkiln::Compiler& compiler();
jitkiln::Program program(const std::string& source);
jitkiln::Module load(const std::string& source);

/// Makes device 0's primary context current, as the CUDA runtime does.
class PrimaryContext {
public:
    PrimaryContext();
    PrimaryContext(const PrimaryContext&) = delete;
    PrimaryContext& operator=(const PrimaryContext&) = delete;
    ~PrimaryContext();
};

/// What `work` puts on a stream, captured and instantiated.
class Graph {
public:
    explicit Graph(const std::function<void(CUstream)>& work);
    Graph(const Graph&) = delete;
    Graph& operator=(const Graph&) = delete;
    ~Graph();

    void launch(jitkiln::StreamRef stream = {}) const;

private:
    CUgraphExec instance_ = nullptr;
};

jitkiln::Stream non_blocking_stream();

/// Whether this process was started for the running case alone.
bool is_own_process();

/// Runs the running case in such a process, under `command` if there is one. Nothing if that
/// command is not installed.
std::optional<std::string> output_of_own_process(std::vector<std::string> command = {});

/// is_own_process(), and if not, checks that the case passes in one. It is for cases that leave
/// CUDA unusable, or that test the exit.
bool in_own_process();

} // namespace test

#define NEEDS_GPU(...)                                                                             \
    if (!test::have_gpu(__VA_ARGS__)) {                                                            \
        return;                                                                                    \
    }
