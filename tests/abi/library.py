"""Examines the built library and the public headers."""

import os
import re
import shlex
import shutil

import cases

LIBRARY = os.environ["LIBRARY"]
INCLUDE = cases.SOURCE / "include"
STRICT = ["-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-pedantic", "-Werror"]


def declared_functions():
    header = re.sub(r"/\*.*?\*/", "", (INCLUDE / "jitkiln/jitkiln.h").read_text(), flags=re.DOTALL)
    return set(re.findall(r"\b(jitkiln_\w+)\(", header))


class Library(cases.Case):
    def symbols(self, which):
        lines = self.execute("nm", "--dynamic", which, LIBRARY).stdout.splitlines()
        return {line.split()[-1] for line in lines if line.split()[-2] != "A"}

    def dynamic_section(self):
        return self.execute("readelf", "--dynamic", LIBRARY, env={"LC_ALL": "C"}).stdout

    def test_exports_are_the_functions_of_the_header_and_all_have_a_version(self):
        exports = self.symbols("--defined-only")
        self.assertEqual({name.split("@")[0] for name in exports}, declared_functions())
        self.assertEqual([name for name in exports if "@@JITKILN_" not in name], [])

    def test_soname_is_stable(self):
        self.assertIn("Library soname: [libjitkiln.so.1]", self.dynamic_section())

    def test_links_only_the_c_and_cpp_runtimes(self):
        needed = set(re.findall(r"\(NEEDED\).*\[(.+?)\.so", self.dynamic_section()))
        runtimes = r"lib(c|m|dl|rt|pthread|stdc\+\+|gcc_s)|ld-linux.*"
        self.assertIn("libc", needed)
        self.assertEqual([name for name in needed if not re.fullmatch(runtimes, name)], [])

    def test_nothing_runs_when_it_is_loaded_or_at_exit(self):
        if os.environ["INSTRUMENTED"] == "true":
            self.skipTest("coverage adds constructors")
        names = self.execute("nm", "--demangle", LIBRARY).stdout.splitlines()
        self.assertEqual([name for name in names if "_GLOBAL__sub_" in name], [])
        # The C runtime's start files put one entry in each array.
        sizes = re.findall(r"\((?:INIT|FINI)_ARRAYSZ\) +(\d+)", self.dynamic_section())
        self.assertEqual(sizes, ["8", "8"])
        imports = {name.split("@")[0] for name in self.symbols("--undefined-only")}
        self.assertEqual(imports & {"atexit", "__cxa_atexit"}, set())

    def test_never_prints_or_exits(self):
        imports = {name.split("@")[0] for name in self.symbols("--undefined-only")}
        self.assertIn("dlopen", imports)
        banned = {"printf", "__printf_chk", "puts", "perror", "exit", "_ZSt4cout", "_ZSt4cerr"}
        self.assertEqual(imports & banned, set())


class Headers(cases.Case):
    def check(self, compiler, language, standard, file):
        flags = ["-fsyntax-only", f"-std={standard}", f"-I{INCLUDE}", *STRICT]
        self.execute(*shlex.split(compiler), *flags, "-x", language, file)

    def including(self, header):
        return self.write("alone", f"#include <{header.relative_to(INCLUDE)}>\n")

    def test_c_header_compiles_alone_as_c99_and_cpp11(self):
        file = self.including(INCLUDE / "jitkiln/jitkiln.h")
        self.check(os.environ["CC"], "c", "c99", file)
        self.check(os.environ["CXX"], "c++", "c++11", file)

    def test_each_cpp_header_compiles_alone_as_cpp17(self):
        headers = sorted(INCLUDE.rglob("*.hpp"))
        self.assertIn(INCLUDE / "jitkiln/jitkiln.hpp", headers)
        for header in headers:
            with self.subTest(header.name):
                self.check(os.environ["CXX"], "c++", "c++17", self.including(header))

    def test_cpp_interface_covers_the_c_api(self):
        text = "".join(header.read_text() for header in INCLUDE.rglob("*.hpp"))
        missing = declared_functions() - set(re.findall(r"jitkiln_\w+", text))
        # An Error shares one reference among its copies, and keeps the status itself.
        unused = {"jitkiln_error_retain", "jitkiln_error_get_status"}
        # C++ has the structs and numbers themselves, and need not build them from parts.
        unused |= {"jitkiln_kernel_pack_argument", "jitkiln_symbol_write_value"}
        self.assertEqual(missing, unused | {"jitkiln_value_convert"})

    def test_cpp_templates_compile_with_clang(self):
        if not shutil.which("clang++"):
            self.skipTest("no clang++")
        self.check(
            "clang++ -fno-rtti", "c++", "c++17", cases.SOURCE / "tests/cpp/every_template.cpp"
        )

    def test_cpp_templates_compile_with_nvcc(self):
        if not shutil.which("nvcc"):
            self.skipTest("no nvcc")
        file = cases.SOURCE / "tests/cpp/every_template.cpp"
        flags = ["-std=c++17", "-Werror=all-warnings", f"-I{INCLUDE}"]
        self.execute("nvcc", *flags, "-x", "cu", "-c", file)

    def test_values_that_mean_nothing_on_the_device_do_not_compile(self):
        file = self.write(
            "bad.cpp",
            """#include <jitkiln/jitkiln.hpp>
            void f(jitkiln::Kernel kernel, jitkiln::Symbol symbol, const float* host) {
                int array[2] = {};
                kernel.launch({1, 1}, std::vector<float>());
                kernel.launch({1, 1}, array);
                kernel.launch({1, 1}, 1.0L);
                symbol.write(host);
            }""",
        )
        flags = ["-fsyntax-only", "-std=c++17", f"-I{INCLUDE}"]
        errors = self.execute(*shlex.split(os.environ["CXX"]), *flags, file, status=1).stderr
        for reason in ("owns host memory", "takes no array", "no long double", "pointer points to"):
            self.assertIn(reason, errors)


if __name__ == "__main__":
    cases.main()
