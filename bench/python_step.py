"""Prints the time for each kernel of a step from Python, until the GPU has finished.

A step has 16 small kernels, whose arguments all change. jitkiln has a batch and PyTorch's tensors,
and CuPy has its RawKernel and its own arrays.
"""

import statistics
import time
from collections.abc import Callable
from pathlib import Path

import cupy
import jitkiln
import numpy
import torch

ROUNDS, STEPS, THREADS = 41, 40, 32
NAMES = [f"part<{i}>" for i in range(16)]
SOURCE = (Path(__file__).parent / "kernels/step.cu").read_text()


def with_batch(arrays: list[torch.Tensor]) -> Callable[[], None]:
    module = jitkiln.Program(SOURCE, names=NAMES).build().load()
    kernels = [module.kernel(name) for name in NAMES]
    steps = [(float(i), arrays[i % 2], arrays[2 + i % 2], THREADS - i % 2) for i in range(STEPS)]
    batch = jitkiln.Batch()

    def run() -> None:
        for a, x, y, n in steps:
            for kernel in kernels:
                batch.add(kernel, a, x, y, n, grid=1, block=THREADS)
            batch.submit()

    return run


def with_cupy(arrays: list[cupy.ndarray]) -> Callable[[], None]:
    module = cupy.RawModule(code=SOURCE, name_expressions=NAMES)
    kernels = [module.get_function(name) for name in NAMES]
    # CuPy takes only typed scalars, which are made beforehand.
    steps = [
        (numpy.float32(i), arrays[i % 2], arrays[2 + i % 2], numpy.int32(THREADS - i % 2))
        for i in range(STEPS)
    ]

    def run() -> None:
        for a, x, y, n in steps:
            for kernel in kernels:
                kernel((1,), (THREADS,), (a, x, y, n))

    return run


def main() -> None:
    stream = cupy.cuda.Stream(non_blocking=True)
    with stream, torch.cuda.stream(torch.cuda.ExternalStream(stream.ptr)):
        tensors = [torch.ones(THREADS, device="cuda") for _ in range(4)]
        arrays = [cupy.ones(THREADS, "float32") for _ in range(4)]
        runs = [with_batch(tensors), with_cupy(arrays)]
        times: list[list[float]] = [[], []]
        for i in range(ROUNDS):
            for which in (i % 2, 1 - i % 2):
                begin = time.perf_counter()
                runs[which]()
                stream.synchronize()
                times[which].append((time.perf_counter() - begin) / (STEPS * len(NAMES)))
        if [each.tolist() for each in tensors] != [each.tolist() for each in arrays]:
            raise SystemExit("the batch and CuPy computed different values")
    print("python_step", statistics.median(a / b for a, b in zip(*times, strict=True)))
    print("python_step.jitkiln_ms", statistics.median(times[0]) * 1e3)
    print("python_step.baseline_ms", statistics.median(times[1]) * 1e3)


if __name__ == "__main__":
    main()
