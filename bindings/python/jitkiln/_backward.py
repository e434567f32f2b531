"""Gradients by a backward kernel or function, whose parameters' names say what it is given."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

from ._calls import Call, Slot, Traceable, fill, outputs_of
from ._errors import UnsupportedError
from ._frameworks import tracing_framework
from ._kernel import Kernel
from ._outputs import Output
from ._values import a_value, members_of


class Need(NamedTuple):
    """One parameter of a backward, and the forward parameter that it is about."""

    name: str
    prefix: str
    param: int


class Backward:
    def __init__(self, backward: Callable[..., Any], options: Mapping[str, object]) -> None:
        if not callable(backward):
            raise TypeError(f"the backward is {a_value(backward)}, and no kernel or function")
        if options and not isinstance(backward, Traceable):
            raise TypeError("only a backward kernel takes options; a function gives its own")
        self.backward, self.options = backward, dict(options)
        self._needs: dict[object, list[Need]] = {}

    def needs(self, call: Call) -> list[Need]:
        """In the order of the backward's parameters."""
        key = *call.names, None, *call.keywords
        return self._needs.get(key) or self._needs.setdefault(key, self._find_needs(call))

    def _find_needs(self, call: Call) -> list[Need]:
        known = call.names
        if isinstance(self.backward, Traceable):
            names = self.backward._parameter_names()
            has_value = self.options.keys() | (self.backward._defaults().keys() - set(known))
        else:
            params = inspect.signature(self.backward).parameters
            names = list(params)
            has_value = {n for n, p in params.items() if p.default is not p.empty} - set(known)
            has_value |= call.keywords.keys()
        found = []
        for name in names:
            prefixes = [p for p in ("", "grad_", "old_") if name in (p + each for each in known)]
            if prefixes and name not in self.options:
                found.append(Need(name, prefixes[0], known.index(name[len(prefixes[0]) :])))
            elif name not in has_value:
                raise TypeError(
                    f"{call.label}: its backward has the parameter {name!r}, which is none of "
                    f"{known}, with or without 'grad_' or 'old_'; rename it, or give it a value in "
                    "with_backward"
                )
        return found

    def saved(self, call: Call, inputs: Sequence[Any], outputs: Sequence[Any]) -> list[Any]:
        """What `gradients` takes: for each slot its array after the launch, then for each the one
        before it, with None for all that the backward does not ask for."""
        asked = {(need.prefix, need.param) for need in self.needs(call)}
        results = iter(outputs)
        after = [next(results) if slot.is_output else inputs[slot.number] for slot in call.slots]
        return [
            arrays[slot.number] if (prefix, slot.param) in asked else None
            for prefix, arrays in (("", after), ("old_", inputs))
            for slot in call.slots
        ]

    def gradients(
        self, call: Call, saved: Sequence[Any], of_outputs: Sequence[Any], wanted: Sequence[bool]
    ) -> list[Any]:
        """One for each slot that is `wanted`, else None."""
        given = iter(of_outputs)
        arrays: dict[str, Any] = {
            "": saved[: len(call.slots)],
            "old_": saved[len(call.slots) :],
            "grad_": [next(given) if slot.is_output else zeros_for(slot) for slot in call.slots],
        }
        needs = self.needs(call)
        named = {need.name: fill(call.values[need.param], arrays[need.prefix]) for need in needs}
        if isinstance(self.backward, Traceable):
            found = self._launch(self.backward, call, named)
        else:
            found = self._call(call, named)
        for slot in call.slots:
            if wanted[slot.number]:
                check_gradient(call, slot, found.get(slot.number))
        return [found[slot.number] if wanted[slot.number] else None for slot in call.slots]

    def _launch(self, kernel: Traceable, call: Call, named: dict[str, Any]) -> dict[int, Any]:
        named |= inherited_options(kernel, call, self.options) | self.options
        for name in self.options.keys() & {"grid", "block", "elements"}:
            named[name] = with_arguments(named[name], call)
        typed = kernel._resolve((), named)
        if specs := {k: v for k, v in call.options.get("specs", {}).items() if k in typed.specs}:
            named["specs"] = specs | (named.get("specs") or {})
        own, given = Call.of(kernel, (), named)
        # The framework still needs the saved arrays and the outputs' gradients as they are.
        own.write_to_copies()
        outputs = outputs_of(tracing_framework(), own, given)
        results = dict(zip((s.number for s in own.outputs), outputs, strict=True))
        found: dict[int, Any] = {}
        for need in (each for each in self.needs(call) if each.prefix == "grad_"):
            ours = (slot for slot in own.slots if own.names[slot.param] == need.name)
            theirs = (slot for slot in call.slots if slot.param == need.param)
            found |= {b.number: results.get(a.number) for a, b in zip(ours, theirs, strict=True)}
        return found

    def _call(self, call: Call, named: dict[str, Any]) -> dict[int, Any]:
        asked = inspect.signature(self.backward).parameters
        result = self.backward(**{k: v for k, v in call.keywords.items() if k in asked} | named)
        known = call.names
        if not isinstance(result, Mapping) or result.keys() - set(known):
            raise TypeError(
                f"{call.label}: its backward must return a mapping from some of {known} to "
                f"gradients, not {list(result) if isinstance(result, Mapping) else type(result)}"
            )
        pairs = (by_slot(call.values[known.index(name)], tree) for name, tree in result.items())
        return {number: array for each in pairs for number, array in each}


def zeros_for(slot: Slot) -> Output:
    return Output(SimpleNamespace(shape=slot.shape, dtype=slot.dtype), zeros=True)


def inherited_options(kernel: Traceable, call: Call, given: Mapping[str, object]) -> dict[str, Any]:
    """The forward's template arguments and shape, where the backward has none of its own."""
    own = kernel._own_options() | given.keys()
    names = {*kernel._template_names, "block", "cluster", "shared_bytes", "cooperative"}
    if not own & {"grid", "elements"}:
        names |= {"grid", "elements"}
    return {name: value for name, value in call.keywords.items() if name in names - own}


def with_arguments(size: Any, call: Call) -> Any:
    """A size of a launch, with the forward's arguments in place of their names."""
    if isinstance(size, tuple | list):
        return [with_arguments(part, call) for part in size]
    if isinstance(size, str) and size not in call.names:
        raise TypeError(f"{call.label} has no parameter {size!r} to give its backward's size")
    return call.values[call.names.index(size)] if isinstance(size, str) else size


def by_slot(value: Any, tree: Any) -> Iterator[tuple[int, Any]]:
    """Pairs the slots of a Call's value with what another value has in their places."""
    if type(value) is Slot:
        yield value.number, tree
    elif type(value) in (dict, list) and (members := members_of(tree)) is not None:
        parts = value if type(value) is dict else dict(enumerate(value))
        for key, item in members.items() if isinstance(members, dict) else enumerate(members):
            yield from by_slot(parts.get(key), item)


def check_gradient(call: Call, slot: Slot, gradient: Any) -> None:
    name = call.names[slot.param]
    if gradient is None:
        raise UnsupportedError(
            f"{call.label}: the gradient of {name!r} is needed, but its backward gives none; give "
            f"a backward kernel a 'grad_{name}' with no const, or use detach() or stop_gradient()"
        )
    if tuple(gradient.shape) != slot.shape:
        raise ValueError(
            f"{call.label}: {name!r} has the shape {slot.shape}, but its backward gave a gradient "
            f"of shape {tuple(gradient.shape)}"
        )


def no_backward(call: Call) -> UnsupportedError:
    return UnsupportedError(
        f"{call.label} has no backward, so no gradient goes through it; give it one with "
        "with_backward(...), or use detach() or stop_gradient() on its arguments"
    )


class Differentiable(Traceable):
    """What `with_backward` gives."""

    _backward: Backward

    def __init__(self, forward: Traceable, backward: Backward) -> None:
        super().__init__()
        self._forward, self._backward = forward, backward
        self._template_names, self._launch = forward._template_names, forward._launch

    def __repr__(self) -> str:
        return f"{repr(self._forward)[:-1]} with a backward>"

    def __reduce__(self) -> tuple[type, tuple[Traceable, Backward]]:
        return type(self), (self._forward, self._backward)

    def _resolve(self, args: Sequence[object], named: Mapping[str, object]) -> Kernel:
        return self._forward._resolve(args, named)

    def _defaults(self) -> Mapping[str, object]:
        return self._forward._defaults()

    def _own_options(self) -> set[str]:
        return self._forward._own_options()

    def _parameter_names(self) -> list[str]:
        return self._forward._parameter_names()
