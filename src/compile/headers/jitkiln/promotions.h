// What <cmath> adds to the float and double functions that NVRTC has built in: integer and mixed
// arguments, which are computed as double, and a few more functions.
#pragma once

#if __cplusplus >= 201103L
extern "C++" {
namespace __jitkiln {

struct alignas(16) __max_align { long long __words[4]; };

// Overloads that give the type in which an argument is computed.
template <class _Tp> struct __exactly {};
template <class _Tp, int = 1 / !(__is_class(_Tp) || __is_union(_Tp))>
__device__ auto __real(__exactly<_Tp>) -> decltype((_Tp*)0 + _Tp(), 0.0);
__device__ float __real(__exactly<float>);
__device__ double __real(__exactly<double>);
template <class _Tp> using __real_t = decltype(__jitkiln::__real(__exactly<_Tp>()));
template <class _Tp, class _Up> using __common_t = decltype(__real_t<_Tp>() + __real_t<_Up>());

#define __JITKILN_UNARY(f)                                                                         \
    template <class _Tp> __device__ inline auto f(_Tp __x) -> decltype(::f(__real_t<_Tp>())) {     \
        return ::f((__real_t<_Tp>)__x);                                                            \
    }
#define __JITKILN_TEST(f)                                                                          \
    template <class _Tp, class _Up = __real_t<_Tp>> __device__ inline bool f(_Tp __x) {            \
        return ::f((_Up)__x);                                                                      \
    }
#define __JITKILN_BINARY(f)                                                                        \
    template <class _Tp, class _Up> __device__ inline __common_t<_Tp, _Up> f(_Tp __x, _Up __y) {   \
        return ::f((__common_t<_Tp, _Up>)__x, (__common_t<_Tp, _Up>)__y);                          \
    }
#define __JITKILN_SCALING(f, type)                                                                 \
    template <class _Tp> __device__ inline __real_t<_Tp> f(_Tp __x, type __n) {                    \
        return ::f((__real_t<_Tp>)__x, __n);                                                       \
    }
#define __JITKILN_COMPARISON(f, test)                                                              \
    template <class _Tp, class _Up, class _Vp = __common_t<_Tp, _Up>>                              \
    __device__ inline bool f(_Tp __a, _Up __b) {                                                   \
        const _Vp __x = __a, __y = __b;                                                            \
        return test;                                                                               \
    }

__device__ inline float __least_normal(float) { return 1.17549435082228750797e-38F; }
__device__ inline double __least_normal(double) { return 2.22507385850720138309e-308; }
template <class _Tp> __device__ inline int __classify(_Tp __x) {
    const _Tp __size = __x < 0 ? -__x : __x;
    return __x != __x ? 0 : __size == __INFINITY__ ? 1 : __x == 0 ? 2
         : __size < __least_normal(__x) ? 3 : 4;
}

namespace __math {
__JITKILN_UNARY(acos)
__JITKILN_UNARY(acosh)
__JITKILN_UNARY(asin)
__JITKILN_UNARY(asinh)
__JITKILN_UNARY(atan)
__JITKILN_UNARY(atanh)
__JITKILN_UNARY(cbrt)
__JITKILN_UNARY(ceil)
__JITKILN_UNARY(cos)
__JITKILN_UNARY(cosh)
__JITKILN_UNARY(erf)
__JITKILN_UNARY(erfc)
__JITKILN_UNARY(exp)
__JITKILN_UNARY(exp2)
__JITKILN_UNARY(expm1)
__JITKILN_UNARY(fabs)
__JITKILN_UNARY(floor)
__JITKILN_UNARY(ilogb)
__JITKILN_UNARY(lgamma)
__JITKILN_UNARY(llrint)
__JITKILN_UNARY(llround)
__JITKILN_UNARY(log)
__JITKILN_UNARY(log10)
__JITKILN_UNARY(log1p)
__JITKILN_UNARY(log2)
__JITKILN_UNARY(logb)
__JITKILN_UNARY(lrint)
__JITKILN_UNARY(lround)
__JITKILN_UNARY(nearbyint)
__JITKILN_UNARY(rint)
__JITKILN_UNARY(round)
__JITKILN_UNARY(sin)
__JITKILN_UNARY(sinh)
__JITKILN_UNARY(sqrt)
__JITKILN_UNARY(tan)
__JITKILN_UNARY(tanh)
__JITKILN_UNARY(tgamma)
__JITKILN_UNARY(trunc)
__JITKILN_TEST(isfinite)
__JITKILN_TEST(isinf)
__JITKILN_TEST(isnan)
__JITKILN_TEST(signbit)
__JITKILN_BINARY(atan2)
__JITKILN_BINARY(copysign)
__JITKILN_BINARY(fdim)
__JITKILN_BINARY(fmax)
__JITKILN_BINARY(fmin)
__JITKILN_BINARY(fmod)
__JITKILN_BINARY(hypot)
__JITKILN_BINARY(nextafter)
__JITKILN_BINARY(pow)
__JITKILN_BINARY(remainder)
__JITKILN_SCALING(frexp, int*)
__JITKILN_SCALING(ldexp, int)
__JITKILN_SCALING(scalbn, int)
__JITKILN_SCALING(scalbln, long)
__JITKILN_COMPARISON(isgreater, __x > __y)
__JITKILN_COMPARISON(isgreaterequal, __x >= __y)
__JITKILN_COMPARISON(isless, __x < __y)
__JITKILN_COMPARISON(islessequal, __x <= __y)
__JITKILN_COMPARISON(islessgreater, __x < __y || __x > __y)
__JITKILN_COMPARISON(isunordered, __x != __x || __y != __y)
template <class _Tp, class _Up = __real_t<_Tp>> __device__ inline int fpclassify(_Tp __x) { return __classify((_Up)__x); }
template <class _Tp, class _Up = __real_t<_Tp>> __device__ inline bool isnormal(_Tp __x) { return __classify((_Up)__x) == 4; }
template <class _Tp, class _Up, class _Vp, class _Wp = __common_t<__common_t<_Tp, _Up>, _Vp>> __device__ inline _Wp fma(_Tp __x, _Up __y, _Vp __z) { return ::fma((_Wp)__x, (_Wp)__y, (_Wp)__z); }
template <class _Tp, class _Up, class _Vp, class _Wp = __common_t<__common_t<_Tp, _Up>, _Vp>> __device__ inline _Wp hypot(_Tp __x, _Up __y, _Vp __z) { return sizeof(_Wp) == 4 ? ::norm3df(__x, __y, __z) : ::norm3d(__x, __y, __z); }
template <class _Tp, class _Up> __device__ inline __common_t<_Tp, _Up> remquo(_Tp __x, _Up __y, int* __q) { return ::remquo((__common_t<_Tp, _Up>)__x, (__common_t<_Tp, _Up>)__y, __q); }
} // namespace __math

} // namespace __jitkiln
}

// All of them but pow and the four tests.
#define __JITKILN_FOR_EACH_PROMOTED(X) \
    X(acos) X(acosh) X(asin) X(asinh) X(atan) X(atan2) X(atanh) X(cbrt) X(ceil) X(copysign) \
    X(cos) X(cosh) X(erf) X(erfc) X(exp) X(exp2) X(expm1) X(fabs) X(fdim) X(floor) X(fma) \
    X(fmax) X(fmin) X(fmod) X(fpclassify) X(frexp) X(hypot) X(ilogb) X(isgreater) \
    X(isgreaterequal) X(isless) X(islessequal) X(islessgreater) X(isnormal) X(isunordered) \
    X(ldexp) X(lgamma) X(llrint) X(llround) X(log) X(log10) X(log1p) X(log2) X(logb) X(lrint) \
    X(lround) X(nearbyint) X(nextafter) X(remainder) X(rint) X(round) X(scalbln) X(scalbn) \
    X(sin) X(sinh) X(sqrt) X(tan) X(tanh) X(tgamma) X(trunc) X(remquo)
#endif
