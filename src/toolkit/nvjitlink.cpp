#include "toolkit/nvjitlink.hpp"

#include "base/error.hpp"
#include "toolkit/shared_library.hpp"

namespace kiln {

NvJitLink load_nvjitlink(const Toolkit& toolkit) {
    if (toolkit.nvjitlink.empty()) {
        fail(JITKILN_ERROR_NO_TOOLKIT,
             "linking needs nvJitLink, and the toolkit in {} has none; install NVIDIA's nvjitlink "
             "package beside NVRTC",
             toolkit.root);
    }
    const SharedLibrary library(toolkit.nvjitlink, JITKILN_ERROR_NO_TOOLKIT);
    NvJitLink api;
    library.require(api.create, "nvJitLinkCreate");
    library.require(api.destroy, "nvJitLinkDestroy");
    library.require(api.add_data, "nvJitLinkAddData");
    library.require(api.complete, "nvJitLinkComplete");
    library.require(api.cubin.size, "nvJitLinkGetLinkedCubinSize");
    library.require(api.cubin.copy, "nvJitLinkGetLinkedCubin");
    library.require(api.ptx.size, "nvJitLinkGetLinkedPtxSize");
    library.require(api.ptx.copy, "nvJitLinkGetLinkedPtx");
    library.require(api.error_log.size, "nvJitLinkGetErrorLogSize");
    library.require(api.error_log.copy, "nvJitLinkGetErrorLog");
    library.require(api.info_log.size, "nvJitLinkGetInfoLogSize");
    library.require(api.info_log.copy, "nvJitLinkGetInfoLog");

    NvJitLink::Result (*get_version)(unsigned*, unsigned*) = nullptr;
    library.require(get_version, "nvJitLinkVersion");
    unsigned major = 0;
    unsigned minor = 0;
    if (get_version(&major, &minor) != NvJitLink::success) {
        fail(JITKILN_ERROR_NO_TOOLKIT, "{} does not tell its version", toolkit.nvjitlink);
    }
    api.version = 1000 * major + 10 * minor;
    return api;
}

std::uint32_t nvjitlink_version(const Toolkit& toolkit) {
    return toolkit.nvjitlink.empty() ? 0 : load_nvjitlink(toolkit).version;
}

} // namespace kiln
