#include "results.cuh"

#include <cfloat>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <cuda/std/cstdint>
#include <limits>

template <class T> __device__ void put_limits(Results& r) {
    using L = std::numeric_limits<T>;
    r.put(L::min(), L::max(), L::lowest(), L::epsilon(), L::infinity(), L::denorm_min(),
          L::round_error(), L::quiet_NaN() != L::quiet_NaN(), L::digits, L::digits10,
          L::max_digits10, L::max_exponent, L::min_exponent10, L::is_signed, L::is_iec559);
}

struct Padded { char tag; double value; };

__device__ void compute(Results& r, float, float, unsigned) {
    put_limits<float>(r);
    put_limits<double>(r);
    put_limits<char>(r);
    put_limits<std::uint16_t>(r);
    put_limits<int>(r);
    put_limits<std::int64_t>(r);
    put_limits<cuda::std::uint64_t>(r);
    put_limits<std::int_fast16_t>(r);
    put_limits<std::uint_fast32_t>(r);
    put_limits<std::intptr_t>(r);
    put_limits<std::size_t>(r);
    r.put(CHAR_BIT, CHAR_MIN, CHAR_MAX, SCHAR_MIN, UCHAR_MAX, SHRT_MIN, USHRT_MAX, INT_MIN, INT_MAX,
          UINT_MAX, LONG_MIN, LONG_MAX, ULONG_MAX, LLONG_MIN, LLONG_MAX, ULLONG_MAX, RAND_MAX);
    r.put(INT8_MIN, UINT8_MAX, INT16_MAX, INT32_MIN, UINT32_MAX, INT64_MIN, INT64_MAX, UINT64_MAX,
          INT_FAST16_MAX, UINT_FAST32_MAX, INTPTR_MIN, UINTMAX_MAX, PTRDIFF_MAX, SIZE_MAX,
          INT8_C(1), UINT16_C(1), UINT32_C(1), INT64_C(1), UINT64_C(1), INTMAX_C(1));
    r.put(FLT_MIN, FLT_MAX, FLT_EPSILON, FLT_TRUE_MIN, FLT_DIG, FLT_MANT_DIG, FLT_MAX_EXP, FLT_RADIX,
          DBL_DIG, DBL_MANT_DIG, DBL_MIN_EXP, double(DBL_MIN), double(DBL_MAX), double(DBL_EPSILON));
    r.put(INFINITY, NAN, HUGE_VAL, HUGE_VALF, M_E, M_LOG2E, M_LOG10E, M_LN2, M_LN10, M_PI, M_PI_2,
          M_PI_4, M_1_PI, M_2_PI, M_2_SQRTPI, M_SQRT2, M_SQRT1_2, FP_NAN, FP_INFINITE, FP_ZERO,
          FP_SUBNORMAL, FP_NORMAL, offsetof(Padded, value), sizeof(std::max_align_t),
          alignof(std::max_align_t), uint(1), ushort(1), ulong(1), ssize_t(1));
}
