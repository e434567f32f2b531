#pragma once

#include "support/catch.hpp"
#include "support/scratch.hpp"

#include "compile/compile.hpp"

namespace test {

const kiln::Toolkit& toolkit();

/// Of kernel.cu, for sm_90.
kiln::CompileRequest request(const std::string& text, std::vector<std::string> options = {});

kiln::CompileResult compiled(const kiln::CompileRequest& request);

/// The message of the error, or "" if it compiles.
std::string error_of(const kiln::CompileRequest& request);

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
