// One run of nvJitLink.
#pragma once

#include "base/error.hpp"
#include "image/reflection.hpp"
#include "toolkit/nvjitlink.hpp"

namespace kiln {

/// Once LTO sees a kernel it takes its inputs for the whole program: it drops the functions that no
/// kernel calls, and makes the rest static. This option, which is not documented, stops that.
inline constexpr const char* keep_linkage_option = "-Xnvvm=--force-device-c";

struct LinkerRun {
    bool succeeded = false;
    const Image* refused = nullptr; // the input that nvJitLink did not take, if that is the cause
    std::string image;
    std::string log;
};

/// `inputs` are cubins, PTX, LTO-IR and fatbins. An option that nvJitLink does not know is thrown
/// as an error; any other failure is told by the result.
LinkerRun run_linker(const NvJitLink& api, std::vector<std::string> options,
                     const std::vector<const Image*>& inputs);

/// The warnings and errors in a log, with C++ names demangled.
std::vector<Diagnostic> read_linker_log(std::string_view log);

} // namespace kiln
