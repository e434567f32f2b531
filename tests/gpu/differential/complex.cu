#include "results.cuh"

#include <complex>
#ifndef __CUDACC_RTC__
#include <cuda/std/complex>
#endif

template <class T> __device__ void put_complex(Results& r, T x, T y) {
    const STD::complex<T> a(x, y), b(y, T(0.5));
    for (const STD::complex<T> c : {a + b, a * b, a / b, STD::conj(a), STD::exp(b), STD::log(b),
                                    STD::sqrt(a), STD::pow(b, a), STD::sin(b), STD::polar(T(2), x)}) {
        r.put(c.real(), c.imag());
    }
    r.put(STD::abs(a), STD::arg(a), STD::norm(a), a == b, sizeof(std::complex<T>));
}

__device__ void compute(Results& r, float x, float y, unsigned) {
    put_complex(r, x, y);
    put_complex<double>(r, x, y);
}
