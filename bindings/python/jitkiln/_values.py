"""Says what Python values are. The library decides what suits a type, and makes the bytes.

The extension describes the built-in types and the frameworks' arrays, and comes here for the rest.
"""

import ctypes
import dataclasses
import enum
import functools
import numbers
import struct
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias

from ._arrays import is_device_array
from ._elements import element_of, element_word, elements_in_ctype, scalar_in
from ._outputs import Output, UnexpectedOutput
from ._words import KINDS, SCALARS

if TYPE_CHECKING:
    from typing_extensions import Buffer as HasBuffer
else:
    HasBuffer = bytes


class HasArrayInterface(Protocol):
    """NumPy's types, whose stubs admit to the buffer protocol only from Python 3.12 on."""

    @property
    def __array_interface__(self) -> dict[str, Any]: ...


HostData: TypeAlias = HasBuffer | HasArrayInterface

CTYPES_DATA: Any = ctypes.Structure.__base__
NOT_A_PARAMETER = KINDS.index("struct")


class HostValue(NamedTuple):
    """Typed data on the host. The extension reads these fields, by their positions."""

    data: memoryview
    element: int
    """A jitkiln_type, or 0 for plain bytes."""
    length: int
    rank: int = 0
    converts: bool = True


class Descriptor(NamedTuple):
    """A value by which a kernel reaches device memory. The extension reads these fields."""

    value: HostValue
    array: object = None
    """With none, the memory is CuPy's."""
    address: int = 0
    is_written: bool = False


def a_value(value: object) -> str:
    kind = type(value)
    name = f"{kind.__module__}.{kind.__name__}".removeprefix("builtins.")
    return "None" if value is None else f"of type {name}"


def is_numpy(value: object) -> bool:
    numpy = sys.modules.get("numpy")
    # Making a union of the two would take longer than the test.
    return numpy is not None and isinstance(value, (numpy.ndarray, numpy.generic))  # noqa: UP038


def view_of(value: object) -> memoryview | None:
    try:
        return memoryview(value)  # type: ignore[arg-type]
    except (TypeError, ValueError, BufferError):
        return None


def host_view(value: Any, label: str) -> memoryview:
    """The memory of a host object, if a GPU would read the same values from a copy of it."""
    return host_value(value, label).data


def numpy_value(value: Any, label: str) -> HostValue:
    if (dtype := value.dtype).kind in "mM":
        raise TypeError(f"{label} holds {dtype}; give plain numbers")
    element, view = element_of(dtype), view_of(value)
    if view is None or view.nbytes != value.nbytes:  # the protocol lacks such types as bfloat16
        view = memoryview(sys.modules["numpy"].asarray(value).view(f"V{value.itemsize}"))
    return HostValue(view, element, value.size, value.ndim)


def host_value(value: Any, label: str) -> HostValue:
    if is_numpy(value):
        found = numpy_value(value, label)
    elif (view := view_of(value)) is None:
        raise TypeError(
            f"{label} is {a_value(value)}, which has no bytes on the host; give a NumPy array or "
            "scalar, a ctypes value, or bytes"
        )
    elif isinstance(value, CTYPES_DATA):
        length, element = elements_in_ctype(value.__class__)
        found = HostValue(view, element, length, view.ndim)
    elif view.format == "B" and isinstance(view.obj, bytes | bytearray):
        found = HostValue(view, 0, view.nbytes)
    elif view.format[0] in ">!O":
        raise TypeError(f"{label} has the format {view.format!r}, which a GPU cannot read")
    else:
        element = element_word(scalar_in(view), view.itemsize)
        found = HostValue(view, element, view.nbytes // view.itemsize, view.ndim)
    if not found.data.c_contiguous:
        raise ValueError(f"{label} is not contiguous in row-major order")
    return found


def simplify_numpy(value: Any, label: str, kind: int) -> object:
    is_array = isinstance(value, sys.modules["numpy"].ndarray)
    if is_array and KINDS[kind] in ("pointer", "unknown"):
        return host_value(value, label)._replace(rank=1)  # memory, even with no dimensions
    if value.ndim == 0 and value.dtype.kind in "iufc" and not value.dtype.isnative:
        return value.item()
    if value.ndim == 0 and value.dtype.char in "gG":  # long double, which GPUs lack
        return complex(value) if value.dtype.kind == "c" else float(value)
    return host_value(value, label)


@functools.lru_cache(maxsize=256)
def field_names(kind: type) -> tuple[str, ...] | None:
    """Those of a named tuple or a dataclass."""
    if dataclasses.is_dataclass(kind):
        return tuple(field.name for field in dataclasses.fields(kind))
    return getattr(kind, "_fields", None) if issubclass(kind, tuple) else None


def members_of(value: Any) -> dict[str, object] | list[object] | None:
    """The content of a mapping, a named tuple, a dataclass or a sequence."""
    if (names := field_names(value.__class__)) is not None:
        return {name: getattr(value, name) for name in names}
    if isinstance(value, Mapping):
        return dict(value)
    is_plain = isinstance(value, Sequence) and not isinstance(value, str)
    return list(value) if is_plain and view_of(value) is None else None


def is_texture(value: object) -> bool:
    textures = sys.modules.get("cupy.cuda.texture")
    return textures is not None and isinstance(
        value, textures.TextureObject | textures.SurfaceObject
    )


def simplify(value: Any, label: str, kind: int) -> object:
    """A built-in value, a HostValue or a Descriptor. A device array stays as it is.

    `kind` is the jitkiln_kind of the parameter, if the value is a whole argument.
    """
    if isinstance(value, HostValue):
        return value
    if isinstance(value, Output):
        raise UnexpectedOutput(f"{label} is an output, which only a plain call can return")
    if is_numpy(value):
        return simplify_numpy(value, label, kind)
    if is_device_array(value):
        return value
    if isinstance(descriptor := getattr(value, "_descriptor", None), Descriptor):
        return descriptor
    if field_names(value.__class__) is not None:
        return members_of(value)
    if is_texture(value):
        if KINDS[kind] == "pointer":
            raise TypeError(f"{label} is a texture or surface, but the parameter is a pointer")
        handle = memoryview(struct.pack("Q", value.ptr))
        return Descriptor(HostValue(handle, SCALARS.index("uint64"), 1))
    if isinstance(value, ctypes.c_void_p):
        return HostValue(memoryview(value), SCALARS.index("uint64"), 1)
    if view_of(value) is not None:
        return host_value(value, label)
    if isinstance(value, numbers.Real):
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    if isinstance(value, numbers.Complex):
        return complex(value)
    if isinstance(value, enum.Enum):
        return value.name
    if (members := members_of(value)) is not None:
        return members
    raise TypeError(
        f"{label} is {a_value(value)}, which is no number, name, mapping, sequence, record or "
        "device array"
    )


def freeze(value: Any, label: str, kind: int = NOT_A_PARAMETER) -> object:
    """A value that later changes to this one do not reach. It has the same device arrays."""
    if is_numpy(value) or (view_of(value) is not None and not is_device_array(value)):
        found = simplify(value, label, kind)
        if isinstance(found, HostValue):
            return found._replace(data=memoryview(found.data.tobytes()))
        return found
    members = members_of(value)
    if members is None or is_device_array(value):
        return value
    if isinstance(members, list):
        return [freeze(item, label) for item in members]
    return {name: freeze(item, label) for name, item in members.items()}


def pack_attributes(attributes: Mapping[int, int | HostData]) -> bytes:
    """An array of CUlaunchAttribute."""
    packed = b""
    for key, value in attributes.items():
        label = f"launch attribute {key}"
        if isinstance(value, int):
            data = value.to_bytes(8, "little", signed=value < 0)
        else:
            data = host_view(value, label).tobytes()
        if len(data) > 64:
            raise ValueError(f"{label} has {len(data)} bytes, and a value has at most 64")
        packed += struct.pack("<i4x64s", key, data)
    return packed
