// A library of BLAS routines that one thread runs. It is built ahead of time:
//     nvcc -dc small_blas.cu && ar rcs libsmall_blas.a small_blas.o

namespace small_blas {

__device__ float dot(int n, const float* x, const float* y) {
    float sum = 0;
    for (int i = 0; i < n; ++i) {
        sum += x[i] * y[i];
    }
    return sum;
}

// y = alpha * a * x + beta * y, with `a` stored row by row.
__device__ void gemv(int rows, int columns, float alpha, const float* a, const float* x, float beta,
                     float* y) {
    for (int row = 0; row < rows; ++row) {
        y[row] = alpha * dot(columns, a + row * columns, x) + beta * y[row];
    }
}

} // namespace small_blas
