"""One object to call: which kernel is meant, arguments by name, and pickles."""

import pickle
import struct
from pathlib import Path
from typing import Any

import jitkiln
import numpy as np
import pytest
import standin
from jitkiln import Buffer

ONE = {"grid": 1, "block": 1}
SAXPY = "__global__ void saxpy(float a, const float* x, float* y, int n) {}"
TEMPLATE = """
// template <class Wrong> __global__ void comment(Wrong*);
namespace ns {
template <class T> __device__ T twice(T x) { return x + x; }
template <int N = (8 >> 1), typename In, class Out = In, bool Flag = false>
__global__ void __launch_bounds__(256) widen(Out a, const In* __restrict__ x, Out y[]) {
    *y = twice(a);
}
}
"""


def launched() -> str:
    return standin.last_launch().kernel.decode()


def test_the_first_example() -> None:
    saxpy, x, y = jitkiln.kernel(SAXPY), Buffer(1000, "float32"), Buffer(1000, "float32")
    saxpy(2, x, y, 1000, elements=1000, block=100)
    assert (launched(), standin.last_launch().grid[0]) == ("saxpy", 10)
    assert (standin.argument(0), standin.address(2)) == (struct.pack("f", 2), y.address)


def test_arguments_are_given_by_name() -> None:
    saxpy = jitkiln.kernel(SAXPY, block=32, a=3)
    saxpy(y=16, n=5, x=32, elements=64)
    assert [standin.address(i) for i in (1, 2, 3)] == [32, 16, 5]
    assert standin.argument(0) == struct.pack("f", 3)
    assert standin.last_launch().block[0] == 32
    saxpy.prepare(**{"".join("n"): 6, "".join(["bl", "ock"]): 8}, a=1, x=None, y=None, grid=1)()
    assert (standin.address(3), standin.last_launch().block[0]) == (6, 8)
    saxpy(4, None, None, 7, grid=1)
    assert standin.argument(0) == struct.pack("f", 4)
    saxpy.prepare(4, None, None, 7, grid=1)()
    assert standin.argument(0) == struct.pack("f", 4)
    for named, message in (
        ({"x": None, "n": 1}, "'y' is missing"),
        ({"a": 1}, "'a' twice"),
        ({"m": 1}, "no option 'm'.*parameters are 'a', 'x', 'y', 'n'"),
    ):
        with pytest.raises(TypeError, match=message):
            saxpy.instance()(1, **named, **ONE)


def test_a_parameter_with_the_name_of_an_option_goes_by_position() -> None:
    kernel = jitkiln.kernel("__global__ void k(int block) {}")
    kernel(5, **ONE)
    assert standin.address() == 5
    with pytest.raises(TypeError, match="by position"):
        kernel(**ONE)


def test_the_compiler_finds_the_only_kernel(tmp_path: Path) -> None:
    (tmp_path / "make.h").write_text("#define MAKE(name) __global__ void name() {}\n")
    path = tmp_path / "k.cu"
    path.write_text('#include "make.h"\n#if 0\n__global__ void gone() {}\n#endif\nMAKE(made)')
    jitkiln.kernel(path)(**ONE)
    assert launched() == "made"
    two = "__global__ void a() {} __global__ void b() {}"
    with pytest.raises(ValueError, match="give a name: '[ab]', '[ab]'"):
        jitkiln.kernel(two)(**ONE)
    jitkiln.kernel(two, "b")(**ONE)
    assert launched() == "b"
    with pytest.raises(jitkiln.NotFoundError, match="no kernel"):
        jitkiln.kernel("__device__ int x;")(**ONE)


def test_template_arguments_follow_from_arrays_or_are_named() -> None:
    widen = jitkiln.kernel(TEMPLATE, **ONE)
    shorts, floats, doubles = (Buffer(1, dtype) for dtype in ("int16", "float32", "float64"))
    calls: list[tuple[Any, dict[str, Any], str]] = [
        ((2, shorts, floats), {}, "4, short, float, false"),
        ((2, floats, doubles), {}, "4, float, double, false"),
        ((np.float32(2), floats, doubles), {}, "4, float, double, false"),
        ((np.float64(2), floats, None), {}, "4, float, double, false"),
        ((2, floats, None), {"Flag": True}, "4, float, float, true"),
        ((2,), {"y": floats, "x": shorts, "N": 1000}, "1000, short, float, false"),
        ((2, None, None), {"In": np.int16, "Out": "float"}, "4, short, float, false"),
    ]
    for args, named, expected in 2 * calls:
        widen(*args, **named)
        assert launched() == f"ns::widen<{expected}>"
    with pytest.raises(TypeError, match="'In' does not follow.*In=numpy.float32"):
        widen(2, np.uint64(16), floats)
    with pytest.raises(TypeError, match="array of float32"):
        widen(2, floats, floats, In="short")
    with pytest.raises(TypeError, match="'N' takes an integer"):
        widen(2, shorts, floats, N=4.0)


def test_a_template_needs_no_header_for_the_type_of_an_array() -> None:
    source = "template <class T> __global__ void copy(const T* x, T* y) { *y = *x; }"
    halves = Buffer(1, "float16")
    jitkiln.kernel(source)(halves, halves, **ONE)
    assert launched() == "copy<__half>"
    with pytest.raises(ValueError, match="share 'total'.*cuda_fp16.h"):
        counting = "__device__ int total;" + source.replace("*y =", "++total; *y =")
        jitkiln.kernel(counting)(halves, halves, **ONE)


def test_text_that_can_be_read_in_two_ways_chooses_nothing() -> None:
    source = """
        #ifdef ROWS_FIRST
        template <int Rows, int Columns> __global__ void k() {}
        #else
        template <int Columns, int Rows> __global__ void k() {}
        #endif"""
    with pytest.raises(ValueError, match="several ways"):
        jitkiln.kernel(source)
    jitkiln.kernel(source, "k<1, 2>")(**ONE)
    assert launched() == "k<1, 2>"
    hidden = """constexpr int W = 1;
        namespace ns {
        constexpr int W = 2;
        template <int A = W, int B = 0> __global__ void k() {}
        }"""
    assert jitkiln.kernel(hidden).instance().info.name == "ns::k<2, 0>"
    with pytest.raises(TypeError, match="'A' does not follow"):
        jitkiln.kernel(hidden).instance(B=1)


def test_kernels_pickle_with_their_values() -> None:
    source = """JITKILN_SPEC(int, radius, 3); __constant__ int bias; __constant__ const int one = 1;
        template <class T = int> __global__ void k(T* x) { *x = radius + bias + (&one)[*x]; }"""
    kernel = jitkiln.kernel(source, compiler=jitkiln.Compiler(workers=1), **ONE)
    with pytest.raises(TypeError, match="choose one with instance"):
        kernel.specs["radius"] = 5
    kernel.instance().specs["radius"] = 5
    kernel.instance().module.symbol("bias").write(6)
    for original in (kernel, kernel.instance()):
        twin = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(original))))
        twin(None, **ONE)
        specs = twin.specs if isinstance(twin, jitkiln.Kernel) else twin.instance().specs
        assert (specs["radius"], standin.constant("bias")) == (5, struct.pack("i", 6))
    pickle.loads(pickle.dumps(kernel))(Buffer(1, "int16"))
    assert launched() == "k<short>"


def test_a_kernel_takes_its_instances_from_a_bundle_with_no_toolkit(tmp_path: Path) -> None:
    source = "template <class T> __global__ void clear(T* x) { *x = 0; }"
    bundle = jitkiln.Program(source, names="clear<float>").build()
    bare = jitkiln.Compiler(toolkit=tmp_path / "nowhere")
    clear = jitkiln.kernel(source, prebuilt=bundle, compiler=bare)
    clear(Buffer(1, "float32"), **ONE)
    assert launched() == "clear<float>"
    with pytest.raises(jitkiln.NoToolkitError):
        clear(Buffer(1, "int32"), **ONE)
