"""Python values as the bytes of C++ values.

The extension converts the plainly right arguments by itself, and comes here for all others.
"""

import array
import ctypes
import math
import numbers
import re
import struct
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias

from ._arrays import is_device_array
from ._words import KINDS, SCALARS, Kind, Scalar

if TYPE_CHECKING:
    from typing_extensions import Buffer as HasBuffer
else:
    HasBuffer = bytes


class HasArrayInterface(Protocol):
    """NumPy's types, whose stubs admit to the buffer protocol only from Python 3.12 on."""

    @property
    def __array_interface__(self) -> dict[str, Any]: ...


HostData: TypeAlias = HasBuffer | HasArrayInterface
Number: TypeAlias = int | float | complex

# The letters of the struct module, for one number or for each half of a complex one.
FLOAT_LETTERS = {
    "float16": "e",
    "float32": "f",
    "float64": "d",
    "complex64": "f",
    "complex128": "d",
}
FORMAT_FAMILIES = {"?": "bool", "Zf": "complex", "Zd": "complex"} | {
    letter: family
    for family, letters in (("int", "bhilqn"), ("uint", "BHILQNP"), ("float", "efd"))
    for letter in letters
}


class Slot(NamedTuple):
    """A parameter or a specialization constant."""

    label: str
    noun: str
    type_name: str
    size: int
    kind: Kind
    scalar: Scalar | None
    element: Scalar | None = None

    def complaint(self, found: str, advice: str = "") -> str:
        size = f"{self.size} byte{'s' * (self.size != 1)}"
        wanted = f"is '{self.type_name}' ({size})" if self.type_name else f"has {size}"
        return f"{self.label} is {found}, but the {self.noun} {wanted}" + (advice and f"; {advice}")


def size_of(scalar: str) -> int:
    return 1 if scalar == "bool" else int(re.sub(r"\D", "", scalar)) // 8


def kind_of(scalar: str | None) -> Kind:
    if scalar is None or scalar.startswith("complex"):
        return "struct"
    return "float" if "float" in scalar else "integer"


def type_word(kind: Kind, size: int, scalar: Scalar | None = None) -> int:
    """A jitkiln_type."""
    return size << 8 | SCALARS.index(scalar) << 3 | KINDS.index(kind)


def scalar_named(dtype: object) -> Scalar | None:
    """From a name, or a dtype or scalar type of NumPy, CuPy, JAX or PyTorch."""
    name = dtype.__name__ if isinstance(dtype, type) else str(dtype).removeprefix("torch.")
    name = "bool" if name == "bool_" else name
    return SCALARS[SCALARS.index(name)] if name in SCALARS else None


def element_of(dtype: object) -> int:
    return SCALARS.index(scalar_named(dtype))


def scalar_in(view: memoryview) -> Scalar | None:
    family = FORMAT_FAMILIES.get(view.format.lstrip("@=<"))
    return scalar_named(family if family == "bool" else f"{family}{8 * view.itemsize}")


def view_of(value: object) -> memoryview | None:
    try:
        return memoryview(value)  # type: ignore[arg-type]
    except (TypeError, ValueError, BufferError):
        return None


def host_view(value: object, label: str) -> memoryview:
    """The memory of a host object, if a GPU would read the same values from a copy of it."""
    view = view_of(value)
    if view is None:
        raise TypeError(
            f"{label} is {a_value(value)}, which has no bytes on the host; give a NumPy array or "
            "scalar, a ctypes value, or bytes"
        )
    letters = re.sub(r":[^:]*:", "", view.format)  # without the names of fields
    if ">" in letters or "!" in letters:
        raise TypeError(f"{label} is big-endian, and GPUs are little-endian")
    if "O" in letters:
        raise TypeError(f"{label} holds Python objects")
    if not view.c_contiguous:
        raise ValueError(f"{label} is not contiguous in row-major order")
    return view


def a_value(value: object) -> str:
    kind = type(value)
    name = f"{kind.__module__}.{kind.__name__}".removeprefix("builtins.")
    return "None" if value is None else f"of type {name}"


def is_numpy(value: object) -> bool:
    numpy = sys.modules.get("numpy")
    return numpy is not None and isinstance(value, numpy.generic | numpy.ndarray)


def number_in(value: Any) -> Number | None:
    """The number in a Python, NumPy or ctypes scalar."""
    if is_numpy(value):
        is_time = value.dtype.kind in "mM"
        value = value.item() if value.ndim == 0 and not is_time else None
    elif isinstance(value, ctypes.c_char):
        value = value.value[0]
    elif isinstance(value, ctypes.c_void_p):
        value = value.value or 0
    elif isinstance(value, ctypes._SimpleCData):
        value = value.value
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real):
        return float(value)
    return complex(value) if isinstance(value, numbers.Complex) else None


def pack_bfloat16(value: float) -> bytes:
    # Rounding to float32 on the way would round twice.
    if math.isfinite(value):
        exponent = max(math.frexp(value)[1], -125) - 8
        value = math.copysign(math.ldexp(round(math.ldexp(value, -exponent)), exponent), value)
    return struct.pack("<f", value)[2:]


def pack_number(number: Number, scalar: str) -> bytes:
    """Raises OverflowError if it does not fit, and TypeError if it is of a wider family."""
    if scalar.startswith("complex"):
        return struct.pack("<" + 2 * FLOAT_LETTERS[scalar], float(number.real), float(number.imag))
    if isinstance(number, complex):
        raise TypeError
    if scalar == "bfloat16":
        return pack_bfloat16(float(number))
    if scalar in FLOAT_LETTERS:
        return struct.pack("<" + FLOAT_LETTERS[scalar], float(number))
    if not isinstance(number, int):
        raise TypeError
    if scalar == "bool" and number not in (0, 1):
        raise OverflowError
    return number.to_bytes(size_of(scalar), "little", signed=scalar.startswith("int"))


def unpack_number(data: bytes, scalar: str) -> Number:
    if scalar.startswith("complex"):
        return complex(*struct.unpack("<" + 2 * FLOAT_LETTERS[scalar], data))
    if scalar == "bfloat16":
        return unpack_number(bytes(2) + data, "float32")
    if scalar in FLOAT_LETTERS:
        return float(struct.unpack("<" + FLOAT_LETTERS[scalar], data)[0])
    number = int.from_bytes(data, "little", signed=scalar.startswith("int"))
    return bool(number) if scalar == "bool" else number


def pack_scalar(value: object, slot: Slot, scalar: str) -> bytes:
    number = number_in(value)
    if number is None:
        raise TypeError(slot.complaint(a_value(value)))
    try:
        return pack_number(number, scalar)
    except TypeError:
        found = f"the {type(number).__name__} {number!r}"
        raise TypeError(slot.complaint(found)) from None
    except OverflowError:
        # Python refuses to print an integer of thousands of digits.
        is_huge = isinstance(number, int) and number.bit_length() > 256
        found = "a huge integer" if is_huge else repr(number)
        raise OverflowError(slot.complaint(found, "it does not fit")) from None


def pack_pointer(value: object, slot: Slot) -> bytes:
    if value is None:
        return bytes(slot.size)
    view = view_of(value)
    if view is None:
        is_address = isinstance(value, int) and not isinstance(value, bool)
    else:
        is_address = scalar_in(view) in ("int64", "uint64") and not is_array(value, view)
    if is_address:
        return pack_scalar(value, slot, "uint64")
    if isinstance(value, list | tuple) or (view is not None and is_array(value, view)):
        raise TypeError(slot.complaint("an array on the host", "copy it to the GPU first"))
    raise TypeError(slot.complaint(a_value(value), "give a device array, an address or None"))


def is_array(value: object, view: memoryview) -> bool:
    # A NumPy array of no dimensions is still memory, unlike a NumPy scalar. From NumPy 2.6 on,
    # both have a __dlpack__.
    numpy_scalar = getattr(sys.modules.get("numpy"), "generic", ())
    return view.ndim > 0 or (hasattr(value, "__dlpack__") and not isinstance(value, numpy_scalar))


def pack_typed(value: object, slot: Slot) -> bytes:
    """For a struct, an array or an unknown type, of which only the size can be checked."""
    view = view_of(value)
    if view is None:
        if slot.kind == "struct":
            advice = "give a NumPy record or a ctypes.Structure"
        else:
            advice = "its exact type is not known, so give a typed value such as numpy.float32(2)"
        raise TypeError(slot.complaint(a_value(value), advice))
    view = host_view(value, slot.label)
    found = scalar_in(view)
    is_raw = isinstance(value, bytes | bytearray)
    if slot.kind == "unknown" and found and not is_raw and is_array(value, view):
        raise TypeError(
            slot.complaint("an array on the host", "copy it to the GPU, or give its .tobytes()")
        )
    if view.nbytes != slot.size:
        is_record = is_numpy(value) and found is None
        advice = "a dtype has the layout of a C++ struct only with align=True" * is_record
        raise TypeError(slot.complaint(f"{a_value(value)}, with {view.nbytes} bytes", advice))
    wrong_kind = slot.kind in ("integer", "float") and kind_of(found) != slot.kind
    wrong_element = slot.element is not None and found != slot.element
    if (wrong_kind or wrong_element) and not is_raw:
        raise TypeError(slot.complaint(f"{a_value(value)}, of {found or view.format}"))
    return view.tobytes()


def pack(value: Any, slot: Slot) -> bytes:
    if slot.kind == "pointer":
        return pack_pointer(value, slot)
    if slot.scalar is not None and not isinstance(value, bytes):
        return pack_scalar(value, slot, slot.scalar)
    if (slot.noun, slot.kind) == ("constant", "integer") and isinstance(value, int):
        # A bundle can hold a constant that was declared in C, with no sign.
        return pack_scalar(value, slot, f"{'int' if value < 0 else 'uint'}{8 * slot.size}")
    if slot.element is not None and is_vector(value):
        items = flatten(value)
        if len(items) * size_of(slot.element) != slot.size:
            raise ValueError(slot.complaint(f"{len(items)} numbers"))
        return b"".join(pack_scalar(item, slot, slot.element) for item in items)
    return pack_typed(value, slot)


def is_vector(value: Any) -> bool:
    if is_numpy(value):
        return bool(value.ndim > 0)
    return isinstance(value, list | tuple | array.array | ctypes.Array)


def flatten(value: Any) -> list[object]:
    if is_vector(value):
        return [item for part in value for item in flatten(part)]
    return [value]


def unpack(data: bytes, slot: Slot) -> Number | tuple[Number, ...] | bytes:
    if slot.kind == "pointer":
        return unpack_number(data, "uint64")
    if slot.scalar is not None:
        return unpack_number(data, slot.scalar)
    if slot.element is None:
        return data
    step = size_of(slot.element)
    return tuple(unpack_number(data[i : i + step], slot.element) for i in range(0, len(data), step))


def pack_argument(
    value: object, label: str, type_name: str, size: int, kind: int, scalar: int
) -> bytes | None:
    """None stands for a device array, which is asked for its memory once the stream is known."""
    slot = Slot(label, "parameter", type_name, size, KINDS[kind], SCALARS[scalar])
    if is_numpy(value) or not is_device_array(value):
        return pack(value, slot)
    if size != 8 or slot.kind not in ("pointer", "unknown"):
        raise TypeError(slot.complaint("a device array"))
    return None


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
