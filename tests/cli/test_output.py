"""The file that -o names."""

import os
import resource

import cases
from command import SAXPY, Command


class Output(Command):
    def read(self, name):
        return (self.folder / name).read_bytes()

    def assert_untouched(self, name):
        self.assertEqual(self.read(name), b"precious")
        self.assertEqual(list(self.folder.glob(".jitkiln*")), [])

    def test_extension_chooses_the_format(self):
        for name in ("k.cubin", "k.ptx"):
            self.assertEqual(self.compile("k.cu", "-o", name).stdout, "")
        self.assertEqual(self.read("k.cubin")[:4], b"\x7fELF")
        self.assertIn(b".entry _Z5saxpyfPKfPf", self.read("k.ptx"))
        self.assertNotIn(b"\0", self.read("k.ptx"))

    def test_bundle_keeps_every_target_and_opens_with_no_toolkit(self):
        built = self.compile_json("k.cu", "--arch", "sm_80", "-o", "k.jkb")
        run = self.jitkiln("inspect", "k.jkb", "--json", env={"JITKILN_TOOLKIT": "absent"})
        opened = self.parse(run)
        self.assertEqual(sorted(t["architecture"] for t in opened["targets"]), ["sm_80", "sm_90"])
        self.assertEqual(opened["targets"], built["targets"])

    def test_failed_build_leaves_the_old_file(self):
        self.write("k.cubin", "precious")
        self.write("k.cu", "not CUDA")
        self.compile("k.cu", "-o", "k.cubin", status=1)
        self.assert_untouched("k.cubin")

    def test_failed_write_leaves_the_old_file(self):
        self.compile("k.cu")
        self.write("k.cubin", "precious")

        def limit_file_size():
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

        run = self.compile("k.cu", "-o", "k.cubin", status=1, preexec_fn=limit_file_size)
        self.assertIn("cannot write 'k.cubin'", run.stderr)
        self.assert_untouched("k.cubin")

    def test_input_is_not_overwritten_under_any_name(self):
        path = self.write("in.ptx", "precious")
        (self.folder / "soft.ptx").symlink_to(path)
        os.link(path, self.folder / "hard.ptx")
        for name in ("in.ptx", "./in.ptx", "soft.ptx", "hard.ptx"):
            self.assertIn("also an input", self.compile("in.ptx", "-o", name, status=2).stderr)
        self.assert_untouched("in.ptx")

    def test_file_that_cannot_hold_the_binary_is_not_written(self):
        self.write("other.cu", SAXPY.replace("saxpy", "other").replace("table", "rows"))
        self.write("out.cubin", "precious")
        self.compile("k.cu", "--arch", "sm_80", "-o", "out.cubin", status=2)
        for words in (
            ["k.cu", "--arch", "compute_90"],
            ["k.cu", "other.cu", "--arch", "sm_90", "--emit", "relocatable"],
            ["k.cu", "--arch", "sm_90", "--", "-gencode", "arch=compute_80,code=sm_80"],
        ):
            run = self.jitkiln("compile", "-o", "out.cubin", *words, status=1)
            self.assertIn(".jkb", run.stderr)
        self.assert_untouched("out.cubin")

    def test_link_is_followed_and_permissions_are_kept(self):
        real = self.write("real/k.cubin", "old")
        real.chmod(0o640)
        (self.folder / "link.cubin").symlink_to(real)
        self.compile("k.cu", "-o", "link.cubin")
        self.assertEqual(real.read_bytes()[:4], b"\x7fELF")
        self.assertEqual(real.stat().st_mode & 0o777, 0o640)

    def test_pipe_is_written_to_and_not_replaced(self):
        pipe = self.folder / "pipe.cubin"
        os.mkfifo(pipe)
        with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
            self.compile("k.cu", "-o", pipe)
            self.assertEqual(reader.read(4), b"\x7fELF")

    def test_missing_folder_is_named(self):
        self.assertIn("no/k.cubin", self.compile("k.cu", "-o", "no/k.cubin", status=1).stderr)

    def test_full_stdout_is_a_failure(self):
        with open("/dev/full", "w") as full:
            self.assertIn("stdout", self.compile("k.cu", status=1, stdout=full).stderr)


if __name__ == "__main__":
    cases.main()
