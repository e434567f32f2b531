"""Devices and streams, for callers with no other CUDA binding."""

import contextlib
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, TypeAlias

from . import _native
from ._compiler import split_version
from ._errors import Error

CURRENT_DEVICE = -1


class HasStreamProtocol(Protocol):
    def __cuda_stream__(self) -> tuple[int, int]: ...


class HasCudaStream(Protocol):
    @property
    def cuda_stream(self) -> int: ...


class HasPtr(Protocol):
    @property
    def ptr(self) -> int: ...


StreamLike: TypeAlias = int | HasStreamProtocol | HasCudaStream | HasPtr


@dataclass(frozen=True, kw_only=True)
class Device:
    ordinal: int
    name: str
    architecture: str
    memory_bytes: int
    multiprocessors: int
    max_threads_per_block: int
    max_threads_per_multiprocessor: int
    max_shared_bytes_per_block: int
    """With the opt-in."""
    max_shared_bytes_per_multiprocessor: int

    def __index__(self) -> int:
        return self.ordinal

    def synchronize(self) -> None:
        _native.device_synchronize(self.ordinal)


DeviceLike: TypeAlias = Device | int | None


def ordinal_of(device: DeviceLike) -> int:
    return CURRENT_DEVICE if device is None else device.__index__()


def device(ordinal: DeviceLike = None) -> Device:
    """By default the device of the current context, else device 0."""
    return Device(**_native.device_get_info(ordinal_of(ordinal)))


def set_device(ordinal: Device | int) -> None:
    """Makes the device's primary context the calling thread's current one, like cudaSetDevice."""
    _native.device_set_current(ordinal_of(ordinal))


def devices() -> tuple[Device, ...]:
    """Raises NoDeviceError, which says whether the driver or the GPU is missing."""
    return tuple(map(device, range(_native.device_get_count())))


def driver_version() -> tuple[int, int]:
    """The newest CUDA that the driver supports."""
    return split_version(_native.get_driver_version())


def free_with(owner: object, free: Callable[[int], None], resource: int, stamp: int) -> None:
    def free_quietly() -> None:
        # After a kernel's fault or a fork every call fails, and other calls have said so.
        with contextlib.suppress(Error):
            _native.stamp_check(stamp)  # after a reset, the same number may be another's
            free(resource)

    # At exit the driver frees everything, and other exit handlers may still use the resource.
    weakref.finalize(owner, free_quietly).atexit = False


class Stream(_native.OwnStream):
    """A CUstream, destroyed with this object. Other libraries take it by __cuda_stream__.

    non_blocking: not ordered with the legacy default stream.

    Once its context is gone, as after a reset of the device, each use raises ConflictError.
    """

    def __init__(self, device: DeviceLike = None, *, non_blocking: bool = False) -> None:
        self._handle = _native.stream_create(ordinal_of(device), bool(non_blocking))
        stamp = _native.stream_get_stamp(self._handle)
        free_with(self, _native.stream_destroy, self._handle, stamp)
        super().__init__(self._handle, stamp)

    def __repr__(self) -> str:
        return f"<jitkiln.Stream {self._handle:#x}>"

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.handle

    def __reduce__(self) -> str:
        raise TypeError("a Stream cannot be copied or pickled")

    @property
    def handle(self) -> int:
        return _native.find_stream(self)

    @property
    def device(self) -> Device:
        return device(_native.stream_get_device(self.handle))

    def synchronize(self) -> None:
        _native.stream_synchronize(self.handle)

    def wait(self, other: StreamLike) -> None:
        """Makes later work here wait for what is on `other` now. The host does not wait."""
        _native.stream_wait(self.handle, _native.find_stream(other))
