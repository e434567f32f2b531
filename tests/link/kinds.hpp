// One CUDA source as each kind of input. The GPU tests use these too.
#pragma once

#include "support/tools.hpp"

#include <jitkiln/jitkiln.hpp>

namespace test {

/// "source", "ptx", "cubin", "ltoir", "bundle" and "archive".
std::vector<std::string> nvrtc_kinds();

/// "fatbin", "object" and "lto-object", which has only LTO-IR. None if the toolkit has no nvcc.
std::vector<std::string> nvcc_kinds();

std::vector<std::string> every_kind();

/// For a kind that NVRTC makes.
jitkiln_output output_for(const std::string& kind);

/// `source` in a form to be linked.
std::string as_input(const std::string& kind, const std::string& source,
                     const std::string& architecture = "sm_90");

/// Counts the case as skipped if the toolkit in use has no nvcc.
bool have_nvcc();

/// What nvcc makes of `source`. Asking again costs nothing.
std::string nvcc(const std::string& source, const std::vector<std::string>& options);

jitkiln::Program& add_bytes(jitkiln::Program& program, const std::string& name,
                            const std::string& bytes);

} // namespace test
