// Under NVRTC libcu++ makes int64_t a long long, where the host has a long. This gives it the
// prelude's types, and stands before the text of <cuda/std/cstdint>.
#pragma once
#include <cuda/std/climits>
#include <cuda/std/version>
#include <jitkiln/stdint.h>

#if CCCL_MAJOR_VERSION >= 3
#if __has_include(<cuda/std/__cccl/prologue.h>)
#include <cuda/std/__cccl/prologue.h>
#endif
#ifdef _CCCL_BEGIN_NAMESPACE_CUDA_STD
_CCCL_BEGIN_NAMESPACE_CUDA_STD
#else
_LIBCUDACXX_BEGIN_NAMESPACE_STD
#endif
using ::int8_t; using ::int16_t; using ::int32_t; using ::int64_t;
using ::int_least8_t; using ::int_least16_t; using ::int_least32_t; using ::int_least64_t;
using ::int_fast8_t; using ::int_fast16_t; using ::int_fast32_t; using ::int_fast64_t;
using ::uint8_t; using ::uint16_t; using ::uint32_t; using ::uint64_t;
using ::uint_least8_t; using ::uint_least16_t; using ::uint_least32_t; using ::uint_least64_t;
using ::uint_fast8_t; using ::uint_fast16_t; using ::uint_fast32_t; using ::uint_fast64_t;
using ::intptr_t; using ::uintptr_t; using ::intmax_t; using ::uintmax_t;
#if _CCCL_HAS_INT128()
typedef __int128_t __cccl_intmax_t;
typedef __uint128_t __cccl_uintmax_t;
#else
typedef long long __cccl_intmax_t;
typedef unsigned long long __cccl_uintmax_t;
#endif
#ifdef _CCCL_END_NAMESPACE_CUDA_STD
_CCCL_END_NAMESPACE_CUDA_STD
#else
_LIBCUDACXX_END_NAMESPACE_STD
#endif
#if __has_include(<cuda/std/__cccl/epilogue.h>)
#include <cuda/std/__cccl/epilogue.h>
#endif
#define __JITKILN_HAS_CSTDINT
#endif
