"""The test-only driver of tests/driver/standin, which records launches and runs none."""

import ctypes
from ctypes import c_char, c_char_p, c_int32, c_int64, c_size_t, c_uint32, c_uint64, c_void_p

library = ctypes.CDLL("libcuda.so.1")
library.standin_count.restype = c_int64
library.standin_get_complaint.restype = c_char_p
library.standin_fail.argtypes = c_char_p, c_uint64, c_int32


class Launch(ctypes.Structure):
    _fields_ = (
        ("kernel", c_char * 256),
        ("architecture", c_char * 16),
        ("context", c_void_p),
        ("stream", c_uint64),
        ("library", c_void_p),
        ("device", c_int32),
        ("replayed", c_int32),
        ("grid", c_uint32 * 3),
        ("block", c_uint32 * 3),
        ("cluster", c_uint32 * 3),
        ("shared_bytes", c_uint32),
        ("cooperative", c_int32),
        ("dependent", c_int32),
        ("priority", c_int32),
        ("attribute_count", c_uint32),
        ("argument_count", c_uint32),
    )


def count(name: str) -> int:
    return library.standin_count(name.encode())


def last_launch() -> Launch:
    launch = Launch()
    assert library.standin_get_launch(c_uint64(0), ctypes.byref(launch))
    return launch


def _bytes(what: str, key: int | bytes) -> bytes:
    data = ctypes.create_string_buffer(4096)
    size = getattr(library, f"standin_get_{what}")(c_uint64(0), key, data, c_size_t(len(data)))
    assert size >= 0
    return data.raw[:size]


def argument(index: int = 0) -> bytes:
    return _bytes("argument", index)


def address(index: int = 0) -> int:
    return int.from_bytes(argument(index), "little")


def attribute(key: int) -> bytes:
    return _bytes("attribute", key)


def constant(name: str) -> bytes:
    return _bytes("constant", name.encode())
