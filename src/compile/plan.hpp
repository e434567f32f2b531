// All that decides what NVRTC is given. A plan starts with as little help as most sources need, and
// gains more from the errors of a run, so that a plain source pays for none of it.
#pragma once

#include "compile/host_code.hpp"
#include "compile/name_expressions.hpp"
#include "compile/prelude.hpp"

#include <span>

namespace kiln {

/// NVRTC stops at 100 errors, and a header of host functions has one for each.
inline constexpr const char* no_error_limit = "-Xcudafe=--error_limit=10000";

struct Plan {
    Plan(const Toolkit& toolkit, const CompileRequest& request, const NvrtcOptions& options);

    NvrtcInput input() const;

    const CompileRequest* request;
    const NvrtcOptions* options;
    std::uint32_t nvrtc_version;
    bool old_libcudacxx; // see is_taken_by_old_libcudacxx
    Sources sources;
    Prelude prelude;
    HostCode host_code;
    NameExpressions names;
    jitkiln_format format;
    bool relocatable;
    bool raises_dialect = false; // to C++17
    std::set<std::string> more_options;
};

struct Remedy {
    /// Changes the plan if the errors call for it, and says whether it has.
    bool (*apply)(Plan& plan, const Messages& errors);
    /// It may be beside the point, and is kept only if it leads to fewer errors.
    bool is_guess;
    bool is_for_exact_too;
};

/// In the order in which to try them.
std::span<const Remedy> remedies();

} // namespace kiln
