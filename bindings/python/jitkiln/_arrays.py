"""Device arrays that are known only by DLPack or __cuda_array_interface__."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from . import _native
from ._frameworks import is_jax_array

ANY_DEVICE = -1
DLPACK_CUDA, DLPACK_CUDA_MANAGED = 2, 13
DLPACK_FAMILIES = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex"}
DLPACK_BOOL = (6, 8, 1)
DLPACK_READ_ONLY, DLPACK_COPIED = 1, 2
TYPESTR_FAMILIES = {"i": "int", "u": "uint", "f": "float", "c": "complex"}


class Export(NamedTuple):
    """One use of an array. The extension reads these fields."""

    address: int
    device: int
    element: str
    is_contiguous: bool
    is_read_only: bool
    stream: int | None
    """The owner's, which the launch must keep in order with."""
    hides_stream: bool
    """The owner cannot be made to wait for the launch, so the host has to."""
    keeps: object
    read_only_advice: str = ""
    """Goes on from "make it a pointer to const"."""


def has_dlpack_on_gpu(value: Any) -> bool:
    if not hasattr(value, "__dlpack_device__") or isinstance(value, type):
        return False
    return value.__dlpack_device__()[0] in (DLPACK_CUDA, DLPACK_CUDA_MANAGED)


def is_device_array(value: object) -> bool:
    if hasattr(value, "__dlpack_device__"):
        return has_dlpack_on_gpu(value)
    return hasattr(value, "__cuda_array_interface__")


def is_row_major(shape: Sequence[int], strides: Sequence[int] | None, step: int) -> bool:
    if strides is None or 0 in shape:
        return True
    for extent, stride in zip(reversed(shape), reversed(strides), strict=True):
        if extent != 1 and stride != step:
            return False
        step *= extent
    return True


def device_of(value: Any) -> int:
    if not hasattr(value, "__dlpack_device__"):
        return ANY_DEVICE
    kind, ordinal = value.__dlpack_device__()
    return int(ordinal) if kind == DLPACK_CUDA else ANY_DEVICE


def from_interface(value: object, interface: dict[str, Any], label: str) -> Export:
    if interface.get("mask") is not None:
        raise ValueError(f"{label} is a masked array, and a pointer carries no mask")
    typestr = interface["typestr"]
    order, letter, size = typestr[0], typestr[1], int(typestr[2:].partition("[")[0])
    element = "bool" if letter == "b" else typestr
    if letter in TYPESTR_FAMILIES and order != ">":
        element = f"{TYPESTR_FAMILIES[letter]}{8 * size}"
    address, is_read_only = interface["data"]
    return Export(
        address=address or 0,
        device=device_of(value),
        element=element,
        is_contiguous=is_row_major(interface["shape"], interface.get("strides"), size),
        is_read_only=bool(is_read_only),
        stream=interface.get("stream"),
        hides_stream=interface["version"] < 3,
        keeps=interface,
    )


def from_dlpack(value: Any, label: str, stream: int) -> Export:
    stream = stream or 1  # DLPack's number for the legacy default stream
    try:
        capsule = value.__dlpack__(stream=stream, max_version=(1, 0), copy=False)
    except TypeError:  # before DLPack 1
        capsule = value.__dlpack__(stream=stream)
    address, dtype, shape, strides, flags = _native.read_dlpack(capsule)
    if flags & DLPACK_COPIED:
        raise BufferError(f"{label} gave a copy of itself, so what a kernel writes would be lost")
    code, bits, lanes = dtype
    element = "bool" if dtype == DLPACK_BOOL else f"DLPack type {dtype}"
    if code in DLPACK_FAMILIES and lanes == 1:
        element = f"{DLPACK_FAMILIES[code]}{bits}"
    return Export(
        address=address,
        device=device_of(value),
        element=element,
        is_contiguous=is_row_major(shape, strides, 1),
        is_read_only=bool(flags & DLPACK_READ_ONLY),
        stream=None,
        hides_stream=True,
        keeps=capsule,
    )


def export(value: Any, label: str, stream: int) -> Export:
    """Prefers an interface that names its stream, since the host then need not wait."""
    if not hasattr(value, "__dlpack__"):
        return from_interface(value, value.__cuda_array_interface__, label)
    try:
        interface = value.__cuda_array_interface__
    except Exception:  # it has none, or none for this element type; DLPack reports real faults
        return from_dlpack(value, label, stream)
    if interface["version"] < 3 or interface["typestr"][1] == "V":  # V also stands for bfloat16
        return from_dlpack(value, label, stream)
    return from_interface(value, interface, label)


def describe_array(value: Any, label: str, stream: int) -> Export:
    found = export(value, label, stream)
    if not is_jax_array(value):
        return found
    # JAX does not always mark its arrays as read-only, yet it shares them and keeps host copies.
    advice = (
        ", or, since JAX's arrays are immutable, write to a jitkiln.Buffer and give that to "
        "jax.numpy.from_dlpack"
    )
    return found._replace(is_read_only=True, read_only_advice=advice)
