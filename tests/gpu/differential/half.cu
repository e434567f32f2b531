#include "results.cuh"

#include <cmath>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

template <class T> __device__ void put_narrow(Results& r, T a, T b) {
    r.put(a + b, a * b, a / b, -a, a < b, __hfma(a, b, a), __hmax(a, b), hsqrt(a), hexp(b),
          __hisnan(a), std::sqrt(float(a)), T(INFINITY), T(M_PI));
}

__device__ void compute(Results& r, float x, float y, unsigned) {
    put_narrow(r, __half(x), __half(y));
    put_narrow(r, __nv_bfloat16(x), __nv_bfloat16(y));
    const __half2 pair = __floats2half2_rn(x, y);
    r.put(__hmul2(pair, __lowhigh2highlow(pair)), __floats2bfloat162_rn(x, y),
          float(__nv_fp8_e4m3(x)), float(__nv_fp8_e5m2(y)));
}
