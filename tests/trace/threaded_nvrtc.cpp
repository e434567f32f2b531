// An NVRTC whose file calls pass the worker's seam by: it runs the real one on a thread of its own.
#include <dlfcn.h>

#include <cstdlib>
#include <thread>

namespace {

// Every argument of NVRTC's functions goes in an integer register, and none takes more than six.
using Function = void*(void*, void*, void*, void*, void*, void*);

Function* real(const char* name) {
    static void* const library = dlopen(std::getenv("KILN_TEST_REAL_NVRTC"), RTLD_LAZY);
    return reinterpret_cast<Function*>(dlsym(library, name));
}

} // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define FORWARD(name)                                                                              \
    extern "C" void* name(void* a, void* b, void* c, void* d, void* e, void* f) {                  \
        void* result = nullptr;                                                                    \
        std::thread([&] { result = real(#name)(a, b, c, d, e, f); }).join();                       \
        return result;                                                                             \
    }
// NOLINTEND(bugprone-macro-parentheses)

FORWARD(nvrtcAddNameExpression)
FORWARD(nvrtcCompileProgram)
FORWARD(nvrtcCreateProgram)
FORWARD(nvrtcDestroyProgram)
FORWARD(nvrtcGetCUBIN)
FORWARD(nvrtcGetCUBINSize)
FORWARD(nvrtcGetErrorString)
FORWARD(nvrtcGetLTOIR)
FORWARD(nvrtcGetLTOIRSize)
FORWARD(nvrtcGetLoweredName)
FORWARD(nvrtcGetNumSupportedArchs)
FORWARD(nvrtcGetPTX)
FORWARD(nvrtcGetPTXSize)
FORWARD(nvrtcGetProgramLog)
FORWARD(nvrtcGetProgramLogSize)
FORWARD(nvrtcGetSupportedArchs)
FORWARD(nvrtcVersion)
