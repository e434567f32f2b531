"""Loaded code, and its variables."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeVar, overload

from . import _native
from ._binary import Binary, Target
from ._device import StreamLike
from ._kernel import Kernel, SpecSlots
from ._memory import copy_now, sized_view
from ._reflection import SymbolInfo, make_symbol_info
from ._values import HostData
from ._words import SPEC_MODES, SpecMode

Host = TypeVar("Host", bound=HostData)


class Symbol:
    """A __constant__, __device__ or __managed__ variable. Each context has its own.

    A copy covers all of it, or with an `offset` in bytes a part. It goes in the order of `stream`,
    whose default is that of a launch.
    """

    def __init__(self, handle: _native.SymbolHandle) -> None:
        self._handle = handle
        self.info: SymbolInfo = make_symbol_info(_native.symbol_get_info(handle))

    def __repr__(self) -> str:
        return f"<jitkiln.Symbol {self.info.name}: {self.info.size} bytes, {self.info.space}>"

    def _part(
        self, data: HostData, offset: int | None
    ) -> tuple[_native.SymbolHandle, int, HostData]:
        sized_view(data, offset, self.info.size, f"symbol '{self.info.name}'")
        return self._handle, offset or 0, data

    def address(self, stream: StreamLike | None = None) -> int:
        """From here on the module keeps to one copy of its code, and folds nothing."""
        return _native.symbol_get_address(self._handle, _native.find_stream(stream))

    def write(
        self, data: HostData, *, offset: int | None = None, stream: StreamLike | None = None
    ) -> None:
        """Returns when the copy is complete."""
        copies = _native.symbol_write, _native.symbol_write_async
        copy_now(*copies, _native.find_stream(stream), *self._part(data, offset))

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
        into = bytearray(self.info.size) if into is None else into
        copies = _native.symbol_read, _native.symbol_read_async
        copy_now(*copies, _native.find_stream(stream), *self._part(into, offset))
        return into

    def write_async(
        self, data: HostData, *, offset: int | None = None, stream: StreamLike | None = None
    ) -> None:
        """Keep `data` alive until the stream has done the copy; a graph reads it at each replay."""
        _native.symbol_write_async(*self._part(data, offset), _native.find_stream(stream))

    def read_async(
        self, into: HostData, *, offset: int | None = None, stream: StreamLike | None = None
    ) -> None:
        """Keep `into` alive until the stream has done the copy."""
        _native.symbol_read_async(*self._part(into, offset), _native.find_stream(stream))

    def write_everywhere(self, data: HostData, *, offset: int | None = None) -> None:
        """Writes a __constant__ in every context that uses the module, now or later."""
        _native.symbol_write_everywhere(*self._part(data, offset))


@dataclass(frozen=True, kw_only=True)
class SpecModes:
    supported: frozenset[SpecMode]
    reason: str | None
    """Why others are missing, if any are."""


class Module:
    """A loaded binary. Its kernels share its symbols."""

    def __init__(self, handle: _native.ModuleHandle) -> None:
        self._handle = handle

    def __repr__(self) -> str:
        return f"<jitkiln.Module for {self.target.architecture}>"

    @cached_property
    def _origin(self) -> tuple[Binary, int]:
        handle, target = _native.module_get_binary(self._handle)
        return Binary(handle), target

    @property
    def binary(self) -> Binary:
        return self._origin[0]

    @property
    def target(self) -> Target:
        """The one that was loaded first. It lists the module's kernels, symbols and constants."""
        return self.binary.targets[self._origin[1]]

    def kernel(self, name: str) -> Kernel:
        """A new handle, with the module's specialization values."""
        return Kernel(_native.module_get_kernel(self._handle, name))

    def symbol(self, name: str) -> Symbol:
        return Symbol(_native.module_get_symbol(self._handle, name))

    @cached_property
    def _slots(self) -> SpecSlots:
        return SpecSlots(self.target)

    def set_specs(self, values: Mapping[str, object] | None = None, /, **named: object) -> Self:
        """Sets specialization constants for all its kernel handles, present and future, that have
        not set them themselves. If one is wrong, none changes."""
        _native.module_set_specs(self._handle, self._slots.pack({**(values or {}), **named}))
        return self

    def spec_modes(self) -> SpecModes:
        """The specialization modes that it supports now."""
        bits, reason = _native.module_get_spec_modes(self._handle)
        supported = frozenset(mode for i, mode in enumerate(SPEC_MODES) if bits >> i & 1)
        return SpecModes(supported=supported, reason=reason or None)

    def culibrary(self) -> int:
        """The CUlibrary for the current device. This counts as taking a symbol's address."""
        return _native.module_get_culibrary(self._handle)


def trim() -> None:
    """Unloads the code of all dropped modules now, which waits for running kernels."""
    _native.trim()
