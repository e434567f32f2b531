#include "results.cuh"

#include <algorithm>
#include <cmath>
#include <cstdlib>

template <class T> __device__ void put_unary(Results& r, T x) {
    r.put(std::sqrt(x), std::cbrt(x), std::exp(x), std::expm1(x), std::log(x), std::log2(x),
          std::log1p(x), std::sin(x), std::cos(x), std::atan(x), std::tanh(x), std::erf(x),
          std::floor(x), std::ceil(x), std::round(x), std::trunc(x), std::rint(x), std::lround(x),
          std::fabs(x), std::abs(x), std::ilogb(x), std::ldexp(x, 3), std::isnan(x), std::isinf(x),
          std::isfinite(x), std::signbit(x));
}

template <class T, class U> __device__ void put_binary(Results& r, T x, U y) {
    r.put(std::pow(x, y), std::atan2(x, y), std::fmod(x, y), std::fmax(x, y), std::fmin(x, y),
          std::copysign(x, y), std::hypot(x, y), std::nextafter(x, y), std::fma(x, y, x));
}

__device__ void compute(Results& r, float x, float y, unsigned bits) {
    const int n = int(bits % 9) - 3;
    put_unary(r, x);
    put_unary(r, double(y));
    put_unary(r, n);
    put_binary(r, x, y);
    put_binary(r, x, double(y));
    put_binary(r, x, n);
    put_binary(r, n, n + 1);
    r.put(sqrt(n), fmax(x, 0), pow(2, n), abs(x), abs(n), std::min(x, y), std::max(x, y),
          std::clamp(n, -1, 2), std::labs(n));
    const unsigned __int128 wide = (unsigned __int128)(bits * 0x100000001ull) * 0xfedcba9876543211ull;
    r.put((unsigned long long)(wide >> 64), (unsigned long long)(wide % 1000003));
}
