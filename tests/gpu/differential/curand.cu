#include "results.cuh"

#include <curand_kernel.h>

template <class State> __device__ void put_draws(Results& r, unsigned seed) {
    State state;
    curand_init(seed, threadIdx.x, 5, &state);
    r.put(curand(&state));
    r.put(curand_uniform(&state));
    r.put(curand_uniform_double(&state));
    r.put(curand_normal(&state));
    r.put(curand_log_normal(&state, 0.5f, 2.f));
    r.put(curand_poisson(&state, 3.5));
}

__device__ void compute(Results& r, float, float, unsigned bits) {
    put_draws<curandState>(r, bits);
    put_draws<curandStatePhilox4_32_10_t>(r, bits);
    put_draws<curandStateMRG32k3a>(r, bits);
}
