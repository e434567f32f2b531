"""Prints the host time of a launch from Python, in microseconds, as JSON.

    python_launch.py RAW_LAUNCH_LIBRARY

Everyone launches the same kernel on the same stream. They take turns in each round. A time is the
median of the rounds' ratios to the raw launch, times the median of the raw launch.
"""

import ctypes
import json
import statistics
import sys
import timeit
from collections.abc import Callable
from pathlib import Path

import cupy
import jitkiln
import numpy
import torch
from cuda import core

ROUNDS, LAUNCHES, THREADS = 61, 400, 32
SOURCE = (Path(__file__).parent / "kernels/saxpy.cu").read_text()

# Makes LAUNCHES launches, and returns the seconds that they took.
Round = Callable[[], float]


def raw_round(library: str, function: int, stream: int, x: int, y: int) -> Round:
    run = ctypes.CDLL(library).raw_launch_round
    run.restype = ctypes.c_double
    run.argtypes = ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int
    values = ctypes.c_float(2), ctypes.c_void_p(x), ctypes.c_void_p(y), ctypes.c_int(THREADS)
    return lambda: run(
        function, stream, (ctypes.c_void_p * 4)(*map(ctypes.addressof, values)), LAUNCHES
    )


def python_round(statement: str, **names: object) -> Round:
    timer = timeit.Timer(statement, globals=names)
    return lambda: timer.timeit(LAUNCHES)


def contestants(library: str, stream: cupy.cuda.Stream, y: cupy.ndarray) -> dict[str, Round]:
    x = cupy.ones_like(y)
    kernel = jitkiln.Program(SOURCE).build().load().kernel("saxpy")
    tensors = {"x": torch.from_dlpack(x), "y": torch.from_dlpack(y)}
    device = core.Device()
    device.set_current()
    program = core.Program(SOURCE, "c++", core.ProgramOptions(arch=f"sm_{device.arch}"))
    # The peers take only typed scalars, which are made beforehand, as are cuda.core's addresses.
    typed = {"a": numpy.float32(2), "n": numpy.int32(THREADS)}
    ours = f"kernel.launch(2.0, x, y, {THREADS}, grid=1, block={THREADS})"
    call = ours.replace(".launch", "")

    def prepared(x: object, y: object) -> Round:
        launch = kernel.prepare(2.0, x, y, THREADS, grid=1, block=THREADS, stream=stream)
        return python_round("launch()", launch=launch)

    return {
        "raw": raw_round(library, kernel.cufunction(), stream.ptr, x.data.ptr, y.data.ptr),
        "jitkiln_prepared": prepared(x, y),
        "jitkiln_prepared_addresses": prepared(x.data.ptr, y.data.ptr),
        "jitkiln_prepared_torch": prepared(**tensors),
        "cuda_core": python_round(
            "launch(stream, config, kernel, a, x, y, n)",
            launch=core.launch,
            stream=device.create_stream(Foreign(stream.ptr)),
            config=core.LaunchConfig(grid=1, block=THREADS),
            kernel=program.compile("cubin").get_kernel("saxpy"),
            x=x.data.ptr,
            y=y.data.ptr,
            **typed,
        ),
        "jitkiln_cupy": python_round(ours, kernel=kernel, x=x, y=y),
        "jitkiln_torch": python_round(ours, kernel=kernel, **tensors),
        "jitkiln_call_torch": python_round(call, kernel=jitkiln.kernel(SOURCE), **tensors),
        "cupy": python_round(
            f"kernel((1,), ({THREADS},), (a, x, y, n))",
            kernel=cupy.RawKernel(SOURCE, "saxpy"),
            x=x,
            y=y,
            **typed,
        ),
    }


class Foreign:
    """A stream, as cuda.core takes one."""

    def __init__(self, handle: int) -> None:
        self.handle = handle

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.handle


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    stream = cupy.cuda.Stream(non_blocking=True)
    with stream, torch.cuda.stream(torch.cuda.ExternalStream(stream.ptr)):
        y = cupy.zeros(THREADS, "float32")
        rounds = contestants(sys.argv[1], stream, y)
        names = list(rounds)
        times: dict[str, list[float]] = {name: [] for name in names}
        for i in range(ROUNDS + 1):
            first = i % len(names)
            for name in names[first:] + names[:first]:
                times[name].append(rounds[name]() / LAUNCHES * 1e6)
                stream.synchronize()
        expected = 2 * LAUNCHES * (ROUNDS + 1) * len(names)
        if y.tolist() != [expected] * THREADS:
            sys.exit(f"the launches added up to {y[0]}, not {expected}")
    # The first round loads code.
    raw = times["raw"][1:]
    ratios = {
        name: statistics.median(a / b for a, b in zip(found[1:], raw, strict=True))
        for name, found in times.items()
    }
    print(json.dumps({name: ratio * statistics.median(raw) for name, ratio in ratios.items()}))


if __name__ == "__main__":
    main()
