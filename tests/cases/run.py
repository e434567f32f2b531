"""Runs each folder here through `jitkiln compile`. They are modelled on reports by NVRTC's users.

A case is kernel.cu, the files beside it, and case.txt:
  options  compiler options, shell-quoted
  names    name expressions, separated by ' ; '
  link     further inputs
  expect   'compiles', 'error containing WORD', or 'compiles or error containing WORD'
"""

import json
import os
import shlex
from collections.abc import Callable
from pathlib import Path

import cases

JITKILN = os.environ["JITKILN"]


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
        run = self.execute(JITKILN, "compile", *words, "--", *options, cwd=folder, status=None)

        if "add libcudadevrt.a" in run.stderr:
            root = json.loads(self.execute(JITKILN, "info", "--json").stdout)["toolkit"]["root"]
            if not any(Path(root).rglob("libcudadevrt.a")):
                self.skipTest("this toolkit has no libcudadevrt.a")

        may_compile = spec["expect"].startswith("compiles")
        word = spec["expect"].partition("error containing ")[2]
        if may_compile and (run.returncode == 0 or not word):
            self.assertEqual(run.returncode, 0, run.stderr)
            self.assertTrue(json.loads(run.stdout)["kernels"])
        else:
            self.assertEqual(run.returncode, 1, run.stderr)
            self.assertIn(word, run.stderr)


def test_of(folder: Path) -> Callable[[Reported], None]:
    return lambda self: self.check(folder)


for path in Path(__file__).parent.glob("*/case.txt"):
    setattr(Reported, "test_" + path.parent.name.replace("-", "_"), test_of(path.parent))

if __name__ == "__main__":
    cases.main()
