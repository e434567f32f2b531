#include "compile/compile.hpp"
#include "toolkit/nvjitlink.hpp"
#include "toolkit/nvrtc.hpp"

namespace kiln {

ToolkitFacts examine_toolkit(const Toolkit& toolkit) {
    const nvrtc::Library& compiler = nvrtc::load(toolkit);
    return {compiler.version, nvjitlink_version(toolkit), compiler.architectures};
}

} // namespace kiln
