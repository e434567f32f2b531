"""Template instances on demand."""

import contextlib
from collections.abc import Iterable, Mapping
from typing import Any, Self

from . import _native
from ._binary import Binary
from ._calls import is_dynamo_reading, new_token
from ._compiler import PathLike
from ._errors import NotFoundError
from ._job import Job, finish
from ._kernel import Kernel
from ._module import Module, Symbol


class Family:
    """A frozen program that builds each template instance when it is first asked for.

    Each instance is a module of its own, so instances cannot share a variable that one may write.
    """

    def __init__(self, handle: _native.FamilyHandle) -> None:
        self._handle = handle
        self._token = new_token(self)
        self._built: set[str | None] = set()
        self._kernels: dict[str, Kernel] = {}

    def start(self, name: str | None = None) -> Job:
        """Starts building the module that holds `name`, so that asking for it does not wait."""
        return Job(_native.family_start(self._handle, name))

    def start_all(self, names: Iterable[str]) -> list[Job]:
        """A job for each. With more names than workers, several share each run of the compiler."""
        wanted = (names,) if isinstance(names, str) else tuple(names)
        _native.family_expect(self._handle, wanted)
        return [self.start(name) for name in wanted]

    def binary(self) -> Binary:
        """All that it has built so far, for `Program.add_prebuilt`."""
        return Binary(_native.family_get_binary(self._handle))

    def save_bundle(self, path: PathLike) -> None:
        """Writes the bundle of `binary()`, replacing `path` in one step."""
        self.binary().save_bundle(path)

    def _build(self, name: str | None) -> None:
        """The library would build by itself, but out of the reach of Ctrl-C."""
        if name not in self._built:
            finish(self.start(name))
            self._built.add(name)

    def module(self, name: str | None = None) -> Module:
        """The module that holds `name`; by default that of the kernels that are no templates."""
        self._build(name)
        return Module(_native.family_get_module(self._handle, name), self._handle)

    def kernel(self, name: str) -> Kernel:
        """A new handle on a kernel such as "scale<float>"."""
        self._build(name)
        return Kernel(_native.family_get_kernel(self._handle, name), self._handle)

    def launch(self, name: str, /, *args: object, **options: object) -> Any:
        """As `kernel(name).launch(...)`, with the handle remembered."""
        if is_dynamo_reading():
            from . import _dynamo

            return _dynamo.record(_dynamo.token_of_instance(self._token, name), args, options)
        return self._kept_kernel(name)(*args, **options)

    def _kept_kernel(self, name: str) -> Kernel:
        return self._kernels.get(name) or self._kernels.setdefault(name, self.kernel(name))

    def set_specs(self, values: Mapping[str, object] | None = None, /, **named: object) -> Self:
        """As `Module.set_specs`, for every module of the family, present and future. A family that
        has none yet takes a build to learn the types."""
        if not self._built:
            self._build(None)
        _native.family_set_specs(self._handle, {**(values or {}), **named})
        return self

    def set_separate_variables(self, separate: bool = True) -> Self:
        """Lets instances use their own copies of one __device__ variable, which is else refused."""
        _native.family_set_separate_variables(self._handle, bool(separate))
        return self

    def constant_size(self, name: str) -> int:
        """The size of a __constant__ in bytes, which may take a build to learn."""
        if not self._built:
            self._build(None)
        return _native.family_get_constant_size(self._handle, name)

    def write_constant(self, name: str, data: object, *, offset: int | None = None) -> None:
        """Writes a __constant__ in every module and context of the family, present and future.

        It converts as `Symbol.write` does, and covers all of the variable, or with an `offset` in
        bytes a part.
        """
        part = self._any_symbol(name)._converted(data, offset)
        _native.family_write_constant(self._handle, name, *part)

    def _any_symbol(self, name: str) -> Symbol:
        for member in list(self._built):
            with contextlib.suppress(NotFoundError):
                return self.module(member).symbol(name)
        return self.module().symbol(name)
