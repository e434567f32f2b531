#include "results.cuh"

#include <mma.h>

using namespace nvcuda;

__device__ void compute(Results& r, float, float, unsigned bits) {
    __shared__ alignas(32) half left[256];
    __shared__ alignas(32) half right[256];
    __shared__ alignas(32) float product[256];
    for (int i = 0; i < 8; ++i) {
        left[8 * threadIdx.x + i] = float(bits >> 3 * i & 15) / 4;
        right[8 * threadIdx.x + i] = float(bits >> 2 * i & 7) - 3;
    }
    __syncthreads();
    wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> a;
    wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> b;
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> c;
    wmma::fill_fragment(c, 1.f);
    wmma::load_matrix_sync(a, left, 16);
    wmma::load_matrix_sync(b, right, 16);
    wmma::mma_sync(c, a, b, c);
    wmma::store_matrix_sync(product, c, 16, wmma::mem_row_major);
    __syncthreads();
    for (int i = 0; i < 8; ++i) {
        r.put(product[8 * threadIdx.x + i]);
    }
}
