// Three kernels whose constants are declared before this text, as literals or as JITKILN_SPEC.

extern "C" __global__ void filter(const float* in, float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= radius && i < n - radius) {
        float sum = 0;
        for (int d = -radius; d <= radius; ++d) {
            sum += in[i + d] * (1.0f / (1 + d * d));
        }
        out[i] = sum;
    }
}

extern "C" __global__ void indexing(const float* in, float* out, int n) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned at = i;
    for (int turn = 0; turn < 4; ++turn) {
        unsigned x = at % width, y = at / width % height, z = at / width / height;
        at = (z * width + x) * height + y;
    }
    out[i] = in[i] + at;
}

extern "C" __global__ void branchy(const float* in, float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float value = in[i];
    for (int step = 0; step < 16; ++step) {
        int operation = recipe >> 2 * step & 3;
        if (operation == 0) {
            value = value * 0.5f + 1;
        } else if (operation == 1) {
            value = fabsf(value - 0.25f);
        } else if (operation == 2) {
            value = value * value * 0.1f;
        } else {
            value = __sinf(value);
        }
    }
    out[i] = value;
}
