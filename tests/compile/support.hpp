#pragma once

#include "support/catch.hpp"
#include "support/scratch.hpp"

#include "compile/compile.hpp"

namespace test {

const kiln::Toolkit& toolkit();

/// Of kernel.cu, for sm_90.
kiln::CompileRequest request(const std::string& text, const std::vector<std::string>& options = {});

/// Whether the toolkit has nvcc, and a host compiler for it.
bool has_nvcc();

/// In a worker, with no cache.
kiln::CompileResult compiled(const kiln::CompileRequest& request,
                             jitkiln_front_end front_end = JITKILN_FRONT_END_AUTO);

/// The message of the error, or "" if it compiles.
std::string error_of(const kiln::CompileRequest& request,
                     jitkiln_front_end front_end = JITKILN_FRONT_END_AUTO);

/// NVRTC, and nvcc if there is one.
std::vector<jitkiln_front_end> front_ends();

/// A scratch folder that is the working directory until the end of the scope.
class WorkingFolder : public Scratch {
public:
    WorkingFolder();
    WorkingFolder(const WorkingFolder&) = delete;
    WorkingFolder& operator=(const WorkingFolder&) = delete;
    ~WorkingFolder();

private:
    std::string before_;
};

} // namespace test
