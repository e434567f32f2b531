// The programs that nvcc would run. nvcc itself runs them through a shell, which expands and splits
// the user's text. So it is only asked, with none of that text, and jitkiln runs them.
#pragma once

#include "compile/child_process.hpp"
#include "compile/front_end.hpp"
#include "compile/scratch_folder.hpp"

namespace kiln {

/// With no input or output file, and none of the user's paths, macros and options for the tools.
struct NvccCommands {
    Command preprocessor;
    Command cicc;
    Command ptxas;
    std::vector<std::string> tools; // the files that the result depends on
};

/// Throws JITKILN_ERROR_COMPILE if nvcc refuses an option or the target.
NvccCommands ask_nvcc(const CompileRequest& request, bool relocatable, const ScratchFolder& folder);

/// Reads what `nvcc --dryrun` printed for the source "source.cu". This is pure. Throws
/// JITKILN_ERROR_UNSUPPORTED.
NvccCommands read_nvcc_commands(std::string_view printed, const Nvcc& nvcc);

} // namespace kiln
