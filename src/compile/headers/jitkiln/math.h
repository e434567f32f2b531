// Gives the math functions outside std the types that they have under nvcc.
#pragma once
#include <jitkiln/promotions.h>

#if __cplusplus >= 201103L
// NVRTC computes fmax(float, int) and the like in float, and finds sqrt(int) ambiguous.
#define __JITKILN_GLOBAL(f) using __jitkiln::__math::f;
__JITKILN_FOR_EACH_PROMOTED(__JITKILN_GLOBAL)

// Its pow(float, int) is a float, and its isnan an int. No overload can beat these exact matches,
// so the names are made to stand for functions of ours.
#ifndef __JITKILN_NO_RENAMED_MATH
extern "C++" {
__device__ inline float __jitkiln_pow(float __x, float __y) { return ::pow(__x, __y); }
__device__ inline double __jitkiln_pow(double __x, double __y) { return ::pow(__x, __y); }
template <class _Tp, class _Up> __device__ inline __jitkiln::__common_t<_Tp, _Up> __jitkiln_pow(_Tp __x, _Up __y) {
    return __jitkiln::__math::pow(__x, __y);
}
#define __JITKILN_RENAMED_TEST(f)                                                                  \
    __device__ inline bool __jitkiln_##f(float __x) { return ::f(__x); }                           \
    __device__ inline bool __jitkiln_##f(double __x) { return ::f(__x); }                          \
    template <class _Tp, class _Up = __jitkiln::__real_t<_Tp>>                                     \
    __device__ inline bool __jitkiln_##f(_Tp __x) { return ::f((_Up)__x); }
__JITKILN_RENAMED_TEST(isfinite)
__JITKILN_RENAMED_TEST(isinf)
__JITKILN_RENAMED_TEST(isnan)
__JITKILN_RENAMED_TEST(signbit)
}
#define pow __jitkiln_pow
#define isfinite __jitkiln_isfinite
#define isinf __jitkiln_isinf
#define isnan __jitkiln_isnan
#define signbit __jitkiln_signbit
#endif
#endif
