// Lets kernels run Thrust's algorithms, one thread each, as they do under nvcc. Thrust's CUDA system
// is host code that launches kernels, so its plain C++ system stands in.
#pragma once
#ifndef THRUST_DEVICE_SYSTEM
#define THRUST_DEVICE_SYSTEM THRUST_DEVICE_SYSTEM_CPP
#endif
#include <cuda/std/iterator>
#include <jitkiln/forward.h>
#include <thrust/detail/config.h>

#ifndef _CCCL_NVTX_RANGE_SCOPE
#define _CCCL_NVTX_RANGE_SCOPE(...)
#define _CCCL_NVTX_RANGE_SCOPE_IF(...)
#endif

namespace std {
struct exception { __device__ const char* what() const { return ""; } };
struct runtime_error : exception { __device__ runtime_error(const char*) {} };
template <class _Tp> struct iterator_traits : ::cuda::std::iterator_traits<_Tp> {};
}

// This Thrust tells the traits of its pointer to std alone.
#if CCCL_VERSION >= 3000000 && CCCL_VERSION < 3001000
THRUST_NAMESPACE_BEGIN
template <class, class, class, class> class pointer;
THRUST_NAMESPACE_END
template <class... _Args>
struct cuda::std::iterator_traits<THRUST_NS_QUALIFIER::pointer<_Args...>>
    : ::std::iterator_traits<THRUST_NS_QUALIFIER::pointer<_Args...>> {};
#endif
