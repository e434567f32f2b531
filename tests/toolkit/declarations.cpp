// jitkiln declares the driver API for itself. Here each declaration meets NVIDIA's.
#include "support/catch.hpp"
#include "toolkit/driver_api.hpp"

#include <cuda.h>

#include <vector>

// cuda.h keeps the versions that CUDA 12.0 drivers have for the driver's own build.
#if CUDA_VERSION >= 13000
extern "C" CUresult cuStreamGetCaptureInfo_v2(CUstream, CUstreamCaptureStatus*, cuuint64_t*,
                                              CUgraph*, const CUgraphNode**, size_t*);
#endif

// Earlier headers lack these.
#if CUDA_VERSION < 12080
constexpr int CUDA_ERROR_CONTAINED = 226;
constexpr int CUDA_ERROR_TENSOR_MEMORY_LEAK = 721;
#endif

using namespace kiln::cu;

namespace {

// The size of each parameter, negated for a pointer.
template <class Returned, class... Params>
std::vector<int> shape(Returned (*)(Params...)) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression)
    return {int{sizeof(Returned)}, int{sizeof(Params)} * (std::is_pointer_v<Params> ? -1 : 1)...};
}

} // namespace

TEST_CASE("the driver's constants have the values of cuda.h") {
#define COMPARE(name, value, theirs) CHECK((name) == int{theirs});
    KILN_DRIVER_CONSTANTS(COMPARE)
#undef COMPARE
}

TEST_CASE("the driver's functions take the parameters of cuda.h") {
#define COMPARE(name, theirs, ...)                                                                 \
    CHECK(shape(decltype(Functions::name){}) == shape(decltype(&(theirs)){}));
    KILN_DRIVER_FUNCTIONS(COMPARE)
#undef COMPARE
}

TEST_CASE("the driver's structs have the layout of cuda.h") {
    CHECK(sizeof(LaunchAttribute) == sizeof(CUlaunchAttribute));
    CHECK(offsetof(LaunchAttribute, value) == offsetof(CUlaunchAttribute, value));
    CHECK(sizeof(LaunchConfig) == sizeof(CUlaunchConfig));
    CHECK(offsetof(LaunchConfig, shared_bytes) == offsetof(CUlaunchConfig, sharedMemBytes));
    CHECK(offsetof(LaunchConfig, stream) == offsetof(CUlaunchConfig, hStream));
    CHECK(offsetof(LaunchConfig, attribute_count) == offsetof(CUlaunchConfig, numAttrs));
    CHECK(sizeof(KernelNode) == sizeof(CUDA_KERNEL_NODE_PARAMS));
    CHECK(offsetof(KernelNode, shared_bytes) == offsetof(CUDA_KERNEL_NODE_PARAMS, sharedMemBytes));
    CHECK(offsetof(KernelNode, values) == offsetof(CUDA_KERNEL_NODE_PARAMS, kernelParams));
    CHECK(sizeof(Resource) == sizeof(CUdevResource));
    CHECK(offsetof(Resource, multiprocessors) == offsetof(CUdevResource, sm.smCount));
    CHECK(sizeof(WordWrite) == sizeof(CUstreamBatchMemOpParams));
    CHECK(offsetof(WordWrite, address) == offsetof(CUstreamBatchMemOpParams, writeValue.address));
    CHECK(offsetof(WordWrite, value) == offsetof(CUstreamBatchMemOpParams, writeValue.value));
}
