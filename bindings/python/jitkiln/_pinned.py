"""Page-locked host memory."""

import ctypes
import operator
import struct
from typing import Any

from . import _native
from ._device import free_with
from ._elements import scalar_in, scalar_named


def format_of(dtype: object) -> Any:
    scalar = scalar_named(dtype)
    for letter in "?bBhHiIqQfd":
        if scalar_in(memoryview(bytes(8)).cast(letter)) == scalar:  # type: ignore[call-overload]
            return letter
    raise TypeError(
        f"a memoryview cannot hold {dtype!r}; ask for bytes, and view them with numpy.frombuffer"
    )


def pinned_memory(count: int, dtype: object = "uint8") -> memoryview:
    """`count` uninitialized elements that a stream copies to and from while the host goes on.

    `numpy.asarray` views them. They are freed with the last view, and end with their context.
    """
    letter = format_of(dtype)
    if (count := operator.index(count)) < 0:
        raise ValueError(f"pinned memory cannot have {count} elements")
    size = count * struct.calcsize(letter)
    view: memoryview = memoryview(bytearray())
    if size > 0:
        address = _native.pinned_allocate(size)
        owner = (ctypes.c_ubyte * size).from_address(address)
        free_with(owner, _native.pinned_free, address, _native.memory_get_stamp(address))
        view = memoryview(owner).cast("B")
    typed: memoryview = view.cast(letter)
    return typed
