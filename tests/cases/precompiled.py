"""Compiles sources plainly and with precompiled includes, each time in a new process, and compares
the images, the reports and the messages.

With JITKILN_TEST_ALL_CASES=1 it takes every folder here and much of CUB, and else a few.
JITKILN_TEST_CUTLASS names CUTLASS's include folder.
"""

import json
import os
import re
import shlex
import shutil
from collections.abc import Callable
from pathlib import Path

import cases

JITKILN = os.environ["JITKILN"]
TAKES_ALL = bool(os.environ.get("JITKILN_TEST_ALL_CASES"))
FEW_CASES = (
    "hdr-cstdint",
    "implicit-infinity",
    "pp-dead-and-macro-include",
    "pp-same-name-headers",
)
# Heavy by its size, yet quick to compile.
BALLAST = "/*" + " " * 300_000 + "*/\n"
LEADING_INCLUDES = re.compile(rb"(\xef\xbb\xbf)?((\s|//.*\n)*#include.*\n)*")

CUB = """// A licence.
#define THREADS 128
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cuda_fp16.h>
namespace { __device__ int calls; }
template <class T> __global__ void sum(T* values) {
    using Reduce = cub::BlockReduce<T, THREADS>;
    __shared__ typename Reduce::TempStorage storage;
    values[calls++] = Reduce(storage).Sum(values[threadIdx.x]) * FACTOR + __LINE__;
}
__global__ void sort(int* keys, const char** name) {
    int unused, mine[2] = {keys[threadIdx.x], keys[threadIdx.x + THREADS]};
    using Sort = cub::BlockRadixSort<int, THREADS, 2>;
    __shared__ Sort::TempStorage storage;
    Sort(storage).Sort(mine);
    keys[threadIdx.x] = mine[0];
    *name = __FILE__;
}
"""
CUTE = """#include <cute/tensor.hpp>
__global__ void transpose(const float* in, float* out) {
    using namespace cute;
    auto shape = make_shape(Int<4>(), Int<FACTOR>());
    copy(make_tensor(make_gmem_ptr(in), make_layout(shape)),
         make_tensor(make_gmem_ptr(out), make_layout(shape, LayoutRight())));
}
"""
CUTLASS = """#include <cutlass/array.h>
#include <cutlass/numeric_conversion.h>
using Halves = cutlass::Array<cutlass::half_t, FACTOR>;
__global__ void narrow(const cutlass::Array<float, FACTOR>* in, Halves* out) {
    *out = cutlass::NumericArrayConverter<cutlass::half_t, float, FACTOR>()(*in);
}
"""


class Precompiled(cases.Case):
    def setUp(self) -> None:
        super().setUp()
        toolkit = json.loads(self.execute(JITKILN, "info", "--json").stdout)["toolkit"]
        if [int(part) for part in toolkit["nvrtc"]["version"].split(".")] < [12, 8]:
            self.skipTest("this NVRTC has no precompiled headers")

    def build(self, words: list[str], options: list[str]) -> tuple[dict, str]:
        """All that the user gets, and the log. The cache keeps no result for the next build."""
        image = self.folder / "out.jkb"
        image.unlink(missing_ok=True)
        # Without the seed, names of internal symbols hold the time and the process number.
        command = "compile", *words, "-v", "--json", "-o", image, "--", "-frandom-seed=1", *options
        run = self.execute(JITKILN, *command, status=None)
        for entry in self.folder.glob("cache/*/*.jkc"):
            entry.unlink()
        if "Compile time" in run.stderr:
            self.skipTest("its log tells how long it took")
        outcome = {
            "status": run.returncode,
            "report": json.loads(run.stdout),
            "messages": re.sub(r"(?m)^jitkiln: debug: .*\n", "", run.stderr),
            "image": image.read_bytes() if image.exists() else None,
        }
        return outcome, run.stderr

    def compare(self, words: list[str], options: list[str]) -> str:
        """The first build is a plain one. Gives the log of the third."""
        self.maxDiff = 4000
        plain, _ = self.build(words, options)
        for _ in range(2):
            outcome, log = self.build(words, options)
            self.assertEqual(outcome, plain, log)
        return log

    def check_case(self, folder: Path) -> None:
        spec = dict(line.split(": ", 1) for line in (folder / "case.txt").read_text().splitlines())
        shutil.copytree(folder, self.folder, dirs_exist_ok=True)
        self.write("ballast.h", BALLAST)
        text = (folder / "kernel.cu").read_bytes()
        end = LEADING_INCLUDES.match(text).end()
        self.write("kernel.cu", text[:end] + b'#include "ballast.h"\n' + text[end:])
        options = shlex.split(spec.get("options", ""))
        words = ["kernel.cu", *spec.get("link", "").split(), "--front-end", "nvrtc"]
        for name in filter(None, spec.get("names", "").split(" ; ")):
            words += ["--name", name]
        if not any(word.startswith(("-arch", "--gpu-arch", "-gencode")) for word in options):
            words += ["--arch", "sm_90"]
        log = self.compare(words, options)
        if "uses the precompiled" not in log:
            self.assertNotIn(folder.name, FEW_CASES, log)
            self.skipTest("NVRTC never gets past its includes, or code comes before the last")

    def check_library(self, text: str, words: list[str], options: list[str]) -> None:
        self.write("kernel.cu", text)
        log = self.compare(["kernel.cu", "--arch", "sm_90", *words], ["-DFACTOR=4", *options])
        if "-I" in words and "by nvcc" in log:
            self.skipTest("NVRTC refuses this CUTLASS with this toolkit's libcu++")
        self.assertIn("uses the precompiled", log)
        self.assertNotRegex(log, "precompiles|without the precompiled|dropped|starts again")

    def test_cub(self) -> None:
        self.check_library(CUB, ["--name", "sum<float>"], ["-lineinfo"])


def add_test(name: str, test: Callable[[Precompiled], None]) -> None:
    setattr(Precompiled, "test_" + re.sub(r"\W", "_", name), test)


def add_library(name: str, text: str, words: list[str], options: list[str]) -> None:
    add_test(name, lambda self: self.check_library(text, words, options))


for path in Path(__file__).parent.glob("*/case.txt"):
    if TAKES_ALL or path.parent.name in FEW_CASES:
        add_test(path.parent.name, lambda self, folder=path.parent: self.check_case(folder))
if TAKES_ALL:
    add_library("cub_debug", CUB, ["--name", "sum<int>"], ["-G"])
    add_library("cub_relocatable", CUB, [], ["-rdc=true", "-Xptxas=-O2", "-maxrregcount=64"])
    add_library("cub_lto", CUB, ["--lto"], ["-std=c++20", "--use_fast_math"])
    add_library("cub_error", CUB + "int = 1;\n", [], [])
if include := os.environ.get("JITKILN_TEST_CUTLASS"):
    add_library("cute", CUTE, ["-I", include], [])
    add_library("cutlass", CUTLASS, ["-I", include], [])

if __name__ == "__main__":
    cases.main()
