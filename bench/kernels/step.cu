// Sixteen of these make a step. They differ, so that each is a kernel of its own.
template <int N>
__global__ void part(float a, const float* x, float* y, int n) {
    if (threadIdx.x < n) {
        y[threadIdx.x] += a * x[threadIdx.x] + N;
    }
}
