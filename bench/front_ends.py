"""Cold builds of a file with host code, beside nvcc, and of kernels on CUTLASS, beside NVRTC."""

import importlib.util
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from parts import Bench


def milliseconds(bench: "Bench", *command: str | Path) -> float:
    begin = time.perf_counter()
    bench.run(*command)
    return (time.perf_counter() - begin) * 1e3


def compare(
    bench: "Bench", name: str, rounds: int, ours: Callable[[], float], raw: Callable[[], float]
) -> float:
    """The first pair brings the compilers' files into memory, and is not counted."""
    pairs = [(ours(), raw()) for _ in range(rounds + 1)][1:]
    bench.figures[f"{name}.jitkiln_ms"] = statistics.median(first for first, _ in pairs)
    bench.figures[f"{name}.baseline_ms"] = statistics.median(second for _, second in pairs)
    bench.figures[name] = statistics.median(first / second for first, second in pairs)
    return bench.figures[name]


def nvcc_file(bench: "Bench") -> None:
    """Both are whole commands that write a cubin."""
    nvcc = Path(bench.info["toolkit"]["root"], "bin/nvcc")
    if not nvcc.is_file():
        bench.not_measured["nvcc_file"] = f"there is no {nvcc}"
        return
    words = ("whole_program.cu", "-o", bench.scratch / "whole_program.cubin")
    compare(
        bench,
        "nvcc_file",
        9,
        lambda: milliseconds(bench, bench.command, "compile", *words, "--arch", bench.target),
        lambda: milliseconds(bench, nvcc, "-cubin", f"-arch={bench.target}", *words),
    )


def cutlass_headers(scratch: Path) -> Path | None:
    """From CUTLASS_INCLUDE, or else from NVIDIA's wheel, which is fetched if it is missing."""
    if named := os.environ.get("CUTLASS_INCLUDE"):
        return Path(named).resolve()
    if (spec := importlib.util.find_spec("cutlass_library")) and spec.origin:
        return Path(spec.origin).parent / "source/include"
    install = ["install", "--quiet", "--no-deps", "--retries=0", "--target", str(scratch)]
    pip = subprocess.run([sys.executable, "-m", "pip", *install, "nvidia-cutlass==4.2.0.0"])
    return scratch / "cutlass_library/source/include" if pip.returncode == 0 else None


def cutlass(bench: "Bench") -> None:
    headers = cutlass_headers(bench.new_folder())
    if headers is None:
        bench.not_measured["cutlass"] = "CUTLASS's headers cannot be had; set CUTLASS_INCLUDE"
        return

    def ratio(stem: str) -> float:
        def cold(*words: str) -> float:
            command = (bench.program, "cold", f"cutlass/{stem}.cu", bench.target)
            return float(bench.run(*command, *words, f"-I{headers}").split()[1])

        return compare(bench, f"cutlass.{stem}", 3, cold, lambda: cold("raw", "-default-device"))

    bench.figures["cutlass"] = max(ratio("cute"), ratio("gemm"))
