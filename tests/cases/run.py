"""Runs each folder here through `jitkiln compile`. They are modelled on reports by NVRTC's users.

A case is kernel.cu, the files beside it, and case.txt:
  options  compiler options, shell-quoted
  names    name expressions, separated by ' ; '
  link     further inputs
  kernels  kernels that the binary must have, separated by ' ; '
  sizes    NAME=BYTES of its variables, separated by ' ; '. They show values with no GPU.
  expect   'compiles', 'error containing WORD', or 'compiles or error containing WORD'
"""

import json
import os
import shlex
from collections.abc import Callable
from pathlib import Path

import cases

JITKILN = os.environ["JITKILN"]


def items(spec: dict[str, str], key: str) -> list[str]:
    return [item.replace(" ", "") for item in spec.get(key, "").split(" ; ") if item]


class Reported(cases.Case):
    def check(self, folder: Path) -> None:
        spec = dict(line.split(": ", 1) for line in (folder / "case.txt").read_text().splitlines())
        options = shlex.split(spec.get("options", ""))
        if "-arch=sm_61" in options and "sm_61" in self.execute(JITKILN, "info").stdout:
            self.skipTest("this toolkit still has sm_61")
        words = ["kernel.cu", *spec.get("link", "").split(), "--json"]
        for name in filter(None, spec.get("names", "").split(" ; ")):
            words += ["--name", name]
        if not any(word.startswith(("-arch", "--gpu-arch", "-gencode")) for word in options):
            words += ["--arch", "sm_90"]
        command = JITKILN, "compile", *words, "--", *options
        run = self.execute(*command, cwd=folder, status=None)
        if "nvidia-cuda-nvcc" in run.stderr and spec["expect"] == "compiles":
            self.skipTest("this toolkit has no nvcc")

        if "add libcudadevrt.a" in run.stderr:
            root = json.loads(self.execute(JITKILN, "info", "--json").stdout)["toolkit"]["root"]
            if not any(Path(root).rglob("libcudadevrt.a")):
                self.skipTest("this toolkit has no libcudadevrt.a")

        may_compile = spec["expect"].startswith("compiles")
        word = spec["expect"].partition("error containing ")[2]
        if may_compile and (run.returncode == 0 or not word):
            self.assertEqual(run.returncode, 0, run.stderr)
            report = json.loads(run.stdout)
            if report["front_end"] == "nvcc":
                self.check_without_nvcc(command, folder)
            if "libcu++'s" not in report["front_end_reason"] or report["front_end"] == "nvcc":
                self.check_report(spec, report)
        else:
            self.assertEqual(run.returncode, 1, run.stderr)
            self.assertIn(word, run.stderr)

    def check_report(self, spec: dict[str, str], report: dict) -> None:
        kernels = {kernel["name"].replace(" ", "") for kernel in report["kernels"]}
        self.assertTrue(kernels)
        self.assertLessEqual(set(items(spec, "kernels")), kernels)
        sizes = {f"{symbol['name']}={symbol['size']}" for symbol in report["symbols"]}
        self.assertLessEqual(set(items(spec, "sizes")), sizes)

    def check_without_nvcc(self, command: tuple[str, ...], folder: Path) -> None:
        """It gets an error with the line and the way out, or else libcu++'s types."""
        run = self.execute(*command, cwd=folder, status=None, env={"NVCC_CCBIN": "/absent/gcc"})
        if run.returncode == 0:
            self.assertIn("libcu++'s", json.loads(run.stdout)["front_end_reason"])
        else:
            self.assertRegex(run.stderr, r"\(\d+\): .*error")
            self.assertIn("nvcc has no host compiler; install g++", run.stderr)


def test_of(folder: Path) -> Callable[[Reported], None]:
    return lambda self: self.check(folder)


for path in Path(__file__).parent.glob("*/case.txt"):
    setattr(Reported, "test_" + path.parent.name.replace("-", "_"), test_of(path.parent))

if __name__ == "__main__":
    cases.main()
