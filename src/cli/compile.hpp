// `jitkiln compile`: from arguments to a binary, and from the binary to the output file.
#pragma once

#include "arguments.hpp"

#include <jitkiln/jitkiln.hpp>

namespace cli {

jitkiln::Binary build(const jitkiln::Compiler& compiler, const BuildArguments& arguments);

/// Writes what the extension of `path` names, or fails if the binary is something else.
void write_output(const jitkiln::Binary& binary, const std::string& path);

} // namespace cli
