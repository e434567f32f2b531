"""Prints python_torch, python_triton, torch_compiled and torch_eager.

with_torch.py RAW_LAUNCH_LIBRARY
"""

import sys
from collections.abc import Callable
from pathlib import Path

import jitkiln
import torch
import triton
import triton.language as tl
from turns import THREADS, python_round, raw_round, take_turns

HERE = Path(__file__).parent
ROUNDS, LAUNCHES = 61, 400
ROWS, WIDTH, EPS = 128, 1024, 1e-6

saxpy = jitkiln.kernel(HERE / "kernels/saxpy.cu")
rmsnorm = jitkiln.kernel(HERE.parent / "examples/rmsnorm.cu", "rmsnorm")


@triton.jit
def triton_saxpy(a, x, y, n, THREADS: tl.constexpr):
    i = tl.program_id(0) * THREADS + tl.arange(0, THREADS)
    tl.store(y + i, tl.load(y + i, i < n) + a * tl.load(x + i, i < n), i < n)


@triton.jit
def triton_rmsnorm(x, weight, y, width, eps, THREADS: tl.constexpr):
    i, row = tl.arange(0, THREADS), tl.program_id(0) * width
    values = tl.load(x + row + i, i < width, 0.0)
    scale = tl.rsqrt(tl.sum(values * values) / width + eps)
    tl.store(y + row + i, values * scale * tl.load(weight + i, i < width), i < width)


def plain_calls(library: str) -> dict[str, float]:
    """On the current stream."""
    x, y = torch.ones(THREADS, device="cuda"), torch.zeros(THREADS, device="cuda")
    stream = torch.cuda.current_stream()
    function = saxpy.instance().cufunction()
    ours = f"saxpy(2.0, x, y, {THREADS}, grid=1, block={THREADS})"
    contestants = {
        "raw": raw_round(library, function, stream.cuda_stream, x.data_ptr(), y.data_ptr()),
        "jitkiln": python_round(ours, saxpy=saxpy, x=x, y=y),
        "addresses": python_round(ours, saxpy=saxpy, x=x.data_ptr(), y=y.data_ptr()),
        "triton": python_round(
            f"saxpy[(1,)](2.0, x, y, {THREADS}, {THREADS})", saxpy=triton_saxpy, x=x, y=y
        ),
    }
    times = take_turns(contestants, ROUNDS, LAUNCHES, stream.synchronize)
    if y.tolist() != [2 * LAUNCHES * (ROUNDS + 1) * len(contestants)] * THREADS:
        sys.exit(f"the launches added up to {y[0]}")
    return times


def our_norm(x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    return rmsnorm(x, weight, jitkiln.Output(x), WIDTH, EPS, grid=ROWS, block=256)


def their_norm(x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    y = torch.empty_like(x)
    triton_rmsnorm[(ROWS,)](x, weight, y, WIDTH, EPS, WIDTH)
    return y


def ten_of(norm: Callable[..., torch.Tensor]) -> Callable[..., torch.Tensor]:
    def run(x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
        for _ in range(10):
            x = norm(x, weight)
        return x

    return run


def compiled_norms() -> dict[str, float]:
    """Each round ends when the GPU has."""
    x, weight = torch.randn(ROWS, WIDTH, device="cuda"), torch.rand(WIDTH, device="cuda") + 0.5
    expected = ten_of(lambda x, weight: torch.rms_norm(x, [WIDTH], weight, EPS))(x, weight)
    functions = {
        "triton": torch.compile(lambda x, w: ten_of(their_norm)(x, w), fullgraph=True),
        "jitkiln": torch.compile(lambda x, w: ten_of(our_norm)(x, w), fullgraph=True),
        "jitkiln_not_compiled": ten_of(our_norm),
        "triton_not_compiled": ten_of(their_norm),
    }
    for function in functions.values():
        torch.testing.assert_close(function(x, weight), expected, rtol=1e-4, atol=1e-5)
    statement = "for _ in range(20): f(x, weight)\nwait()"
    contestants = {
        name: python_round(statement, f=function, x=x, weight=weight, wait=torch.cuda.synchronize)
        for name, function in functions.items()
    }
    return {name: us / 20 for name, us in take_turns(contestants, 41, 1, lambda: None).items()}


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    plain = plain_calls(sys.argv[1])
    with torch.cuda.stream(torch.cuda.Stream()):
        side = plain_calls(sys.argv[1])
    compiled = compiled_norms()
    print("python_torch", plain["jitkiln"] / plain["raw"])
    print("python_torch.side_stream", side["jitkiln"] / side["raw"])
    print("python_triton", plain["jitkiln"] / plain["triton"])
    print("torch_compiled", compiled["jitkiln"] / compiled["triton"])
    print("torch_eager", compiled["jitkiln_not_compiled"] / compiled["triton_not_compiled"])
    for group, times in ("python_torch", plain), ("torch_compiled", compiled):
        for name, us in times.items():
            print(f"{group}.{name}_ms", us / 1e3)


if __name__ == "__main__":
    main()
