"""Showing code, the log, and progress."""

import contextlib
import os
import pty
import shutil
import subprocess
from pathlib import Path

import cases
from command import JITKILN, Command

# It prints its arguments, and the start of the file that it was given.
FAKE_DISASSEMBLER = '#!/bin/sh\necho "$1 $2"\nhead -c 4 "$3" | tail -c 3\necho\n'


class Code(Command):
    def bundle(self) -> str:
        self.compile("k.cu", "--arch", "sm_80", "--arch", "compute_90", "-o", "k.jkb")
        return "k.jkb"

    def test_ptx_of_a_bundle_is_the_ptx_that_it_holds(self) -> None:
        self.jitkiln("compile", "k.cu", "--arch", "compute_90", "--emit", "loadable", "-o", "k.ptx")
        shown = self.jitkiln("inspect", "--ptx", self.bundle()).stdout
        self.assertIn(".entry _Z5saxpy", shown)
        self.assertEqual(shown, (self.folder / "k.ptx").read_text())
        (code,) = self.parse(self.jitkiln("inspect", "--ptx", "--json", "k.jkb"))["code"]
        self.assertEqual((code["architecture"], code["text"]), ("compute_90", shown))

    def test_code_that_is_not_there_is_an_error_with_the_way_out(self) -> None:
        self.compile("k.cu", "-o", "k.cubin")
        run = self.jitkiln("inspect", "--ptx", "k.cubin", status=1)
        self.assertIn("only cubin for sm_90", run.stderr)
        self.assertIn("--arch compute_90", run.stderr)

    def test_each_cubin_of_a_bundle_goes_to_the_disassembler(self) -> None:
        words = ("inspect", "--sass", self.bundle(), "--toolkit", "none")
        missing = self.jitkiln(*words, env={"PATH": str(self.folder)}, status=1)
        self.assertIn("nvidia-cuda-nvdisasm", missing.stderr)
        tool = self.write("nvdisasm", FAKE_DISASSEMBLER)
        tool.chmod(0o755)
        path = {"PATH": f"{self.folder}:{os.environ['PATH']}"}
        each = "k.cu\n--print-code --print-line-info\nELF\n"
        self.assertEqual(
            self.jitkiln(*words, env=path).stdout, f"// sm_90: {each}\n// sm_80: {each}"
        )
        tool.write_text("#!/bin/sh\nexit 1\n")
        self.assertIn("failed on", self.jitkiln(*words, env=path, status=1).stderr)

    def test_sass_has_instructions_and_lines(self) -> None:
        root = self.parse(self.jitkiln("info", "--json"))["toolkit"]["root"]
        if not shutil.which("nvdisasm") and not Path(root, "bin/nvdisasm").exists():
            self.skipTest("nvdisasm is not installed")
        self.compile("k.cu", "-o", "k.jkb", env={"JITKILN_DEBUG": "1"})
        shown = self.jitkiln("inspect", "--sass", "k.jkb").stdout
        for part in ("_Z5saxpy", "FFMA", 'k.cu", line 4'):
            self.assertIn(part, shown)


class Inputs(Command):
    def test_files_that_stand_for_texts_in_memory_are_dependencies(self) -> None:
        self.write("copy.cu", '#include "n.h"\n__device__ int x = N;')
        self.write("a=b.h", "#define N OWN")
        words = ("--input-name", "1=x.cu", "--input-option", "1=-DOWN=1", "--header", "n.h=a=b.h")
        self.compile("copy.cu", *words, "-o", "x.cubin", "--depfile", "x.d")
        for name in ("copy.cu", "b.h"):
            self.assertIn(name, (self.folder / "x.d").read_text())


class Messages(Command):
    def test_the_log_variable_prints_each_line_once(self) -> None:
        self.compile("k.cu")
        run = self.compile("k.cu", "-DNEW", env={"JITKILN_LOG": "debug"})
        self.assertEqual(run.stderr.count("the compile of 'k.cu' for sm_90 missed"), 1)
        self.assertIn("the option '-D NEW' is new", run.stderr)

    def test_a_wrong_debug_switch_is_refused(self) -> None:
        run = self.compile("k.cu", env={"JITKILN_DEBUG": "yes"}, status=1)
        self.assertIn("JITKILN_DEBUG is 'yes'", run.stderr)

    def test_a_long_build_shows_progress_only_on_a_terminal_and_removes_it(self) -> None:
        reader, terminal = pty.openpty()
        self.addCleanup(os.close, reader)
        with subprocess.Popen(
            [JITKILN, "compile", "--arch", "sm_90", "-", "-o", "k.cubin"],
            cwd=self.folder,
            env={**self.environment, "TERM": "xterm"},
            stdin=subprocess.PIPE,
            stderr=terminal,
        ) as command:
            os.close(terminal)
            shown = os.read(reader, 4096)  # the build lasts for as long as it has no input
            command.communicate(b"#error wrong")
        self.assertTrue(shown.startswith(b"jitkiln: building for 1 s"), shown)
        with contextlib.suppress(OSError):  # which is how a terminal tells its end
            while more := os.read(reader, 4096):
                shown += more
        self.assertIn(b"\r\x1b[Kjitkiln: error: ", shown)

        late = "sleep 1.2; cat k.cu"
        with subprocess.Popen(["sh", "-c", late], cwd=self.folder, stdout=subprocess.PIPE) as slow:
            run = self.compile("-", "-o", "k.cubin", stdin=slow.stdout, input=None)
        self.assertEqual(run.stderr, "")


if __name__ == "__main__":
    cases.main()
