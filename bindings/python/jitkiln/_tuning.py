"""Kernels that find their best configuration. A repeat call stays in the extension."""

import os
import sys
import traceback
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NoReturn

from . import _native
from ._binary import Binary
from ._compiler import Compiler, PathLike
from ._errors import ConflictError, NotFoundError
from ._extents import Extent, expectation, extents_of
from ._jit_kernel import HEADERS, JitKernel
from ._kernel import Kernel
from ._module import Module
from ._program import Program
from ._report import Report
from ._tuning_space import SHAPES, parse_value, spell_space, take_settings
from ._values import a_value


class TuningWarning(UserWarning):
    """A candidate gave another output than the default configuration or the reference."""


@dataclass
class Shared:
    """What the instances of a TunedKernel have in common."""

    space: dict[str, dict[str, Any]]
    reference: Callable[..., Any] | None
    last_used: _native.TunerHandle | None = None

    def report(self, handle: _native.ReportHandle) -> Report:
        return Report(handle, self._value_of)

    def last_report(self, tuner: _native.TunerHandle | None) -> Report | None:
        try:
            return None if tuner is None else self.report(_native.tuner_get_report(tuner))
        except NotFoundError:
            return None

    def _value_of(self, name: str, text: str) -> Any:
        given = self.space.get(name, {})
        return given[text] if text in given else parse_value(text)


def warn_caller(message: str) -> None:
    frames = traceback.walk_stack(sys._getframe())
    is_ours = [frame.f_globals.get("__package__") == __package__ for frame, _ in frames]
    warnings.warn(message, TuningWarning, stacklevel=[*is_ours, False].index(False) + 1)


def variable_in_both(module: Module, other: Module) -> str | None:
    """One that kernels may write."""
    ours, theirs = (
        {s.name for s in each.target.symbols if s.space != "constant" and not s.is_const}
        for each in (module, other)
    )
    return min(ours & theirs, default=None)


class TunedInstance(Kernel):
    """One instance of a `TunedKernel`. A call runs the winner, with the specialization values and
    the variables of this handle. All else that a `Kernel` tells is of the default configuration."""

    def __init__(self, tuner: _native.TunerHandle, shared: Shared) -> None:
        super().__init__(_native.tuner_get_kernel(tuner))
        _native.attach_tuner(self, tuner)
        self._tuner = tuner
        self._shared = shared
        self._has_reference = shared.reference is not None  # for the extension
        self._note_use()

    def __reduce__(self) -> NoReturn:
        raise TypeError("an instance cannot be copied or pickled, but its TunedKernel can")

    copy = __copy__ = __reduce__

    def tune(self, /, *args: object, again: bool = False, **named: object) -> Report:
        """This and the following are as `TunedKernel`'s."""
        return self._shared.report(_native.tuner_tune(self, args, named, bool(again)))

    def prepare(self, *args: object, **named: object) -> _native.PreparedLaunch:
        _native.tuner_tune(self, args, named, False)
        return super().prepare(*args, **named)

    @property
    def report(self) -> Report | None:
        return self._shared.last_report(self._tuner)

    @cached_property
    def identity(self) -> str:
        """A hash of the code and the space."""
        return _native.tuner_get_identity(self._tuner)

    def export_results(self, path: PathLike) -> None:
        _native.tuner_export_results(self._tuner, os.fsencode(path))

    def import_results(self, path: PathLike) -> None:
        _native.tuner_import_results(self._tuner, os.fsencode(path))

    def save(self, path: PathLike) -> None:
        Binary(_native.tuner_make_binary(self._tuner)).save_bundle(path)

    @cached_property
    def _code_hash(self) -> str:
        return f"{super()._code_hash}-{self.identity}"

    def _note_use(self) -> None:
        """The extension calls this when it has looked a problem up."""
        self._shared.last_used = self._tuner

    def _extents(
        self, args: Sequence[object], arrays: Sequence[object], stream: int
    ) -> list[Extent]:
        """The extension calls this before a tuning, with the device arrays at any depth."""
        extents = {extent[:2]: extent for extent in extents_of(arrays)}
        if self._shared.reference is not None:
            _native.stream_synchronize(stream)  # the reference may work on any other
            results = self._shared.reference(*args)
            if not isinstance(results, Mapping) or not results:
                raise TypeError(
                    f"the reference's result is {a_value(results)}; give a dictionary from the "
                    "name or index of each output to the array that is expected there"
                )
            device = _native.stream_get_device(stream)
            for key, value in results.items():
                extent = expectation(args[self._index_of(key)], value, repr(key), device)
                extents[extent[:2]] = extent
        return [extent for extent in extents.values() if extent.size]

    def _index_of(self, key: object) -> int:
        if isinstance(key, int) and 0 <= key < len(self.info.params):
            return key
        if key not in (names := self._param_names()):
            raise NotFoundError(
                f"the reference has a result for {key!r}, but the parameters of "
                f"'{self.info.name}' are {', '.join(map(repr, names))}"
            )
        return names.index(key)

    def _note_tuning(self, handle: _native.ReportHandle) -> None:
        """The extension calls this after a tuning."""
        self._note_use()
        report = self._shared.report(handle)
        if differing := [each for each in report.candidates if each.status == "differs"]:
            warn_caller(
                f"kernel '{report.kernel}': {len(differing)} of {len(report.candidates)} "
                "candidates gave another output and were ruled out, such as "
                f"{differing[0].configuration}: {differing[0].message}"
            )


class TunedKernel(JitKernel):
    """What `jitkiln.kernel` gives with `tune`. The first call for a kind of problem tunes it.

    These keywords of `jitkiln.kernel` go with it. Expressions are text, over the parameters and the
    kernel's arguments.

    where: an expression, or several, that an allowed configuration makes true.
    grid, block, elements, cluster, shared_bytes: expressions or integers, or tuples of them. A call
        gives those that are left open.
    problem: the sizes that tell problems apart, such as "m, n, k".
    evaluations, seconds: the budget for each problem; by default 128 evaluations.
    candidate_seconds: how long a candidate may run.
    reference: a function of the kernel's arguments, which it leaves as they are. It gives the
        expected outputs, as a dictionary from a parameter's name or index to an array.
    rtol, atol: how far a float may differ. check=False compares nothing.
    in_place: time candidates in this context, for arguments that cannot be copied to a worker.
    warm_l2: do not empty the L2 cache before each run.
    seed: of the search. tuning=False never tunes, and progress=False shows nothing on a terminal.

    Each instance of a template has results of its own. Export, import and save those through
    `instance(...)`.
    """

    def __init__(
        self,
        source: str,
        name: str | None,
        settings: dict[str, Any],
        named: dict[str, object],
        tune: Mapping[str, object] | Binary,
    ) -> None:
        self._given = source, name, settings, named, tune
        defaults = dict(named)
        self._settings, reference = (
            ({}, None) if isinstance(tune, Binary) else take_settings(defaults)
        )
        super().__init__(source, name, settings, defaults)
        template = self._template.template if self._template else ()
        types = {param.name for param in template if param.is_type}
        space = {} if isinstance(tune, Binary) else spell_space(tune, types)
        self._shared = Shared(space, reference)
        self._tuned_names = {param.name: param.name for param in template if param.name in space}
        self._programs = {"": self._program("")}
        self._refuse_tuned(defaults)
        # A tuner builds nothing, so this reports a wrong space or expression now.
        self._first = self._tuner("", name) if self._template is None else None

    @classmethod
    def open(
        cls, path: PathLike, *, compiler: Compiler | None = None, **defaults: object
    ) -> "TunedKernel":
        """From a bundle that `save` wrote. It needs no toolkit, and never tunes: for a new problem
        the nearest result runs. `defaults` are as for `jitkiln.kernel`."""
        binary = Binary.open_file(path, compiler=compiler)
        return cls("", None, {"headers": {}, "compiler": compiler}, defaults, binary)

    def __repr__(self) -> str:
        return super().__repr__().replace("JitKernel", "TunedKernel", 1)

    def __reduce__(self) -> tuple[Callable[..., object], tuple[object, ...], object]:
        return type(self), self._given, super().__reduce__()[2]

    def tune(self, /, *args: object, again: bool = False, **named: object) -> Report:
        """Does all that such a call would do first, and launches nothing. With `again`, it forgets
        what is known of this problem."""
        return self._shared.report(_native.tuner_tune(self, args, named, bool(again)))

    def prepare(self, *args: object, **named: object) -> _native.PreparedLaunch:
        """As `Kernel.prepare`. It tunes now, with the arrays as they are."""
        _native.tuner_tune(self, args, named, False)
        return super().prepare(*args, **named)

    def instance(self, *args: object, **named: object) -> TunedInstance:
        """As `JitKernel.instance`."""
        return self._choose(args, self._recipe[3] | named)

    @property
    def report(self) -> Report | None:
        """Of the last problem that was tuned or looked up, if there is one."""
        return self._shared.last_report(self._shared.last_used)

    def export_results(self, path: PathLike) -> None:
        """Writes the results for all problems and GPUs."""
        self._only_instance().export_results(path)

    def import_results(self, path: PathLike) -> None:
        """Adds exported results to this kernel and to the cache. They must be for the same code."""
        self._only_instance().import_results(path)

    def save(self, path: PathLike) -> None:
        """Writes a bundle with the results and the winners' code, for `TunedKernel.open`."""
        self._only_instance().save(path)

    def _only_instance(self) -> TunedInstance:
        if self._template and len(self._tuned_names) < len(self._template.template):
            super()._only_instance()  # which refuses
        return self.instance()

    def _own_options(self) -> set[str]:
        shapes = (name for name in SHAPES if self._settings.get(name) is not None)
        # A bundle does not tell which parts of the shape it leaves open.
        return {
            *super()._own_options(),
            *self._tuned_names,
            *(shapes if self._settings else SHAPES),
        }

    def _refuse_tuned(self, named: Mapping[str, object]) -> None:
        if fixed := [name for name in self._tuned_names if named.get(name) is not None]:
            raise TypeError(f"template parameter '{fixed[0]}' is tuned, so it takes no value")

    def _choose(self, args: Sequence[object], named: Mapping[str, object]) -> TunedInstance:
        """The library puts the values in place of the names that are left in the instance's."""
        self._refuse_tuned(named)
        chosen = super()._choose(args, {**named, **self._tuned_names})
        assert isinstance(chosen, TunedInstance)
        return chosen

    def _program(self, lines: str) -> Program:
        source, _, settings, _ = self._recipe
        program = Program(source + lines, **settings)
        # A source need not include the header of a type that only a parameter's values have.
        dtypes = [
            text
            for values in self._shared.space.values()
            for text, value in values.items()
            if text is not value
        ]
        for start, file in HEADERS.items():
            if file not in source and any(text.startswith(start) for text in dtypes):
                program.add_options("-include", file)
        return program

    def _tuner(self, lines: str, name: str | None) -> _native.TunerHandle:
        if isinstance(binary := self._given[4], Binary):
            return _native.tuner_open(binary._handle)
        program = self._programs.get(lines) or self._program(lines)
        space = {parameter: tuple(values) for parameter, values in self._shared.space.items()}
        return _native.tuner_create(program._handle, name, space, self._settings)

    def _make(self, lines: str, name: str | None) -> TunedInstance:
        tuner = self._first if self._first and not lines else self._tuner(lines, name)
        made = TunedInstance(tuner, self._shared)
        # Each instance has a tuner of its own, so the library cannot see that they share nothing.
        for other, instance in list(self._instances.items()):
            if other != name and (both := variable_in_both(made.module, instance.module)):
                raise ConflictError(
                    f"'{name}' and '{other}' would each have their own '{both}'; pass it as "
                    "an argument, or call jitkiln.kernel for each if they are to have their own"
                )
        return made
