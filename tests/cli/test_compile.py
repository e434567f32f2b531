"""What `jitkiln compile` builds."""

import time

import cases
from command import SAXPY, Command

SPECS = """
JITKILN_SPEC(int, radius, 3);
namespace filter { JITKILN_SPEC(float, gain, 0.5f); }
__global__ void k(float* out) { *out = radius * filter::gain; }
"""
CALLER = "__device__ int twice(int);\n__global__ void k(int* x) { *x = twice(*x); }"
CALLEE = "__device__ int twice(int x) { return 2 * x; }"
SHARED = "__global__ void k(int* x) { *x = JITKILN_MAX_SHARED_BYTES; }"


class Compile(Command):
    def specs(self, *words):
        constants = self.compile_json(*words)["spec_constants"]
        return {c["name"]: (c["type"], c["size"], c["folded"], c["value"]) for c in constants}

    def test_inspect_shows_the_names_and_members_in_a_bundle(self):
        source = """enum class Edge { clamp, wrap }; struct S { char c; Edge edge; S* next; };
            __global__ void k(S s, int n) {}"""
        self.compile("-", "-o", "k.jkb", input=source)
        report = self.parse(self.jitkiln("inspect", "k.jkb", "--json"))
        s, n = report["kernels"][0]["params"]
        self.assertEqual((s["name"], n["name"]), ("s", "n"))
        self.assertEqual(
            [(m["name"], m["type"], m["offset"], m["size"]) for m in s["members"]],
            [("c", "char", 0, 1), ("edge", "Edge", 4, 4), ("next", "S*", 8, 8)],
        )
        self.assertEqual(s["members"][1]["enumerators"], {"clamp": 0, "wrap": 1})
        text = self.jitkiln("inspect", "k.jkb").stdout
        self.assertIn("(S s, int n)", text)
        self.assertRegex(text, r"struct S, 16 bytes\n +0 +char +c\n")

    def test_json_describes_kernels_and_symbols(self):
        report = self.compile_json("k.cu")
        (kernel,) = report["kernels"]
        self.assertEqual((kernel["name"], kernel["lowered_name"]), ("saxpy", "_Z5saxpyfPKfPf"))
        self.assertEqual(
            [(p["type"], p["offset"], p["size"]) for p in kernel["params"]],
            [("float", 0, 4), ("const float*", 8, 8), ("float*", 16, 8)],
        )
        self.assertGreater(kernel["registers"], 0)
        self.assertEqual((kernel["static_shared_bytes"], kernel["local_bytes"]), (0, 0))
        (symbol,) = report["symbols"]
        self.assertEqual(
            (symbol["name"], symbol["space"], symbol["size"]), ("table", "constant", 16)
        )
        self.assertEqual(report["spec_constants"], [])

    def test_second_process_hits_the_cache_until_a_header_changes(self):
        self.write("inc/name.h", "#define NAME first")
        self.write("k.cu", "#include <name.h>\n__global__ void NAME() {}")
        outcomes = [self.compile_json("k.cu", "-Iinc")["cache"] for _ in range(2)]
        self.assertEqual(outcomes, ["miss", "hit"])
        self.assertEqual(self.compile_json("k.cu", "-Iinc", "--no-cache")["cache"], "off")
        self.write("inc/name.h", "#define NAME other")
        self.assertEqual(self.names(self.compile_json("k.cu", "-Iinc")), ["other"])

    def test_swapping_a_link_to_a_header_and_a_copy_of_it_rebuilds(self):
        header = "#pragma once\n#ifdef NAME\n#undef NAME\n#define NAME twice\n"
        header += "#else\n#define NAME once\n#endif\n"
        self.write("a.h", header)
        self.write("k.cu", '#include "a.h"\n#include "b.h"\n__global__ void NAME() {}')
        for name, outcome in (
            ("once", "miss"),
            ("twice", "miss"),
            ("once", "hit"),
            ("twice", "hit"),
        ):
            (self.folder / "b.h").unlink(missing_ok=True)
            if name == "once":
                (self.folder / "b.h").symlink_to("a.h")
            else:
                self.write("b.h", header)
            time.sleep(0.15)  # so that the cache trusts the files' stamps
            report = self.compile_json("k.cu")
            self.assertEqual((self.names(report), report["cache"]), ([name], outcome))

    def test_each_name_is_one_word_and_inputs_may_follow_it(self):
        self.write("k.cu", "template <class T, int N> __global__ void k(T*) {}")
        report = self.compile_json("--name", "k<float, 1>", "--name=k<int, 2>", "k.cu")
        self.assertEqual(self.names(report), ["k<float, 1>", "k<int, 2>"])

    def test_words_after_two_dashes_go_to_the_compiler(self):
        self.write("k.cu", "__global__ void NAME() {}")
        self.assertEqual(self.names(self.compile_json("k.cu", "--", "-D", "NAME=given")), ["given"])
        self.assertEqual(self.names(self.compile_json("-DNAME=short_", "k.cu")), ["short_"])
        self.assertEqual(self.compile("k.cu", "--", "--json", status=1).stdout, "")

    def test_reads_standard_input_and_files_with_any_name(self):
        self.assertEqual(self.names(self.compile_json("-", input=SAXPY)), ["saxpy"])
        for name in ("info", "a b,c.cu", "[a,b]"):
            self.write(name, SAXPY)
            self.assertEqual(self.names(self.compile_json(name)), ["saxpy"])

    def test_all_inputs_make_one_binary(self):
        self.write("a.cu", CALLER)
        self.write("b.cu", CALLEE)
        self.assertIn("twice", self.compile("a.cu", status=1).stderr)
        self.assertEqual(self.names(self.compile_json("a.cu", "b.cu")), ["k"])
        self.assertEqual(self.names(self.compile_json("a.cu", "b.cu", "--lto")), ["k"])

    def test_each_kind_of_output_links_again(self):
        self.write("a.cu", CALLER)
        self.write("b.cu", CALLEE)
        for words in (["b.ptx"], ["b.ltoir"], ["b.cubin", "--emit", "relocatable"]):
            with self.subTest(words[0]):
                self.compile("b.cu", "-o", *words)
                self.assertEqual(self.names(self.compile_json("a.cu", words[0])), ["k"])

    def test_set_folds_and_default_does_not(self):
        self.write("k.cu", SPECS)
        self.assertEqual(
            self.specs("k.cu", "--set", "radius=-8", "--default", "filter::gain=1.25"),
            {"radius": ("int", 4, True, "-8"), "filter::gain": ("float", 4, False, "1.25")},
        )

    def test_set_refuses_an_unknown_name_and_a_value_of_another_type(self):
        self.write("k.cu", SPECS)
        self.assertIn("radius", self.compile("k.cu", "--set", "radios=1", status=1).stderr)
        self.assertIn("1.5", self.compile("k.cu", "--set", "radius=1.5", status=1).stderr)

    def test_declare_makes_part_of_a_variable_a_constant(self):
        specs = self.specs("k.cu", "--declare", "third=table@8/float32", "--default", "third=2.5")
        self.assertEqual(specs["third"][1:], (4, False, "2.5"))

    def test_shared_memory_settings_reach_the_program(self):
        self.write("k.cu", SHARED)
        limit = 227 * 1024  # of compute capability 9.0, in NVIDIA's programming guide
        for words, expected in (
            ([], limit),
            (["--shared-reserve", "1K"], limit - 1024),
            (["--shared-cap", "010000"], 10000),
        ):
            self.assertEqual(self.compile_json("k.cu", *words)["max_shared_bytes"], expected)
        self.assertIn("300000", self.compile("k.cu", "--shared-least", "300000", status=1).stderr)
        self.assertEqual(self.compile("k.cu", "--shared-tuned", "300000").stderr.count("300000"), 1)

    def test_warning_goes_to_stderr_once_also_on_a_hit(self):
        self.write("k.cu", "__global__ void k() {\n int never_read; }")
        for outcome in ("miss", "hit"):
            run = self.compile("k.cu", "--arch", "sm_80", "--json")
            self.assertEqual(self.parse(run)["cache"], outcome)
            self.assertEqual(run.stderr.count('"never_read"'), 1, run.stderr)

    def test_error_goes_to_stderr_once_and_into_the_json(self):
        self.write("k.cu", "__global__ void k() {\n missing(); }")
        run = self.compile("k.cu", "--json", status=1)
        self.assertEqual(run.stderr.count('"missing"'), 1, run.stderr)
        error = self.parse(run)["error"]
        self.assertEqual(error["status"], "JITKILN_ERROR_COMPILE")
        first = error["diagnostics"][0]
        self.assertEqual((first["file"], first["line"], first["severity"]), ("k.cu", 2, "error"))

    def test_every_error_and_all_advice_is_shown_once(self):
        self.write(
            "many.cu", "__global__ void k() {" + "".join(f"f{i}();\n" for i in range(8)) + "}"
        )
        self.write("t.cu", "template <class T> __global__ void k(T*) {}")
        for words, status, parts in (
            (["many.cu"], 1, [f'"f{i}"' for i in range(8)]),
            (["t.cu", "--name", "k<flot>"], 1, ['"flot" is undefined']),
            (["k.cu", "--", "--bogus"], 1, ["unrecognized option", "refuses"]),
            (["t.cu"], 0, ["no kernel"]),
        ):
            stderr = self.compile(*words, status=status).stderr
            self.assertEqual([stderr.count(part) for part in parts], [1] * len(parts), stderr)

    def test_json_is_valid_whatever_bytes_a_name_holds(self):
        name = 'q"\\\x01\udcff.cu'
        self.assertIn('q"\\\x01\ufffd.cu', self.compile_json(name, status=1)["error"]["message"])
        self.write("\udcfe.cu", b'#pragma message("\\xff")\n__global__ void k() { int unused; }')
        self.assertEqual(self.names(self.compile_json("\udcfe.cu")), ["k"])

    def test_timeout_ends_a_compile(self):
        self.write("k.cu", "#include <cub/cub.cuh>\n__global__ void k() {}")
        error = self.compile_json("k.cu", "--timeout", "0.01", status=1)["error"]
        self.assertEqual(error["status"], "JITKILN_ERROR_TIMEOUT")

    def test_with_no_gpu_the_error_asks_for_an_architecture(self):
        run = self.jitkiln("compile", "k.cu", status=1, env={"CUDA_VISIBLE_DEVICES": ""})
        self.assertIn("--arch", run.stderr)

    def test_log_is_shown_only_when_verbose(self):
        self.assertIn("jitkiln: debug: ", self.compile("k.cu", "--verbose").stderr)
        self.assertEqual(self.compile("k.cu", "--no-cache").stderr, "")


if __name__ == "__main__":
    cases.main()
