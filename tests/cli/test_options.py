"""Options and names that have to survive a link."""

import os
import re
import shutil
import struct

import cases
from command import Command

FLOATS = 'extern "C" __global__ void NAME(float* p) { p[0] = p[1] * p[2] + p[3] / p[4]; }'
HALVES = """
extern "C" __global__ void k(unsigned short* p) {
    unsigned short product;
    asm("mul.f16 %0, %1, %2;" : "=h"(product) : "h"(p[1]), "h"(p[2]));
    asm("add.f16 %0, %1, %2;" : "=h"(p[0]) : "h"(product), "h"(p[3]));
}
"""
SPEC = "JITKILN_SPEC(int, r, 3);\n"
RECURSIVE = """
__device__ int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
__global__ void k(int* o) { *o = fib(*o); }
__global__ void plain(int* o) { *o = 1; }
"""
HUNGRY = """
__global__ void NAME(float* p) {
    float v[64];
    for (int i = 0; i < 64; ++i) v[i] = ((volatile float*)p)[i];
    for (int i = 0; i < 64; ++i) ((volatile float*)p)[i] = v[63 - i];
}
"""


class Linked(Command):
    def setUp(self):
        super().setUp()
        self.write("a.cu", FLOATS.replace("NAME", "a"))
        self.write("b.cu", FLOATS.replace("NAME", "b"))

    def ptx(self, *words):
        """The linked PTX, and the warnings."""
        output = ["--arch", "compute_90", "--emit", "loadable", "-o", "out.ptx"]
        run = self.jitkiln("compile", *output, *words)
        return (self.folder / "out.ptx").read_text(), run.stderr

    def arithmetic(self, *words):
        ptx, warnings = self.ptx(*words)
        return set(re.findall(r"\b((?:fma|div)[a-z.]*)\.f32", ptx)), warnings

    def opcodes(self, *words):
        """Those of the kernel k on sm_90, whose instructions have 16 bytes."""
        self.compile("-o", "out.cubin", *words)
        elf = (self.folder / "out.cubin").read_bytes()
        (table,) = struct.unpack_from("<Q", elf, 40)
        count, names = struct.unpack_from("<HH", elf, 60)
        sections = [struct.unpack_from("<IIQQQQ", elf, table + 64 * i) for i in range(count)]
        for name, _, _, _, start, size in sections:
            if elf[sections[names][4] + name :].startswith(b".text.k\0"):
                return set(elf[start : start + size : 16])
        self.fail("there is no kernel k")

    def nvcc(self, *words):
        root = self.parse(self.jitkiln("info", "--json"))["toolkit"]["root"]
        nvcc = shutil.which("nvcc", path=os.path.join(root, "bin"))
        if nvcc is None:
            self.skipTest("the toolkit has no nvcc")
        self.execute(nvcc, "-dc", *words)


class Arithmetic(Linked):
    def test_fmad_false_keeps_halves_apart_wherever_the_code_is_generated(self):
        hmul2 = 0x32
        self.write("k.cu", HALVES)
        self.write("s.cu", SPEC + HALVES)
        self.compile("k.cu", "-o", "k.ptx")
        self.compile("k.cu", "--emit", "ptx", "-o", "k.jkb", "--", "-fmad=false")
        self.assertNotIn(hmul2, self.opcodes("k.cu", "--lto"))
        self.assertIn(hmul2, self.opcodes("k.jkb"))
        for words in (["k.cu"], ["k.cu", "--lto"], ["s.cu", "--set", "r=4"], ["k.ptx"]):
            with self.subTest(words):
                self.assertIn(hmul2, self.opcodes(*words, "--", "-fmad=false"))

    def test_a_bundle_keeps_its_options_through_links_and_folds(self):
        self.write("a.cu", SPEC + FLOATS.replace("NAME", "a"))
        self.compile("a.cu", "--emit", "lto-ir", "-o", "a.jkb", "--", "-fmad=false", "-ftz=true")
        self.compile("a.jkb", "--emit", "lto-ir", "-o", "again.jkb")
        self.jitkiln("compile", "a.jkb", "--arch", "compute_90", "-o", "linked.jkb")
        for words in (["a.jkb"], ["again.jkb"], ["linked.jkb", "--set", "r=4"]):
            with self.subTest(words):
                self.assertEqual(self.arithmetic(*words), ({"div.rn.ftz"}, ""))
        found, warnings = self.arithmetic("a.jkb", "b.cu")
        self.assertEqual(found, {"div.rn"})
        self.assertIn("'a.cu', ask for -fma=0; it applies to all", warnings)
        self.assertIn("-ftz=1; it applies to none", warnings)
        self.assertEqual(self.arithmetic("a.jkb", "--", "-ftz=false"), ({"div.rn"}, ""))

    def test_an_object_keeps_its_options(self):
        lto = "-gencode=arch=compute_90,code=lto_90"
        self.nvcc(lto, "a.cu", "-o", "precise.o")
        self.nvcc(lto, "a.cu", "-o", "fast.o", "--use_fast_math", "-fmad=false")
        found, warnings = self.arithmetic("precise.o", "b.cu", "--", "--use_fast_math")
        self.assertLessEqual({"fma.rn", "div.rn"}, found)
        self.assertIn("-prec-div=0; it applies to none", warnings)
        found, warnings = self.arithmetic("fast.o", "b.cu")
        self.assertEqual(found & {"fma.rn", "div.rn"}, {"div.rn"})
        found, warnings = self.arithmetic("fast.o")
        self.assertRegex(" ".join(found) + warnings, r"^div\.(full|approx)\.ftz$")

    def test_bare_lto_ir_takes_the_programs_options(self):
        self.compile("a.cu", "-o", "a.ltoir")
        self.assertEqual(
            self.arithmetic("a.ltoir", "b.cu", "--", "-ftz=true"),
            ({"fma.rn.ftz", "div.rn.ftz"}, ""),
        )

    def test_ptx_keeps_its_register_limit_and_has_no_say_in_division(self):
        self.write("k.cu", HUNGRY.replace("NAME", "k"))
        self.compile("k.cu", "--emit", "ptx", "-o", "free.jkb")
        self.compile("k.cu", "--emit", "ptx", "-o", "k.jkb", "--", "-maxrregcount=32")
        self.assertGreater(self.compile_json("free.jkb")["kernels"][0]["registers"], 32)
        self.assertLessEqual(self.compile_json("k.jkb")["kernels"][0]["registers"], 32)
        run = self.compile("free.jkb", "b.cu", "--lto", "--", "--use_fast_math")
        self.assertEqual(run.stderr, "")


class Requests(Linked):
    def test_the_value_of_a_macro_is_all_that_follows(self):
        self.write("k.cu", "enum { m = 9, w = 2 }; __device__ char seen[SPAN];")
        self.assertEqual(self.compile_json("k.cu", "-DSPAN=m -w")["symbols"][0]["size"], 7)
        self.assertIn("two ways", self.compile("k.cu", "--", "-DSPAN=m -w", status=1).stderr)

    def test_a_default_is_in_the_file_or_the_file_is_refused(self):
        self.write("k.cu", SPEC + "__global__ void k(int* p) { *p = r; }")
        for name in ("k.cubin", "k.ptx"):
            self.compile("k.cu", "--default", "r=8", "-o", name)
            self.assertEqual(self.compile_json(name)["spec_constants"][0]["value"], "8")
        run = self.compile("k.cu", "--default", "r=8", "-o", "k.ltoir", status=1)
        self.assertIn(".jkb", run.stderr)
        self.compile_json("k.cu", "--default", "r=8", "--emit", "lto-ir", "-o", "k.jkb")
        self.assertEqual(self.compile_json("k.jkb")["spec_constants"][0]["value"], "8")

    def test_the_front_end_is_chosen_and_reported(self):
        self.assertEqual(self.compile_json("a.cu", "--front-end", "nvrtc")["front_end"], "nvrtc")
        self.assertIn("compiled by nvrtc", self.compile("a.cu").stdout)
        self.compile("a.cu", "-o", "a.cubin")
        self.assertIsNone(self.compile_json("a.cubin")["front_end"])
        self.compile("a.cu", "--front-end", "clang", status=2)
        self.compile("a.cu", "--front-end", "nvcc", "--exact-nvrtc", status=1)


class LinkOptions(Linked):
    def log(self, *words):
        return self.compile(*words).stderr

    def test_nvccs_kinds_of_output_are_no_libraries(self):
        self.compile("a.cu", "--", "-lib", "-link", "-ltoir")

    def test_the_last_of_a_repeated_link_option_wins(self):
        words = ["a.cu", "--lto", "--link-option=-ftz=1", "--link-option=-ftz=0"]
        self.assertEqual(self.arithmetic(*words, "--", "-ftz=true")[0], {"fma.rn", "div.rn"})

    def test_nvlinks_options_work(self):
        self.write("k.cu", RECURSIVE)
        words = ["k.cu", "--", "-rdc=true", "-Xnvlink"]
        self.assertIn("Stack size", self.log(*words, "--suppress-arch-warning"))
        self.assertIn("registers", self.log(*words, "-v"))
        for option in ("--suppress-stack-size-warning", "-w"):
            self.assertNotIn("Stack size", self.log(*words, option))
        self.assertIn("-Werror makes", self.compile(*words, "-Werror", status=1).stderr)

    def test_options_about_the_log_reach_a_link_that_generates_code(self):
        self.write("k.cu", SPEC + "__global__ void __launch_bounds__(1024, 64) k() {}")
        self.assertIn("minnctapersm", self.log("k.cu"))
        self.assertEqual(self.log("k.cu", "--", "-w"), "")
        self.assertIn("registers", self.log("k.cu", "--", "-res-usage", "-Xptxas", "-v"))
        self.assertIn("registers", self.log("k.cu", "--", "-res-usage"))
        self.assertIn("'-restrict'", self.log("k.cu", "--", "-restrict"))
        failed = self.compile("k.cu", "--", "-Werror", "all-warnings", status=1)
        self.assertIn("-Werror makes", failed.stderr)

    def test_jump_table_density_reaches_lto(self):
        arms = "".join(f"case {i}: p[{i * i}] += p[{i + 1}] << {i % 7}; break;" for i in range(24))
        self.write("k.cu", "__global__ void k(int* p) { switch (*p) {" + arms + "} }")
        self.assertIn("brx.idx", self.ptx("k.cu", "--lto", "--", "-jtd=10")[0])
        self.assertNotIn("brx.idx", self.ptx("k.cu", "--lto", "--", "-jtd=101")[0])

    def test_an_older_virtual_architecture_is_warned_of(self):
        for words in (["-gencode=arch=compute_80,code=sm_90"], ["-arch=compute_80", "-code=sm_90"]):
            self.assertIn("__CUDA_ARCH__ at 900, not at 800", self.log("a.cu", "--", *words))
        self.assertEqual(self.log("a.cu", "--", "-gencode=arch=compute_90,code=sm_90"), "")

    def test_a_link_does_not_look_for_the_driver(self):
        looked_for = self.compile("a.cu", "--lto", "--in-process", env={"LD_DEBUG": "libs"}).stderr
        self.assertTrue("libnvJitLink" in looked_for)
        self.assertFalse("libcuda.so" in looked_for)

    def test_too_much_static_shared_memory_is_refused_under_lto(self):
        text = "__global__ void k(float* p) { __shared__ float s[16384]; s[threadIdx.x] = *p;"
        self.write("k.cu", text + "__syncthreads(); *p = s[3]; }")
        self.assertIn("too much shared data", self.compile("k.cu", "--lto", status=1).stderr)


class Names(Linked):
    def test_a_name_that_ends_like_a_cast_is_a_name(self):
        self.write(
            "k.cu",
            'extern "C" __global__ void half_cast(float*) {}\n'
            "template <class T> __global__ void ray_cast(T*) {}",
        )
        kernels = self.compile_json("k.cu", "--name", "ray_cast<int>")["kernels"]
        self.assertEqual([kernel["params"][0]["type"] for kernel in kernels], ["float*", "int*"])

    def test_static_kernels_of_one_name_are_both_reported(self):
        for name in ("a.cu", "b.cu"):
            self.write(name, "static __global__ void k() {}")
        self.assertEqual(self.names(self.compile_json("a.cu", "b.cu")), ["k", "k"])
        self.compile("a.cu", "b.cu")

    def test_unnamed_namespaces_of_sources_with_one_base_name_differ(self):
        for name in ("x/u.cu", "y/u.cu"):
            self.write(name, "namespace { __global__ void k(int* p) { *p = 1; } }")
        kernels = self.compile_json("x/u.cu", "y/u.cu", "--jobs", "1")["kernels"]
        self.assertEqual(len({kernel["lowered_name"].split("$")[0] for kernel in kernels}), 2)
        self.assertIn('/y/u.cu"', self.ptx("x/u.cu", "y/u.cu", "--", "-lineinfo")[0])

    def test_a_const_variable_cannot_be_declared_a_constant(self):
        self.write(
            "k.cu",
            "extern __constant__ const int one = 3;\n"
            "namespace ns { extern __constant__ const int many[2] = {1, 2}; }\n"
            "__constant__ int plain[2];\n"
            "__global__ void k(int* o) { *o = one + ns::many[0] + plain[1]; }",
        )
        for name in ("one", "ns::many"):
            run = self.compile("k.cu", "--declare", f"r={name}/int32", "--set", "r=9", status=1)
            self.assertIn("remove the const", run.stderr)
        self.compile("k.cu", "--declare", "r=plain/int32", "--set", "r=9")

    def test_a_quote_in_a_path_is_explained_with_line_information(self):
        self.write('q"a.cu', "__global__ void k() {}")
        self.write('q"d/k.h', "__global__ void k(int* p) { *p = 1; }")
        self.write("k.cu", "#include <k.h>")
        self.compile('q"a.cu')
        for words in (['q"a.cu'], ["k.cu", '-Iq"d'], ["k.cu", '-Iq"d', "--lto"]):
            run = self.compile(*words, "--", "-lineinfo", status=1)
            self.assertIn("rename the file or folder", run.stderr)

    def test_a_recursive_kernel_uses_local_memory(self):
        self.write("k.cu", RECURSIVE)
        for words in ([], ["--lto"], ["--", "-rdc=true"]):
            kernels = self.compile_json("k.cu", *words)["kernels"]
            self.assertEqual([kernel["may_spill"] for kernel in kernels], [True, False], words)


if __name__ == "__main__":
    cases.main()
