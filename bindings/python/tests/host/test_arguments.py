"""What reaches the driver for each value, against the struct module and NumPy."""

import ctypes
import enum
import math
import random
import struct
from typing import ClassVar

import jitkiln
import numpy as np
import pytest
import standin

PARTICLE = [("tag", "i1"), ("mass", "f8"), ("position", "f4", 2)]
INTEGERS = {
    "signed char": np.int8,
    "unsigned char": np.uint8,
    "short": np.int16,
    "unsigned short": np.uint16,
    "int": np.int32,
    "unsigned": np.uint32,
    "long long": np.int64,
    "unsigned long long": np.uint64,
}


class Colour(enum.IntEnum):
    GREEN = 1


class Particle(ctypes.Structure):
    _fields_: ClassVar = [
        ("tag", ctypes.c_int8),
        ("mass", ctypes.c_double),
        ("position", ctypes.c_float * 2),
    ]


def passed(kernel: jitkiln.Kernel, value: object) -> bytes:
    kernel.launch(value, grid=1, block=1)
    return standin.argument()


@pytest.mark.parametrize(
    ("type_name", "value", "expected"),
    [
        ("float", 2.0, struct.pack("f", 2)),
        ("float", 2, struct.pack("f", 2)),
        ("float", 1 << 70, struct.pack("f", 2.0**70)),
        ("float", np.float64(0.1), struct.pack("f", 0.1)),
        ("float", np.float32(0.1), struct.pack("f", 0.1)),
        ("float", np.int32(3), struct.pack("f", 3)),
        ("float", np.array(1.5), struct.pack("f", 1.5)),
        ("float", ctypes.c_double(1.5), struct.pack("f", 1.5)),
        ("float", -math.inf, struct.pack("f", -math.inf)),
        ("float", math.nan, struct.pack("f", math.nan)),
        ("float", b"abcd", b"abcd"),
        ("double", np.float32(0.5), struct.pack("d", 0.5)),
        ("double", 0.1, struct.pack("d", 0.1)),
        ("__half", 0.1, np.float16(0.1).tobytes()),
        ("__half", np.float16(3), np.float16(3).tobytes()),
        ("__nv_bfloat16", -2.0, b"\x00\xc0"),
        ("__nv_bfloat16", 1 + 2**-8, b"\x80\x3f"),  # a tie goes to even
        ("__nv_bfloat16", 1 + 2**-8 + 2**-40, b"\x81\x3f"),  # and this is no tie
        ("__nv_bfloat16", 2.0**-133, b"\x01\x00"),
        ("bool", True, b"\x01"),
        ("bool", np.False_, b"\x00"),
        ("int", np.int64(-5), struct.pack("i", -5)),
        ("int", np.array(5, ">i4"), struct.pack("i", 5)),
        ("int", ctypes.c_short(-5), struct.pack("i", -5)),
        ("__int128", -(1 << 100), (-(1 << 100)).to_bytes(16, "little", signed=True)),
        ("Colour", Colour.GREEN, b"\x01"),
        ("float2", np.array([1, 2], "f4"), struct.pack("ff", 1, 2)),
        ("float*", None, bytes(8)),
        ("float*", 0x1234, struct.pack("Q", 0x1234)),
        ("float*", np.uint64(0x1234), struct.pack("Q", 0x1234)),
        ("float*", ctypes.c_void_p(0x1234), struct.pack("Q", 0x1234)),
    ],
)
def test_values_convert_by_the_parameter(
    module: jitkiln.Module, type_name: str, value: object, expected: bytes
) -> None:
    assert passed(module.kernel(f"take<{type_name}>"), value) == expected


@pytest.mark.parametrize("type_name", INTEGERS)
def test_an_integer_passes_only_if_it_fits(module: jitkiln.Module, type_name: str) -> None:
    kernel, dtype = module.kernel(f"take<{type_name}>"), INTEGERS[type_name]
    least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    for value in (least, most, *(random.Random(i).randint(least, most) for i in range(20))):
        assert passed(kernel, value) == passed(kernel, dtype(value)) == dtype(value).tobytes()
    for value in (least - 1, most + 1):
        with pytest.raises(
            OverflowError, match=f"argument 1 is the integer {value}, but the parameter is"
        ):
            passed(kernel, value)


@pytest.mark.parametrize(
    ("type_name", "value", "error", "message"),
    [
        ("int", 2.0, TypeError, r"argument 1 is the float 2.0, but the parameter is 'int' \(4"),
        ("int", np.float32(2), TypeError, "float"),
        ("int", np.uint32(1 << 31), OverflowError, "does not fit"),
        pytest.param("int", 10**5000, OverflowError, "huge", id="huge"),
        ("int", "1", TypeError, "text"),
        ("int", None, TypeError, "null"),
        ("int", np.zeros(1, "i4"), TypeError, "on the host"),
        ("long long", np.timedelta64(5, "ns"), TypeError, "timedelta"),
        ("bool", 2, OverflowError, "does not fit"),
        ("float", 1e39, OverflowError, "does not fit"),
        ("float", 1j, TypeError, "complex"),
        ("float", b"abc", TypeError, "3 raw bytes"),
        ("__half", 1e5, OverflowError, "does not fit"),
        ("__nv_bfloat16", 3.4e38, OverflowError, "does not fit"),
        ("float*", np.zeros(4, "f4"), TypeError, "on the host"),
        ("float*", np.array(5), TypeError, "on the host"),
        ("float*", (ctypes.c_float * 2)(), TypeError, "on the host"),
        ("float*", [1.0], TypeError, "copy it to the GPU"),
        ("float*", 1.0, TypeError, "float"),
        ("float*", True, TypeError, "true"),
        ("float*", -1, OverflowError, "does not fit"),
        ("Particle", (1, 2.0), TypeError, "3 members"),
        ("Particle", np.zeros((), PARTICLE), TypeError, "17 bytes.*align=True"),
        ("float2", np.zeros(2, ">f4"), TypeError, "big-endian"),
        ("float2", np.zeros(4, "f4")[::2], ValueError, "contiguous"),
        ("float2", np.zeros(1, object), TypeError, "Python objects"),
    ],
)
def test_wrong_values_launch_nothing(
    module: jitkiln.Module, type_name: str, value: object, error: type[Exception], message: str
) -> None:
    before = standin.count("launches")
    with pytest.raises(error, match=message):
        passed(module.kernel(f"take<{type_name}>"), value)
    assert standin.count("launches") == before


def test_structs_pass_as_records_or_ctypes(module: jitkiln.Module) -> None:
    records = np.array([(7, 2.5, (1, 2))], np.dtype(PARTICLE, align=True))
    for value in (records[0], records, Particle(7, 2.5, (1, 2))):
        data = passed(module.kernel("take<Particle>"), value)
        assert struct.unpack("bdff", data) == (7, 2.5, 1, 2)


def test_complex_numbers_convert() -> None:
    source = "#include <cuda/std/complex>\n__global__ void k(cuda::std::complex<float>) {}"
    kernel = jitkiln.Program(source).build().load().kernel("k")
    assert passed(kernel, 1 + 2j) == struct.pack("ff", 1, 2)
    assert passed(kernel, 3) == struct.pack("ff", 3, 0)


def test_a_parameter_of_unknown_type_needs_a_typed_value() -> None:
    built = jitkiln.Program('extern "C" __global__ void k(double) {}').build()
    kernel = jitkiln.Binary.open(built.targets[0].images[0].data).load().kernel("k")
    assert kernel.info.params[0].kind == "unknown"
    for value in (2.0, 2):
        with pytest.raises(TypeError, match="type is not known"):
            passed(kernel, value)
    with pytest.raises(TypeError, match="4 bytes"):
        passed(kernel, np.float32(2))
    with pytest.raises(TypeError, match="on the host"):
        passed(kernel, np.zeros(2, "f4"))
    assert (
        passed(kernel, np.float64(2)) == passed(kernel, ctypes.c_double(2)) == struct.pack("d", 2)
    )
    buffer = jitkiln.Buffer(4)
    assert passed(kernel, buffer) == struct.pack("Q", buffer.address)


def test_the_number_of_arguments_is_checked(module: jitkiln.Module) -> None:
    with pytest.raises(TypeError, match="'saxpy' takes 4 arguments, but was given 1"):
        passed(module.kernel("saxpy"), 1.0)
