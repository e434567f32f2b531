"""Device memory, for callers with no other CUDA binding."""

import operator
from collections.abc import Callable
from typing import Any, TypeVar, overload

from . import _native
from ._device import Device, DeviceLike, StreamLike, free_with
from ._device import device as find_device
from ._values import HostData, host_view, scalar_in, scalar_named, size_of
from ._words import SCALARS, Scalar

Host = TypeVar("Host", bound=HostData)


def copy_now(
    plain: Callable[..., None],
    in_stream: Callable[..., None],
    stream: int,
    *arguments: object,
) -> None:
    """Copies after the work on `stream`, and returns when the copy is complete."""
    if stream == 0:
        plain(*arguments)
    else:
        in_stream(*arguments, stream)
        _native.stream_synchronize(stream)


def sized_view(data: HostData, offset: int | None, size: int, owner: str) -> memoryview:
    """`offset` and `size` are in bytes. Without an offset the sizes must be equal, since too few
    bytes mostly mean a wrong type."""
    view = host_view(data, f"the host data for {owner}")
    if offset is None and view.nbytes != size:
        raise ValueError(
            f"{owner} has {size} bytes, but the host data has {view.nbytes}; "
            "to copy a part, give an offset"
        )
    if offset is not None and not 0 <= offset <= size - view.nbytes:
        raise ValueError(
            f"{owner} has {size} bytes, so {view.nbytes} from byte {offset} on are out of range"
        )
    return view


class Buffer(_native.Allocation):
    """`count` elements of uninitialized device memory, freed with this object.

    `dtype` is a name such as "float32", or a dtype of NumPy or PyTorch. With none, the elements are
    untyped bytes, which any pointer parameter takes. Offsets are in elements. A copy goes in the
    order of `stream`, whose default is that of a launch.
    """

    def __init__(self, count: int, dtype: object = None, *, device: DeviceLike = None) -> None:
        scalar = None if dtype is None else scalar_named(dtype)
        if dtype is not None and scalar is None:
            raise TypeError(f"{dtype!r} is no numeric dtype with a size, such as 'float32'")
        if (count := operator.index(count)) < 0:
            raise ValueError(f"a buffer cannot have {count} elements")
        self._count = count
        self._scalar = scalar
        self._device = find_device(device)
        self._address = _native.memory_allocate(self._device.ordinal, self.nbytes)
        free_with(self, _native.memory_free, self._address)
        super().__init__(self._address, self._device.ordinal, SCALARS.index(scalar))

    @staticmethod
    def from_host(data: HostData, *, device: DeviceLike = None) -> "Buffer":
        """A copy of a NumPy array or the like. Bytes and records give an untyped buffer."""
        view = host_view(data, "the host data")
        scalar = None if isinstance(data, bytes | bytearray) else scalar_in(view)
        buffer = Buffer(view.nbytes // (view.itemsize if scalar else 1), scalar, device=device)
        buffer.write(data)
        return buffer

    def __repr__(self) -> str:
        elements = self._scalar or "bytes"
        return f"<jitkiln.Buffer of {self._count} {elements} on device {self._device.ordinal}>"

    def __len__(self) -> int:
        return self._count

    def __reduce__(self) -> str:
        raise TypeError("a Buffer cannot be copied or pickled; use copy_from or read")

    @property
    def address(self) -> int:
        return self._address

    @property
    def dtype(self) -> Scalar | None:
        return self._scalar

    @property
    def nbytes(self) -> int:
        return self._count * size_of(self._scalar or "uint8")

    @property
    def device(self) -> Device:
        return self._device

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        scalar = self._scalar or "uint8"
        letter = "V" if scalar in ("bfloat16", "int128", "uint128") else scalar[0]
        return {
            "version": 3,
            "shape": (self._count,),
            "typestr": f"<{letter}{size_of(scalar)}",
            "data": (self._address, False),
            "strides": None,
            "stream": self._stream(None) or 1,
        }

    def _stream(self, stream: StreamLike | None) -> int:
        return _native.find_stream(stream, self._device.ordinal)

    def _place(self, data: HostData, offset: int | None) -> int:
        step = size_of(self._scalar or "uint8")
        start = None if offset is None else operator.index(offset) * step
        found = scalar_in(sized_view(data, start, self.nbytes, "the buffer"))
        is_raw = isinstance(data, bytes | bytearray) or None in (found, self._scalar)
        if not is_raw and found != self._scalar:
            raise TypeError(f"the buffer holds {self._scalar}, but the host data holds {found}")
        return self._address + (start or 0)

    def write(
        self, data: HostData, *, offset: int | None = None, stream: StreamLike | None = None
    ) -> None:
        """Fills the buffer, or with an `offset` a part of it, and returns when that is complete."""
        copies = _native.memory_write, _native.memory_write_async
        copy_now(*copies, self._stream(stream), self._place(data, offset), data)

    @overload
    def read(self, *, stream: StreamLike | None = None) -> bytearray: ...
    @overload
    def read(
        self, into: Host, *, offset: int | None = None, stream: StreamLike | None = None
    ) -> Host: ...
    def read(
        self,
        into: HostData | None = None,
        *,
        offset: int | None = None,
        stream: StreamLike | None = None,
    ) -> HostData:
        """Fills `into`, or a new bytearray, and returns it when that is complete."""
        into = bytearray(self.nbytes) if into is None else into
        copies = _native.memory_read, _native.memory_read_async
        copy_now(*copies, self._stream(stream), self._place(into, offset), into)
        return into

    def copy_from(self, other: "Buffer", *, stream: StreamLike | None = None) -> None:
        copies = _native.memory_copy, _native.memory_copy_async
        copy_now(*copies, self._stream(stream), *self._ends(other))

    def write_async(
        self, data: HostData, *, offset: int | None = None, stream: StreamLike | None = None
    ) -> None:
        """Keep `data` alive and unchanged until the stream has done the copy."""
        _native.memory_write_async(self._place(data, offset), data, self._stream(stream))

    def read_async(
        self, into: HostData, *, offset: int | None = None, stream: StreamLike | None = None
    ) -> None:
        """Keep `into` alive until the stream has done the copy."""
        _native.memory_read_async(self._place(into, offset), into, self._stream(stream))

    def copy_from_async(self, other: "Buffer", *, stream: StreamLike | None = None) -> None:
        _native.memory_copy_async(*self._ends(other), self._stream(stream))

    def _ends(self, other: "Buffer") -> tuple[int, int, int]:
        if other.nbytes != self.nbytes:
            raise ValueError(f"{other!r} has not the size of {self!r}")
        if other.dtype != self.dtype and None not in (other.dtype, self.dtype):
            raise TypeError(f"{other!r} has not the element type of {self!r}")
        return self._address, other._address, self.nbytes
