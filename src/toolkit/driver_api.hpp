// The part of the CUDA driver API that jitkiln calls, declared here so that it builds with no CUDA
// headers. tests/toolkit checks these declarations against cuda.h.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace kiln::cu {

using Result = int;
using Address = unsigned long long;
using Context = struct ContextTag*;
using Stream = struct StreamTag*;
using Event = struct EventTag*;
using Library = struct LibraryTag*;
using Kernel = struct KernelTag*;
using Function = struct FunctionTag*;
using Graph = struct GraphTag*;
using GraphNode = struct GraphNodeTag*;
using GraphInstance = struct GraphInstanceTag*;
using UserObject = struct UserObjectTag*;

// X(our name, value, the name in cuda.h)
#define KILN_DRIVER_CONSTANTS(X)                                                                   \
    X(success, 0, CUDA_SUCCESS)                                                                    \
    X(invalid_value, 1, CUDA_ERROR_INVALID_VALUE)                                                  \
    X(out_of_memory, 2, CUDA_ERROR_OUT_OF_MEMORY)                                                  \
    X(not_initialized, 3, CUDA_ERROR_NOT_INITIALIZED)                                              \
    X(deinitialized, 4, CUDA_ERROR_DEINITIALIZED)                                                  \
    X(invalid_context, 201, CUDA_ERROR_INVALID_CONTEXT)                                            \
    X(contained, 226, CUDA_ERROR_CONTAINED)                                                        \
    X(not_found, 500, CUDA_ERROR_NOT_FOUND)                                                        \
    X(not_ready, 600, CUDA_ERROR_NOT_READY)                                                        \
    X(illegal_address, 700, CUDA_ERROR_ILLEGAL_ADDRESS)                                            \
    X(launch_timeout, 702, CUDA_ERROR_LAUNCH_TIMEOUT)                                              \
    X(context_destroyed, 709, CUDA_ERROR_CONTEXT_IS_DESTROYED)                                     \
    X(device_assert, 710, CUDA_ERROR_ASSERT)                                                       \
    X(stack_error, 714, CUDA_ERROR_HARDWARE_STACK_ERROR)                                           \
    X(launch_failed, 719, CUDA_ERROR_LAUNCH_FAILED)                                                \
    X(tensor_memory_leak, 721, CUDA_ERROR_TENSOR_MEMORY_LEAK)                                      \
    X(not_supported, 801, CUDA_ERROR_NOT_SUPPORTED)                                                \
    X(external_device, 911, CUDA_ERROR_EXTERNAL_DEVICE)                                            \
    X(max_threads_per_block, 1, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)                         \
    X(max_block_x, 2, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X)                                         \
    X(max_grid_x, 5, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)                                           \
    X(multiprocessor_count, 16, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)                          \
    X(l2_cache_size, 38, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)                                        \
    X(max_threads_per_multiprocessor, 39, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)      \
    X(capability_major, 75, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)                          \
    X(capability_minor, 76, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)                          \
    X(max_shared_per_multiprocessor, 81, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) \
    X(pageable_memory_access, 88, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS)                      \
    X(max_shared_per_block_optin, 97, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)       \
    X(launch_cooperative, 2, CU_LAUNCH_ATTRIBUTE_COOPERATIVE)                                      \
    X(launch_cluster, 4, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)                                    \
    X(launch_dependent, 6, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)                  \
    X(launch_priority, 8, CU_LAUNCH_ATTRIBUTE_PRIORITY)                                            \
    X(stack_size, 0, CU_LIMIT_STACK_SIZE)                                                          \
    X(heap_size, 2, CU_LIMIT_MALLOC_HEAP_SIZE)                                                     \
    X(capture_none, 0, CU_STREAM_CAPTURE_STATUS_NONE)                                              \
    X(capture_active, 1, CU_STREAM_CAPTURE_STATUS_ACTIVE)                                          \
    X(capture_mode_relaxed, 2, CU_STREAM_CAPTURE_MODE_RELAXED)                                     \
    X(stream_non_blocking, 1, CU_STREAM_NON_BLOCKING)                                              \
    X(event_disable_timing, 2, CU_EVENT_DISABLE_TIMING)                                            \
    X(host_portable, 1, CU_MEMHOSTALLOC_PORTABLE)                                                  \
    X(write_value_32, 2, CU_STREAM_MEM_OP_WRITE_VALUE_32)                                          \
    X(pointer_context, 1, CU_POINTER_ATTRIBUTE_CONTEXT)                                            \
    X(pointer_on_device, 3, CU_POINTER_ATTRIBUTE_DEVICE_POINTER)                                   \
    X(pointer_memory_type, 2, CU_POINTER_ATTRIBUTE_MEMORY_TYPE)                                    \
    X(pointer_buffer_id, 7, CU_POINTER_ATTRIBUTE_BUFFER_ID)                                        \
    X(pointer_is_managed, 8, CU_POINTER_ATTRIBUTE_IS_MANAGED)                                      \
    X(pointer_device, 9, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL)                                      \
    X(pointer_range_start, 11, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR)                              \
    X(memory_on_host, 1, CU_MEMORYTYPE_HOST)                                                       \
    X(share_lazily, 1, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS)                                         \
    X(resource_multiprocessors, 1, CU_DEV_RESOURCE_TYPE_SM)                                        \
    X(object_no_destructor_sync, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC)                             \
    X(graph_object_move, 1, CU_GRAPH_USER_OBJECT_MOVE)                                             \
    X(tensor_uint8, 0, CU_TENSOR_MAP_DATA_TYPE_UINT8)                                              \
    X(tensor_uint16, 1, CU_TENSOR_MAP_DATA_TYPE_UINT16)                                            \
    X(tensor_uint32, 2, CU_TENSOR_MAP_DATA_TYPE_UINT32)                                            \
    X(tensor_int32, 3, CU_TENSOR_MAP_DATA_TYPE_INT32)                                              \
    X(tensor_uint64, 4, CU_TENSOR_MAP_DATA_TYPE_UINT64)                                            \
    X(tensor_int64, 5, CU_TENSOR_MAP_DATA_TYPE_INT64)                                              \
    X(tensor_float16, 6, CU_TENSOR_MAP_DATA_TYPE_FLOAT16)                                          \
    X(tensor_float32, 7, CU_TENSOR_MAP_DATA_TYPE_FLOAT32)                                          \
    X(tensor_float64, 8, CU_TENSOR_MAP_DATA_TYPE_FLOAT64)                                          \
    X(tensor_bfloat16, 9, CU_TENSOR_MAP_DATA_TYPE_BFLOAT16)                                        \
    X(tensor_not_interleaved, 0, CU_TENSOR_MAP_INTERLEAVE_NONE)                                    \
    X(tensor_fill_nan, 1, CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA)                       \
    X(jit_error_log, 5, CU_JIT_ERROR_LOG_BUFFER)                                                   \
    X(jit_error_log_size, 6, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)

#define KILN_DECLARE(name, value, theirs) inline constexpr int name = value;
KILN_DRIVER_CONSTANTS(KILN_DECLARE)
#undef KILN_DECLARE

struct LaunchAttribute {
    int id;
    alignas(8) std::uint32_t value[16];
};

/// CUstreamBatchMemOpParams, as it is laid out for a write.
struct WordWrite {
    int operation;
    Address address;
    std::uint32_t value;
    std::uint32_t unused[7];
};

/// CUdevResource, as it is laid out for multiprocessors.
struct Resource {
    int type;
    unsigned char internal[92];
    unsigned multiprocessors;
    unsigned char unused[44];
};

/// For cuLaunchKernelEx, which takes about 1% less time than cuLaunchKernel.
struct LaunchConfig {
    unsigned grid[3];
    unsigned block[3];
    unsigned shared_bytes;
    Stream stream;
    LaunchAttribute* attributes;
    unsigned attribute_count;
};

/// CUuuid
struct Uuid {
    std::array<char, 16> bytes;
};

/// CUipcMemHandle
struct SharedMemory {
    std::array<char, 64> bytes;
};

/// CUDA_KERNEL_NODE_PARAMS
struct KernelNode {
    Function function;
    unsigned grid[3];
    unsigned block[3];
    unsigned shared_bytes;
    void** values;
    void* unused[3];
};

// X(our name, the exported name, parameters...). Every driver since CUDA 12.0 has them all.
#define KILN_REQUIRED_DRIVER_FUNCTIONS(X)                                                          \
    X(init, cuInit, unsigned)                                                                      \
    X(get_version, cuDriverGetVersion, int*)                                                       \
    X(get_error_name, cuGetErrorName, Result, const char**)                                        \
    X(get_error_string, cuGetErrorString, Result, const char**)                                    \
    X(device_count, cuDeviceGetCount, int*)                                                        \
    X(device_name, cuDeviceGetName, char*, int, int)                                               \
    X(device_attribute, cuDeviceGetAttribute, int*, int, int)                                      \
    X(device_memory, cuDeviceTotalMem_v2, std::size_t*, int)                                       \
    X(device_uuid, cuDeviceGetUuid_v2, Uuid*, int)                                                 \
    X(primary_retain, cuDevicePrimaryCtxRetain, Context*, int)                                     \
    X(primary_state, cuDevicePrimaryCtxGetState, int, unsigned*, int*)                             \
    X(primary_release, cuDevicePrimaryCtxRelease_v2, int)                                          \
    X(context_current, cuCtxGetCurrent, Context*)                                                  \
    X(context_set, cuCtxSetCurrent, Context)                                                       \
    X(context_push, cuCtxPushCurrent_v2, Context)                                                  \
    X(context_pop, cuCtxPopCurrent_v2, Context*)                                                   \
    X(context_device, cuCtxGetDevice, int*)                                                        \
    X(context_id, cuCtxGetId, Context, unsigned long long*)                                        \
    X(context_limit, cuCtxGetLimit, std::size_t*, int)                                             \
    X(context_set_limit, cuCtxSetLimit, int, std::size_t)                                          \
    X(context_synchronize, cuCtxSynchronize, void)                                                 \
    X(stream_create, cuStreamCreate, Stream*, unsigned)                                            \
    X(stream_destroy, cuStreamDestroy_v2, Stream)                                                  \
    X(stream_synchronize, cuStreamSynchronize, Stream)                                             \
    X(stream_context, cuStreamGetCtx, Stream, Context*)                                            \
    X(stream_id, cuStreamGetId, Stream, unsigned long long*)                                       \
    X(stream_flags, cuStreamGetFlags, Stream, unsigned*)                                           \
    X(stream_wait, cuStreamWaitEvent, Stream, Event, unsigned)                                     \
    X(stream_is_capturing, cuStreamIsCapturing, Stream, int*)                                      \
    X(stream_capture_info, cuStreamGetCaptureInfo_v2, Stream, int*, std::uint64_t*, Graph*,        \
      const void**, std::size_t*)                                                                  \
    X(stream_write_words, cuStreamBatchMemOp_v2, Stream, unsigned, WordWrite*, unsigned)           \
    X(exchange_capture_mode, cuThreadExchangeStreamCaptureMode, int*)                              \
    X(event_create, cuEventCreate, Event*, unsigned)                                               \
    X(event_record, cuEventRecord, Event, Stream)                                                  \
    X(event_query, cuEventQuery, Event)                                                            \
    X(event_synchronize, cuEventSynchronize, Event)                                                \
    X(event_elapsed, cuEventElapsedTime, float*, Event, Event)                                     \
    X(event_destroy, cuEventDestroy_v2, Event)                                                     \
    X(allocate, cuMemAlloc_v2, Address*, std::size_t)                                              \
    X(free, cuMemFree_v2, Address)                                                                 \
    X(allocate_pinned, cuMemHostAlloc, void**, std::size_t, unsigned)                              \
    X(free_pinned, cuMemFreeHost, void*)                                                           \
    X(pointer_attribute, cuPointerGetAttribute, void*, int, Address)                               \
    X(memory_range, cuMemGetAddressRange_v2, Address*, std::size_t*, Address)                      \
    X(share_memory, cuIpcGetMemHandle, SharedMemory*, Address)                                     \
    X(open_shared, cuIpcOpenMemHandle_v2, Address*, SharedMemory, unsigned)                        \
    X(close_shared, cuIpcCloseMemHandle, Address)                                                  \
    X(write_async, cuMemcpyHtoDAsync_v2, Address, const void*, std::size_t, Stream)                \
    X(read_async, cuMemcpyDtoHAsync_v2, void*, Address, std::size_t, Stream)                       \
    X(copy_async, cuMemcpyDtoDAsync_v2, Address, Address, std::size_t, Stream)                     \
    X(fill_8, cuMemsetD8Async, Address, unsigned char, std::size_t, Stream)                        \
    X(fill_16, cuMemsetD16Async, Address, unsigned short, std::size_t, Stream)                     \
    X(fill_32, cuMemsetD32Async, Address, unsigned, std::size_t, Stream)                           \
    X(fill_rows_8, cuMemsetD2D8Async, Address, std::size_t, unsigned char, std::size_t,            \
      std::size_t, Stream)                                                                         \
    X(fill_rows_32, cuMemsetD2D32Async, Address, std::size_t, unsigned, std::size_t, std::size_t,  \
      Stream)                                                                                      \
    X(library_load, cuLibraryLoadData, Library*, const void*, int*, void**, unsigned, int*,        \
      void**, unsigned)                                                                            \
    X(library_unload, cuLibraryUnload, Library)                                                    \
    X(library_kernel, cuLibraryGetKernel, Kernel*, Library, const char*)                           \
    X(library_global, cuLibraryGetGlobal, Address*, std::size_t*, Library, const char*)            \
    X(library_managed, cuLibraryGetManaged, Address*, std::size_t*, Library, const char*)          \
    X(kernel_function, cuKernelGetFunction, Function*, Kernel)                                     \
    X(kernel_set_attribute, cuKernelSetAttribute, int, int, Kernel, int)                           \
    X(kernel_set_cache, cuKernelSetCacheConfig, Kernel, int, int)                                  \
    X(function_attribute, cuFuncGetAttribute, int*, int, Function)                                 \
    X(launch, cuLaunchKernelEx, const LaunchConfig*, Function, void**, void**)                     \
    X(launch_on_host, cuLaunchHostFunc, Stream, void (*)(void*), void*)                            \
    X(active_blocks, cuOccupancyMaxActiveBlocksPerMultiprocessor, int*, Function, int,             \
      std::size_t)                                                                                 \
    X(active_clusters, cuOccupancyMaxActiveClusters, int*, Function, const LaunchConfig*)          \
    X(tensor_map_encode, cuTensorMapEncodeTiled, void*, int, std::uint32_t, void*,                 \
      const std::uint64_t*, const std::uint64_t*, const std::uint32_t*, const std::uint32_t*, int, \
      int, int, int)                                                                               \
    X(graph_create, cuGraphCreate, Graph*, unsigned)                                               \
    X(graph_destroy, cuGraphDestroy, Graph)                                                        \
    X(graph_add_kernel, cuGraphAddKernelNode_v2, GraphNode*, Graph, const GraphNode*, std::size_t, \
      const KernelNode*)                                                                           \
    X(graph_add_empty, cuGraphAddEmptyNode, GraphNode*, Graph, const GraphNode*, std::size_t)      \
    X(node_set_attribute, cuGraphKernelNodeSetAttribute, GraphNode, int, const void*)              \
    X(graph_instantiate, cuGraphInstantiateWithFlags, GraphInstance*, Graph, unsigned long long)   \
    X(instance_set_kernel, cuGraphExecKernelNodeSetParams_v2, GraphInstance, GraphNode,            \
      const KernelNode*)                                                                           \
    X(instance_launch, cuGraphLaunch, GraphInstance, Stream)                                       \
    X(instance_destroy, cuGraphExecDestroy, GraphInstance)                                         \
    X(object_create, cuUserObjectCreate, UserObject*, void*, void (*)(void*), unsigned, unsigned)  \
    X(object_release, cuUserObjectRelease, UserObject, unsigned)                                   \
    X(graph_retain_object, cuGraphRetainUserObject, Graph, UserObject, unsigned, unsigned)

// A driver that lacks these has no green contexts.
#define KILN_OPTIONAL_DRIVER_FUNCTIONS(X)                                                          \
    X(stream_green_context, cuStreamGetGreenCtx, Stream, void**)                                   \
    X(context_from_green, cuCtxFromGreenCtx, Context*, void*)                                      \
    X(context_resource, cuCtxGetDevResource, Context, Resource*, int)

#define KILN_DRIVER_FUNCTIONS(X) KILN_REQUIRED_DRIVER_FUNCTIONS(X) KILN_OPTIONAL_DRIVER_FUNCTIONS(X)

struct Functions {
#define KILN_DECLARE(name, theirs, ...) Result (*name)(__VA_ARGS__) = nullptr;
    KILN_DRIVER_FUNCTIONS(KILN_DECLARE)
#undef KILN_DECLARE
};

} // namespace kiln::cu
