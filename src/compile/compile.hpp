// The compile step: one source through NVRTC.
#pragma once

#include "base/error.hpp"
#include "compile/nvrtc_run.hpp"
#include "compile/saved_paths.hpp"
#include "image/reflection.hpp"
#include "options/options.hpp"
#include "toolkit/toolkit.hpp"
#include "trace/file_trace.hpp"

#include <map>

namespace kiln {

struct CompileRequest {
    std::string name; // of the source, as the user gave it
    Blob text;        // in any encoding, unless `exact`
    std::map<std::string, Blob> headers;
    CompileOptions options;
    std::vector<std::string> names; // name expressions
    /// A name that this source does not declare is left out of the result, and is no error.
    bool names_are_optional = false;
    /// jitkiln's own macros, for JITKILN_SPEC and JITKILN_MAX_SHARED_BYTES. They are read before
    /// the source, also if `exact`, and shift no line number.
    std::string preamble;
    Architecture architecture;
    jitkiln_format format = JITKILN_FORMAT_CUBIN; // a cubin, PTX or LTO-IR
    bool relocatable = false;
    bool exact = false;
    SavedPaths saved;
    std::vector<std::string> variables; // of which the result lists those that are const
    std::vector<std::string> watched_words;
    KILN_FIELDS(name, text, headers, options, names, names_are_optional, preamble, architecture,
                format, relocatable, exact, saved, variables, watched_words)
};

struct CompileResult {
    Blob image;
    std::string log;
    std::vector<Diagnostic> diagnostics;
    std::map<std::string, std::string> lowered_names;         // by name expression
    std::map<std::string, std::vector<ValueType>> signatures; // by lowered name of the kernel
    Reflection reflection;                                    // empty for LTO-IR
    /// The code calls what it does not define, so it was compiled as relocatable though the request
    /// did not ask for that. Device-side launches are the usual cause.
    bool needs_link = false;
    std::vector<std::string> const_variables;
    /// The request's watched words that are tokens of the source, of an option or name, or of a
    /// header that the compiler read. One in a comment or string is not, and one under `#if 0` is.
    std::vector<std::string> seen_words;
    jitkiln_front_end front_end = JITKILN_FRONT_END_NVRTC;
    std::string front_end_reason; // a sentence for the user
    KILN_FIELDS(image, log, diagnostics, lowered_names, signatures, reflection, needs_link,
                const_variables, seen_words, front_end, front_end_reason)
};

/// Runs NVRTC in this process and working directory. Throws JITKILN_ERROR_COMPILE with the log and
/// the diagnostics. Each run of NVRTC goes through `run`, if there is one. Most sources take one.
CompileResult compile(const Toolkit& toolkit, const CompileRequest& request, FileTrace& trace);

struct ToolkitFacts {
    std::uint32_t nvrtc_version = 0;
    std::uint32_t nvjitlink_version = 0;
    std::vector<std::uint32_t> architectures;
    KILN_FIELDS(nvrtc_version, nvjitlink_version, architectures)
};

/// Loads the toolkit's libraries in this process, and asks them.
ToolkitFacts examine_toolkit(const Toolkit& toolkit);

} // namespace kiln
