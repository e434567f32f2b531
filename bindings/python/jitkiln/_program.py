"""A description of what to build."""

import os
import threading
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from . import _native
from ._binary import Binary
from ._compiler import Compiler, PathLike, above_zero, default_compiler
from ._elements import scalar_named, size_of, type_word
from ._family import Family
from ._job import Job, finish
from ._values import HostData
from ._words import FRONT_ENDS, OUTPUTS, FrontEnd, Kind, Output, code_of

Params = ParamSpec("Params")
Item = TypeVar("Item")


def each(items: Any) -> tuple[Any, ...]:
    """A lone str is one item, and not its letters."""
    is_lone = isinstance(items, str | bytes) or not isinstance(items, Iterable)
    return (items,) if is_lone else tuple(items)


def encode(text: str | HostData) -> HostData:
    if isinstance(text, os.PathLike):
        raise TypeError(f"{text!r} is a path and not text; use add_file")
    return text.encode(errors="surrogateescape") if isinstance(text, str) else text


class Program:
    """Sources, inputs and options. Methods that change it return it, so calls can be chained.

    Relative paths start from the working directory at the time that it is made. The arguments are
    short for `add_source`, `add_header`, `add_include_paths`, `add_options`, `add_names`,
    `add_targets`, `set_specs`, `set_front_end` and `add_prebuilt`.
    """

    def __init__(
        self,
        source: str | HostData | None = None,
        *,
        name: str | None = None,
        headers: Mapping[str, str | HostData] | None = None,
        include_paths: PathLike | Iterable[PathLike] = (),
        options: str | Iterable[str] = (),
        names: str | Iterable[str] = (),
        targets: str | Iterable[str] = (),
        specs: Mapping[str, object] | None = None,
        front_end: FrontEnd = "auto",
        prebuilt: Binary | None = None,
        compiler: Compiler | None = None,
    ) -> None:
        self._handle = _native.program_create((compiler or default_compiler())._handle)
        # Calls release the GIL, and the library lets only one thread at a time change a program.
        self._lock = threading.RLock()
        if source is not None:
            self.add_source(source, name=name)
        for header, text in (headers or {}).items():
            self.add_header(header, text)
        self.add_include_paths(*each(include_paths))
        self.add_options(*each(options))
        self.add_names(*each(names))
        self.add_targets(*each(targets))
        self.set_specs(specs or {})
        self.set_front_end(front_end)
        if prebuilt is not None:
            self.add_prebuilt(prebuilt)

    def _change(
        self,
        function: Callable[Concatenate[_native.ProgramHandle, Params], None],
        *args: Params.args,
        **kwargs: Params.kwargs,
    ) -> Self:
        with self._lock:
            function(self._handle, *args, **kwargs)
        return self

    def _add(
        self, function: Callable[[_native.ProgramHandle, Item], None], items: Iterable[Item]
    ) -> Self:
        for item in items:
            self._change(function, item)
        return self

    def copy(self) -> Self:
        clone = object.__new__(type(self))
        clone._lock = threading.RLock()
        with self._lock:
            clone._handle = _native.program_clone(self._handle)
        return clone

    __copy__ = copy

    def add_source(
        self, text: str | HostData, *, name: str | None = None, options: str | Iterable[str] = ()
    ) -> Self:
        """Adds CUDA C++. `name` appears in diagnostics, and quoted includes are looked for beside
        it. `options` are for this source alone."""
        return self._change(_native.program_add_source, name, encode(text), each(options))

    def add_file(self, path: PathLike, *, options: str | Iterable[str] | None = None) -> Self:
        """Adds a file of CUDA C++, or of anything that `add_input` takes. Each build reads it anew.
        Only source takes `options`."""
        if options is None:
            return self._change(_native.program_add_input_file, os.fsencode(path))
        return self._change(_native.program_add_source_file, os.fsencode(path), each(options))

    def add_input(self, data: str | HostData | Binary, *, name: str | None = None) -> Self:
        """Links a binary, PTX, a cubin, a fatbin, LTO-IR, an object, an archive or a bundle."""
        if isinstance(data, Binary):
            return self._change(_native.program_add_input_binary, data._handle)
        return self._change(_native.program_add_input, name, encode(data))

    def add_prebuilt(self, binary: Binary) -> Self:
        """Builds take this instead of compiling, if it has their code and is not out of date."""
        return self._change(_native.program_add_prebuilt, binary._handle)

    def add_header(self, name: str, text: str | HostData) -> Self:
        """Makes `#include "name"` read `text`."""
        return self._change(_native.program_add_header, name, encode(text))

    def add_include_paths(self, *paths: PathLike) -> Self:
        return self._add(_native.program_add_include_path, map(os.fsencode, paths))

    def add_options(self, *words: str) -> Self:
        """Adds words of an nvcc or NVRTC command line, for every source."""
        return self._add(_native.program_add_option, words)

    def add_names(self, *expressions: str) -> Self:
        """Asks for kernels or variables such as "ns::scale<float>", which instantiates them."""
        return self._add(_native.program_add_name, expressions)

    def add_libraries(self, *names: str) -> Self:
        """Links libNAME.a, looked for in the library paths and then in the toolkit."""
        return self._add(_native.program_add_library, names)

    def add_library_paths(self, *paths: PathLike) -> Self:
        return self._add(_native.program_add_library_path, map(os.fsencode, paths))

    def add_link_options(self, *options: str) -> Self:
        return self._add(_native.program_add_link_option, options)

    def add_targets(self, *architectures: str) -> Self:
        """Such as "sm_90", or "compute_90" for PTX. With none, it is the current device."""
        return self._add(_native.program_add_target, architectures)

    def set_output(self, output: Output) -> Self:
        """Any output but "loadable" can be an input of other programs."""
        return self._change(_native.program_set_output, code_of(output, OUTPUTS, "the output"))

    def set_lto(self, enabled: bool = True) -> Self:
        return self._change(_native.program_set_lto, bool(enabled))

    def set_exact_nvrtc(self, enabled: bool = True) -> Self:
        """Gives NVRTC the text and the options as they are."""
        return self._change(_native.program_set_exact_nvrtc, bool(enabled))

    def set_self_contained(self, enabled: bool = True) -> Self:
        """Hides the working directory, so that a header which was not added fails everywhere."""
        return self._change(_native.program_set_self_contained, bool(enabled))

    def set_front_end(self, front_end: FrontEnd) -> Self:
        """Which compiler takes the sources. "auto" is NVRTC, or nvcc for a source that NVRTC
        cannot compile or would give another meaning."""
        code = code_of(front_end, FRONT_ENDS, "the front end")
        return self._change(_native.program_set_front_end, code)

    def set_time_limit(self, seconds: float) -> Self:
        """For each compile or link step. The default is 600, and math.inf is no limit."""
        return self._change(_native.program_set_time_limit, above_zero(seconds, "the time limit"))

    def set_memory_limit(self, size: int | None) -> Self:
        """In bytes, for a worker in each step. None, the default, is no limit."""
        return self._change(_native.program_set_memory_limit, above_zero(size, "the memory limit"))

    def set_shared_reserve(self, size: int) -> Self:
        """Makes JITKILN_MAX_SHARED_BYTES the target's limit less `size`."""
        return self._change(_native.program_set_shared_reserve, size)

    def set_shared_cap(self, size: int) -> Self:
        """Makes JITKILN_MAX_SHARED_BYTES at most `size`, which is above 0."""
        return self._change(_native.program_set_shared_cap, size)

    def set_shared_needs(self, least: int = 0, tuned: int = 0) -> Self:
        """With less dynamic shared memory than `least` the build fails; than `tuned`, it warns."""
        return self._change(_native.program_set_shared_needs, least, tuned)

    def declare_spec(
        self,
        name: str,
        symbol: str,
        *,
        offset: int = 0,
        dtype: object = None,
        size: int | None = None,
    ) -> Self:
        """Makes a part of a __constant__ a specialization constant: a number of type `dtype`, else
        `size` bytes, else the rest of the variable."""
        word = 0
        if dtype is not None:
            scalar = scalar_named(dtype)
            if scalar is None or size is not None:
                raise TypeError(f"'{name}' takes either a numeric dtype or a size")
            kind: Kind = "float" if "float" in scalar else "integer"
            word = type_word(kind, size_of(scalar), scalar)
            if scalar.startswith("complex"):
                word = type_word("struct", size_of(scalar))
        elif size is not None:
            word = type_word("struct", size)
        return self._change(_native.program_declare_spec, name, symbol, offset, word)

    def set_specs(self, values: Mapping[str, object] | None = None, /, **named: object) -> Self:
        """Sets the defaults of specialization constants, which the build converts as arguments."""
        return self._change(_native.program_set_specs, {**(values or {}), **named})

    def fold_specs(self, *names: str) -> Self:
        """Folds the defaults of these constants into the binary, for good."""
        return self._add(_native.program_fold_spec, names)

    def start(self) -> Job:
        """Starts a build of the program as it is now."""
        with self._lock:
            return Job(_native.program_start(self._handle))

    def build(self) -> Binary:
        """Builds and waits, without the GIL. Ctrl-C cancels the build."""
        return finish(self.start())

    def family(self) -> Family:
        """Freezes the program as it is now, to make template instances on demand."""
        with self._lock:
            return Family(_native.family_create(self._handle))
