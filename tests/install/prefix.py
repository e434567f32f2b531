"""Uses jitkiln from outside the checkout, as other projects do.

By default it installs BUILD_DIR in a temporary folder, and moves that. With PREFIX set it tests
what is installed there.
"""

import json
import os
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import cases

CMAKE_PROJECT = """
cmake_minimum_required(VERSION 3.16)
project(user C)
find_package(jitkiln 99 QUIET)
if(jitkiln_FOUND)
  message(FATAL_ERROR "a version from the future was found")
endif()
find_package(jitkiln 1.0 REQUIRED)
add_executable(demo demo.c)
target_link_libraries(demo jitkiln::jitkiln)
"""

MESON_PROJECT = """
project('user', 'c')
executable('demo', 'demo.c', dependencies: dependency('jitkiln', fallback: 'jitkiln'))
"""


def install_and_move():
    scratch = tempfile.TemporaryDirectory()
    unittest.addModuleCleanup(scratch.cleanup)
    stage = Path(scratch.name, "stage")
    command = ["meson", "install", "--no-rebuild", "--quiet", "--destdir", stage]
    subprocess.run(command, cwd=os.environ["BUILD_DIR"], check=True)
    return next(stage.rglob("bin/jitkiln")).parents[1].rename(Path(scratch.name, "moved"))


class User(cases.Case):
    def setUp(self):
        super().setUp()
        self.environment.pop("LD_LIBRARY_PATH", None)
        shutil.copy(cases.SOURCE / "examples/demo.c", self.folder)

    def run_demo(self, program):
        output = self.execute(program).stdout
        self.assertIn("weigh<float>(float*, int)", output)
        self.assertIn("sort_tiles<256, 16>(", output)
        if "Launching them needs a GPU" not in output:
            self.assertEqual(output.count("match the CPU"), 3)


class Installed(User):
    @classmethod
    def setUpClass(cls):
        cls.prefix = Path(os.environ.get("PREFIX") or install_and_move())
        cls.libdir = next(cls.prefix.glob("lib*/**/libjitkiln.so")).parent

    def assert_loads_this_library(self, program):
        lines = self.execute("ldd", program).stdout.splitlines()
        path = next(line for line in lines if "libjitkiln" in line).split()[2]
        self.assertTrue(Path(path).samefile(self.libdir / "libjitkiln.so"), path)

    def pkg_config(self, *arguments):
        env = {"PKG_CONFIG_PATH": str(self.libdir / "pkgconfig")}
        return shlex.split(self.execute("pkg-config", *arguments, "jitkiln", env=env).stdout)

    def test_command_compiles_in_the_installed_worker(self):
        command = self.prefix / "bin/jitkiln"
        self.assert_loads_this_library(command)
        self.write("k.cu", "__global__ void k() {}")
        run = self.execute(command, "compile", "k.cu", "--arch", "sm_90", "--json")
        self.assertEqual(json.loads(run.stdout)["kernels"][0]["name"], "k")
        self.assertEqual(run.stderr, "")
        self.assertTrue(list(self.prefix.glob("share/man/man1/jitkiln.1*")))

    def test_demo_builds_through_pkg_config(self):
        flags = [*self.pkg_config("--cflags", "--libs"), f"-Wl,-rpath,{self.libdir}"]
        self.execute("cc", "-std=c99", "-pedantic", "-Werror", "demo.c", *flags, "-o", "demo")
        self.assert_loads_this_library("demo")
        self.run_demo("./demo")

    def test_cpp_headers_are_complete(self):
        shutil.copy(cases.SOURCE / "examples/scale.cpp", self.folder)
        self.execute("c++", "-std=c++17", "scale.cpp", *self.pkg_config("--cflags", "--libs"))

    def test_demo_builds_through_cmake(self):
        if not shutil.which("cmake"):
            self.skipTest("no cmake")
        self.write("CMakeLists.txt", CMAKE_PROJECT)
        self.execute("cmake", "-G", "Ninja", "-B", "b", f"-DCMAKE_PREFIX_PATH={self.prefix}")
        self.execute("cmake", "--build", "b")
        self.assert_loads_this_library("b/demo")
        self.run_demo("b/demo")


class Subproject(User):
    def test_demo_builds_with_jitkiln_as_a_meson_subproject(self):
        self.write("meson.build", MESON_PROJECT)
        (self.folder / "subprojects").mkdir()
        (self.folder / "subprojects/jitkiln").symlink_to(cases.SOURCE)
        self.execute("meson", "setup", "b", "--force-fallback-for=jitkiln")
        if os.environ.get("BUILD_SUBPROJECT"):
            self.execute("ninja", "-C", "b", "demo")
            self.run_demo("b/demo")
        else:
            # One file of the library shows that it gets its own language standard and paths.
            sources = ["../demo.c^", "../subprojects/jitkiln/capi/error.cpp^"]
            self.execute("ninja", "-C", "b", *sources)


if __name__ == "__main__":
    cases.main()
