// The link step: images through nvJitLink, with the checks that it lacks.
#pragma once

#include "base/error.hpp"
#include "image/reflection.hpp"
#include "options/code_options.hpp"
#include "toolkit/toolkit.hpp"
#include "trace/file_trace.hpp"

namespace kiln {

struct LinkRequest {
    std::vector<Image> inputs;
    std::vector<std::string>
        options; // see read_link_options(); the step adds -arch and -lto itself
    Architecture architecture;
    jitkiln_format format = JITKILN_FORMAT_CUBIN; // or PTX, if every input has LTO-IR
    /// Inputs that have LTO-IR are linked by it. Those that have nothing else always are.
    bool lto = false;
    /// The same inputs, but for the bytes of constants, have passed the checks that cost time.
    bool is_relink = false;
    /// What each input was compiled with, or should be if it does not tell. The link settles on one
    /// set, which `options` override. If this is empty, only `options` count.
    std::vector<CodeOptions> input_options;
    KILN_FIELDS(inputs, options, architecture, format, lto, is_relink, input_options)
};

struct LinkResult {
    Blob image;
    std::string log;
    std::vector<Diagnostic> diagnostics;
    Reflection reflection;
    bool is_all_lto_ir = false;       // so the same inputs can be linked to PTX
    std::vector<std::string> options; // the request's, after those that the link settled on
    KILN_FIELDS(image, log, diagnostics, reflection, is_all_lto_ir, options)
};

/// Runs nvJitLink in this process, and adds the toolkit's libcudadevrt.a if the code needs it.
/// Throws JITKILN_ERROR_LINK or JITKILN_ERROR_BAD_IMAGE, naming the symbol and the input.
LinkResult link(const Toolkit& toolkit, const LinkRequest& request, FileTrace& trace);

/// For messages: "'a.cu', 'b.o'", cut short if there are many.
std::string quoted_names(const std::vector<Image>& inputs);

/// False once nvJitLink has refused an input in a way that leaves it unusable in this process. A
/// worker must then end. link() finds the usual causes before nvJitLink does.
bool can_link_again();

} // namespace kiln
