"""Builds a template kernel, specializes it, and runs it on NumPy data. It needs a GPU."""

import jitkiln
import numpy as np

SOURCE = """
JITKILN_SPEC(int, radius, 1);

template <class T>
__global__ void smooth(const T* in, T* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    T sum = 0;
    for (int d = -radius; d <= radius; ++d) {
        sum += i + d >= 0 && i + d < n ? in[i + d] : 0;
    }
    out[i] = sum / (2 * radius + 1);
}
"""


def main() -> None:
    binary = jitkiln.Program(SOURCE, names="smooth<float>").build()
    smooth = binary.load().kernel("smooth<float>")
    print(f"{smooth} on {jitkiln.device().name}: {smooth.attributes['num_regs']} registers")

    signal = np.random.default_rng(1).random(100_000, dtype=np.float32)
    n = len(signal)
    source, result = jitkiln.Buffer.from_host(signal), jitkiln.Buffer(n, np.float32)
    for radius in (1, 8):
        smooth.specs["radius"] = radius
        smooth.launch(source, result, n, elements=n)
        expected = np.convolve(signal, np.ones(2 * radius + 1) / (2 * radius + 1), "same")
        error = np.abs(result.read(np.empty_like(signal)) - expected).max()
        print(f"radius {radius}: differs from NumPy by at most {error:.1e}")
        if not error < 1e-5:
            raise SystemExit("that is too much")


if __name__ == "__main__":
    main()
