// The C library in namespace std. These are the functions that NVRTC has built in, which are the
// ones that nvcc calls, and cost far less to declare than <cuda/std/cmath>.
#pragma once
#include <jitkiln/math.h>

extern "C++" {
namespace std {

using ::int8_t;
using ::int16_t;
using ::int32_t;
using ::int64_t;
using ::int_least8_t;
using ::int_least16_t;
using ::int_least32_t;
using ::int_least64_t;
using ::int_fast8_t;
using ::int_fast16_t;
using ::int_fast32_t;
using ::int_fast64_t;
using ::intptr_t;
using ::intmax_t;
using ::uint8_t;
using ::uint16_t;
using ::uint32_t;
using ::uint64_t;
using ::uint_least8_t;
using ::uint_least16_t;
using ::uint_least32_t;
using ::uint_least64_t;
using ::uint_fast8_t;
using ::uint_fast16_t;
using ::uint_fast32_t;
using ::uint_fast64_t;
using ::uintptr_t;
using ::uintmax_t;
typedef float float_t;
typedef double double_t;
using ::size_t;
using ::ptrdiff_t;
using ::clock_t;
using ::clock;
using ::printf;
using ::malloc;
using ::free;
using ::memcpy;
using ::memset;
using ::abs;
using ::labs;
using ::llabs;

using ::acos; using ::acosf;
using ::acosh; using ::acoshf;
using ::asin; using ::asinf;
using ::asinh; using ::asinhf;
using ::atan; using ::atanf;
using ::atan2; using ::atan2f;
using ::atanh; using ::atanhf;
using ::cbrt; using ::cbrtf;
using ::ceil; using ::ceilf;
using ::copysign; using ::copysignf;
using ::cos; using ::cosf;
using ::cosh; using ::coshf;
using ::erf; using ::erff;
using ::erfc; using ::erfcf;
using ::exp; using ::expf;
using ::exp2; using ::exp2f;
using ::expm1; using ::expm1f;
using ::fabs; using ::fabsf;
using ::fdim; using ::fdimf;
using ::floor; using ::floorf;
using ::fma; using ::fmaf;
using ::fmax; using ::fmaxf;
using ::fmin; using ::fminf;
using ::fmod; using ::fmodf;
using ::frexp; using ::frexpf;
using ::hypot; using ::hypotf;
using ::ilogb; using ::ilogbf;
using ::ldexp; using ::ldexpf;
using ::lgamma; using ::lgammaf;
using ::llrint; using ::llrintf;
using ::llround; using ::llroundf;
using ::log; using ::logf;
using ::log10; using ::log10f;
using ::log1p; using ::log1pf;
using ::log2; using ::log2f;
using ::logb; using ::logbf;
using ::lrint; using ::lrintf;
using ::lround; using ::lroundf;
using ::modf; using ::modff;
using ::nan; using ::nanf;
using ::nearbyint; using ::nearbyintf;
using ::nextafter; using ::nextafterf;
using ::powf;
using ::remainder; using ::remainderf;
using ::remquo; using ::remquof;
using ::rint; using ::rintf;
using ::round; using ::roundf;
using ::scalbln; using ::scalblnf;
using ::scalbn; using ::scalbnf;
using ::sin; using ::sinf;
using ::sinh; using ::sinhf;
using ::sqrt; using ::sqrtf;
using ::tan; using ::tanf;
using ::tanh; using ::tanhf;
using ::tgamma; using ::tgammaf;
using ::trunc; using ::truncf;

#if __cplusplus < 201103L
using ::pow;
#else
typedef decltype(nullptr) nullptr_t;
typedef __jitkiln::__max_align max_align_t;
using ::fpclassify; using ::isnormal; using ::isunordered;
using ::isgreater; using ::isgreaterequal; using ::isless; using ::islessequal; using ::islessgreater;
#ifdef __JITKILN_NO_RENAMED_MATH
using __jitkiln::__math::isfinite;
using __jitkiln::__math::isinf;
using __jitkiln::__math::isnan;
using __jitkiln::__math::pow;
using __jitkiln::__math::signbit;
#else
using ::isfinite;
using ::isinf;
using ::isnan;
using ::pow;
using ::signbit;
#endif
#endif

} // namespace std
}
