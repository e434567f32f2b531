"""Cases in which a result could be silently wrong, a value lost, or a limit missed."""

import mmap
import time
from pathlib import Path

import jitkiln
import numpy as np
import pytest
import standin
from jitkiln import Program

ONE = {"grid": 1, "block": 1}


@pytest.fixture(autouse=True)
def empty_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


def kernel(source: str) -> jitkiln.Kernel:
    return Program(source).build().load().kernel("k")


def image(program: Program) -> bytes:
    return program.build().targets[0].images[0].data


def probe_size(program: Program) -> int:
    return program.build().targets[0].symbol("probe").size


def test_instances_of_two_values_differ() -> None:
    family = Program("template <auto V> __global__ void k(int* p) { *p = sizeof V; }").family()
    assert family.kernel("k<1>").info.lowered_name != family.kernel("k<1ul>").info.lowered_name


def test_a_typo_spoils_no_other_name() -> None:
    family = Program("template <class T> __global__ void t(T*) {}").family()
    with pytest.raises(jitkiln.Error):
        family.kernel("t<int int>")
    assert family.kernel("t<int>").info.params[0].type_name == "int*"


def test_instances_do_not_split_a_variable() -> None:
    family = Program("""__device__ double total;
        template <class T> __global__ void add(T x) { total += x; }
        template <class T> __global__ void get(T* out) { *out = total; }""").family()
    first = family.module("add<double>").symbol("total").address()
    with pytest.raises(jitkiln.ConflictError, match="total"):
        family.module("get<double>").symbol("total").address()
    family.set_separate_variables()
    assert family.module("get<double>").symbol("total").address() != first


def test_a_family_in_process_mixes_no_headers() -> None:
    Path("p.h").write_text("struct P { int a; };\n")
    source = '#include "p.h"\ntemplate <int> __global__ void k(P) {}'
    family = Program(source, compiler=jitkiln.Compiler(in_process=True)).family()
    family.kernel("k<1>")
    Path("p.h").write_text("struct P { int a, b; };\n")
    with pytest.raises(jitkiln.ConflictError, match="p.h"):
        family.kernel("k<2>")


def test_a_comment_changes_no_code() -> None:
    source = """__global__ void k(const float* x, float* y) {
        for (int i = 0; i < 64; ++i) y[i] = x[0] + x[i];
    } // """
    plain, named = (Program(source + t, options="-restrict") for t in ("nothing", "JITKILN_SPEC"))
    assert image(plain) == image(named)


def test_any_name_folds() -> None:
    other = Program("__device__ int f(int x) { return x + 1; }").set_output("relocatable").build()
    source = """JITKILN_SPEC(int, USE_INTERNAL_CACHE, 1);
        __device__ int f(int);
        __global__ void k(int* p) { *p = f(USE_INTERNAL_CACHE); }"""
    k = Program(source).add_input(other).build().load().kernel("k")
    k.set_spec_mode("folded")
    k.launch(None, **ONE)
    assert k.is_folded()


def test_a_const_variable_takes_no_write() -> None:
    k = kernel("__constant__ const int gain = 3; __global__ void k(int* o) { *o = gain; }")
    with pytest.raises(jitkiln.Error, match="const"):
        k.module.symbol("gain").write(np.int32(7))


def test_no_block_is_guessed_for_a_tiled_kernel() -> None:
    tiled = kernel("""__global__ void k(float* x) {
        __shared__ float s[256];
        s[threadIdx.x] = x[blockIdx.x * 256 + threadIdx.x];
        __syncthreads();
        x[blockIdx.x] = s[255 - threadIdx.x];
    }""")
    tiled.launch(None, elements=4096, block=256)
    plain = kernel("__global__ void k(float* x) { x[blockIdx.x * blockDim.x + threadIdx.x] = 0; }")
    plain.launch(None, elements=4096)
    with pytest.raises(jitkiln.Error, match="block"):
        tiled.launch(None, elements=4096)


def test_an_include_path_is_one_path() -> None:
    for folder, size in ("inc", 1), ("inc -DN=9", 2):
        Path(folder).mkdir()
        Path(folder, "h.h").write_text(f"__device__ char probe[{size}];\n")
    assert probe_size(Program('#include "h.h"', include_paths=["inc -DN=9"])) == 2


def test_an_edit_through_mmap_rebuilds() -> None:
    Path("n.h").write_text("#define N 1\n")
    program = Program('#include "n.h"\n__device__ char probe[N];')
    with Path("n.h").open("r+b") as file, mmap.mmap(file.fileno(), 0) as view:
        view[10:11] = b"2"
        time.sleep(0.3)  # a file that has only just changed is never trusted by its times
        before = probe_size(program)
        view[10:11] = b"3"
    assert (before, probe_size(program)) == (2, 3)


def test_a_file_that_the_link_reads_is_tracked() -> None:
    source = """__global__ void k(float* p) {
        for (int i = 0; i < 64; ++i) p[i] = p[i] * p[i + 64] + 1;
    }"""

    def size(level: str) -> int:
        Path("o.txt").write_text(level)
        return len(image(Program(source, options=["-dlto", "-Xptxas=--options-file=o.txt"])))

    assert size("-O3") != size("-O0")


def test_copies_of_dead_streams_are_used_again() -> None:
    k = kernel("JITKILN_SPEC(int, n, 0); __global__ void k(int* p) { *p = n; }")
    for value in range(1, 41):
        stream = jitkiln.Stream()
        k.launch(None, stream=stream, specs={"n": value}, **ONE)
        stream.synchronize()
    streams = {100: jitkiln.Stream(), 200: jitkiln.Stream()}

    def waits() -> int:
        for value, stream in streams.items():
            k.launch(None, stream=stream, specs={"n": value}, **ONE)
        return standin.count("cuStreamWaitEvent")

    assert len({waits() for _ in range(10)}) == 1


def test_a_limit_holds_after_joining_another_build() -> None:
    endless = """
        template <int N, class T> struct Tree {
            enum { n = Tree<N - 1, T*>::n | Tree<N - 1, T[1]>::n };
        };
        template <class T> struct Tree<0, T> { enum { n = 1 }; };
        __global__ void k(int* p) { *p = Tree<40, int>::n; }"""
    first = Program(endless).start()
    first.wait(0.3)
    second = Program(endless).set_memory_limit(1 << 20).start()
    second.wait(0.3)
    first.cancel()
    try:
        with pytest.raises(jitkiln.OutOfMemoryError):
            second.result(timeout=60)
    finally:
        second.cancel()
