"""The calls that the extension leaves to Python: those that allocate, and those being traced.

A call is taken apart into its arrays and a `Call` that holds all else. A framework's module then
allocates, launches or records it: `torch.py`, `_jax.py`, or for the rest `_allocate.py`.
"""

import functools
import importlib
import itertools
import os
import sys
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

from ._arrays import is_device_array
from ._errors import UnsupportedError
from ._frameworks import framework_of, tracing_framework
from ._layout import Layout
from ._outputs import Output, Updated
from ._values import a_value, is_texture, members_of

if TYPE_CHECKING:
    from ._backward import Backward
    from ._kernel import Kernel

OPTIONS = frozenset(
    "grid block elements shared_bytes stream cluster cooperative dependent priority specs "
    "attributes ordered".split()
)
NUMBERS = frozenset((int, float, bool, str, type(None)))


# Dynamo can put text in a graph, but no object of ours. The prefix keeps a graph that it has
# stored from matching in another process.
BY_TOKEN: "weakref.WeakValueDictionary[str, Any]" = weakref.WeakValueDictionary()
TOKENS = map(f"{os.urandom(8).hex()}-{{}}".format, itertools.count())


def new_token(owner: object) -> str:
    token = next(TOKENS)
    BY_TOKEN[token] = owner
    return token


def is_dynamo_reading() -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and bool(torch.compiler.is_dynamo_compiling())


class Traceable:
    """The base of all that is called as a kernel."""

    _backward: "Backward | None" = None
    _template_names: Sequence[str] = ()
    _launch: Callable[..., None]
    """A launch that is never traced, and takes no `Output`."""

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self._token = new_token(self)

    def __call__(self, /, *args: Any, **named: Any) -> Any:
        # The extension makes a plain launch without coming here, but this is what Dynamo reads.
        if is_dynamo_reading():
            from . import _dynamo

            return _dynamo.record(self._token, args, named)
        return run(self, args, named)

    @property
    def launch(self) -> Self:
        """launch(*args, grid=None, block=None, elements=None, shared_bytes=0, stream=None,
        cluster=None, cooperative=False, dependent=False, priority=0, specs=None, attributes=None,
        ordered=True, **named)

        Converts `args` by the kernel's parameter types, checks them, and launches. Calling the
        kernel does the same. An argument can be given by its parameter's name, unless that is an
        option's. It returns the array of each `Output` and `Updated`: none, one, or a tuple.

        grid, block: sizes in blocks and in threads, each an int or up to three of them.
        elements: in place of a grid, enough blocks for one thread for each; an int, or counts along
            x, y and z. `block` is then optional, and with an int lies along x.
        shared_bytes: dynamic shared memory; a number, "all" for the most that the kernel can have,
            or "program" for JITKILN_MAX_SHARED_BYTES.
        stream: by default the current stream of PyTorch or CuPy, else the legacy default stream.
        cluster: the size of a thread block cluster, in blocks.
        cooperative, dependent: a cooperative launch; a programmatic dependent launch.
        priority: lower runs sooner; 0 takes the stream's.
        specs: specialization values for this launch alone.
        attributes: more launch attributes, as a mapping from CUlaunchAttributeID to value.
        ordered: False leaves it to the caller to order `stream` with the arrays' own streams.
        """
        return self

    def with_backward(self, backward: Callable[..., Any], /, **options: object) -> "Traceable":
        """This kernel, with gradients for PyTorch and JAX. The names of `backward`'s parameters say
        what it is given:

        x: this kernel's argument x, as it is after the launch; old_x is an `Updated` x before it.
        grad_y: the gradient of an output y.
        grad_x: zeros, to which it writes or adds the gradient of an input x. For an `Updated` x it
            holds the gradient of the new values, and is to be changed to that of the old ones.

        A kernel is launched as this one was, but for its own defaults and `options`. Among
        those, text such as elements="n" stands for this kernel's argument of that name. A Python
        function takes no grad_x for an input, and returns a mapping such as {"x": gradient}.
        """
        from ._backward import Backward, Differentiable  # which imports this file

        return Differentiable(self, Backward(backward, options))

    def _resolve(self, args: Sequence[object], named: Mapping[str, object]) -> "Kernel":
        """What these arguments launch."""
        raise NotImplementedError

    def _defaults(self) -> Mapping[str, object]:
        return {}

    def _own_options(self) -> set[str]:
        """The keywords that it needs from no call."""
        return set(self._defaults())

    def _parameter_names(self) -> list[str]:
        """These are known before a template's instance is."""
        return self._resolve((), {})._param_names()


class CannotTrace(UnsupportedError, NotImplementedError):
    """For a NotImplementedError, torch.compile breaks its graph and makes the call as it is."""


class Slot(NamedTuple):
    """The place of an array in a call."""

    number: int
    """Among the call's slots."""
    param: int
    layout: Layout | None
    """Of the parameter or member, if that is known."""
    shape: tuple[Any, ...]
    dtype: Any
    """The framework's own, or for an output a name of ours."""
    role: Literal["given", "empty", "zeros", "updated"]

    @property
    def is_output(self) -> bool:
        return self.role != "given"

    @property
    def is_written(self) -> bool:
        return self.layout is None or self.layout._may_write


def layout_of_part(layout: Layout | None, key: str | int) -> Layout | None:
    """None if there is no such part, which the launch will report."""
    if layout is None or layout.form in ("array", "vector"):
        return layout and layout.element
    if isinstance(key, str):
        return next((m.layout for m, _ in layout._all_members(0) if m.name == key), None)
    in_order = members_in_order(layout)
    return in_order[key] if key < len(in_order) else None


def members_in_order(layout: Layout) -> list[Layout]:
    """Those that a sequence gives. As in C++, it has one value for an anonymous union."""
    members = layout.members[:1] if layout.form == "union" else layout.members
    return [
        part
        for member in members
        for part in (
            members_in_order(member.layout)
            if member.layout.has_members and not member.name
            else [member.layout]
        )
    ]


def dtype_of_output(output: Output, layout: Layout | None) -> Any:
    if output.given_dtype is None and layout and layout.element and layout.element.scalar:
        return layout.element.scalar
    return output.dtype


def is_null(value: object) -> bool:
    return value is None or (type(value) is int and value == 0)


def fill(value: Any, arrays: Sequence[object]) -> Any:
    """A value of a Call, with arrays in place of its slots."""
    if type(value) is Slot:
        return arrays[value.number]
    if type(value) is dict:
        return {name: fill(item, arrays) for name, item in value.items()}
    if type(value) is not list:
        return value
    return [item if type(item) in NUMBERS else fill(item, arrays) for item in value]


class Call:
    """All of a call but its arrays, which it therefore does not keep alive."""

    def __init__(self, kernel: Traceable, args: Sequence[object], named: Mapping[str, object]):
        self.target = kernel._resolve(args, named)
        self.backward = kernel._backward
        self.keywords = {**kernel._defaults(), **named}
        self.options: dict[str, Any] = {
            k: v for k, v in self.keywords.items() if k in OPTIONS and v is not None
        }
        self.slots: list[Slot] = []
        self.values: list[Any] = []
        """One for each parameter, with slots in it."""
        self.hidden: str | None = None
        """Says which value reaches device memory that no framework knows of."""
        self._given: list[Any] = []
        for index, value in enumerate(self._in_order(kernel, args, named)):
            self.values.append(self._mark(value, index, self.target._layouts[index]))

    @classmethod
    def of(
        cls, kernel: Traceable, args: Sequence[object], named: Mapping[str, object]
    ) -> tuple[Self, list[Any]]:
        """With the array or the Output that was given for each slot."""
        call = cls(kernel, args, named)
        return call, vars(call).pop("_given")

    def _in_order(
        self, kernel: Traceable, args: Sequence[object], named: Mapping[str, object]
    ) -> Sequence[object]:
        params = self.target.info.params
        if len(args) == len(params) and len(self.keywords) == len(self.options):
            return args
        values = dict(enumerate(args))
        for name in sorted(self.keywords.keys() - OPTIONS - set(kernel._template_names)):
            names = self.names
            if name not in names:
                raise TypeError(
                    f"{self.label}: a launch has no option {name!r}; it has {sorted(OPTIONS)}. The "
                    f"parameters are {names}"
                )
            if names.index(name) in values and name in named:
                raise TypeError(f"{self.label} was given {name!r} twice")
            values.setdefault(names.index(name), self.keywords.pop(name))
        if len(values) != len(params):
            missing = [repr(p.name) for i, p in enumerate(params) if i not in values and p.name]
            raise TypeError(
                f"{self.label} takes {len(params)} arguments, but was given {len(values)}"
                + (f"; {missing[0]} is missing" if missing else "")
            )
        return [values[index] for index in range(len(params))]

    def _mark(self, value: Any, param: int, layout: Layout | None, depth: int = 0) -> Any:
        if type(value) not in NUMBERS:
            if isinstance(value, Output) or framework_of(value):
                self.slots.append(self._slot(value, param, layout))
                self._given.append(value)
                return self.slots[-1]
            if depth == 64:
                raise ValueError(f"{self.argument(param)} contains itself, or is nested too deep")
            if (members := members_of(value)) is not None:
                pairs = members.items() if isinstance(members, dict) else enumerate(members)
                marked = {
                    key: self._mark(item, param, layout_of_part(layout, key), depth + 1)
                    for key, item in pairs
                }
                return marked if isinstance(members, dict) else list(marked.values())
            if is_device_array(value) or is_texture(value) or hasattr(value, "_descriptor"):
                self.hidden = f"{self.argument(param)} is {a_value(value)}"
                return value
        if layout is not None and layout._pointers and not is_null(value):
            self.hidden = f"{self.argument(param)} gives a pointer a value {a_value(value)}"
        return value

    def _slot(self, value: Any, param: int, layout: Layout | None) -> Slot:
        place = len(self.slots), param, layout, tuple(value.shape)
        if layout and layout.element and layout.element._pointers:
            self.hidden = f"{self.argument(param)} holds addresses"
        if not isinstance(value, Output):
            return Slot(*place, value.dtype, "given")
        if layout is not None and not layout._may_write:
            raise TypeError(
                f"{self.argument(param)} is an output, but the kernel does not write to a "
                f"'{layout.name}'"
            )
        if (dtype := dtype_of_output(value, layout)) is None:
            raise TypeError(f"{self.argument(param)} is an Output, and needs a dtype")
        role = "updated" if isinstance(value, Updated) else "zeros" if value.zeros else "empty"
        return Slot(*place, dtype, role)  # type: ignore[arg-type]

    @property
    def label(self) -> str:
        return f"kernel '{self.target.info.name}'"

    def argument(self, param: int) -> str:
        return f"{self.label}: argument {param + 1}"

    @property
    def names(self) -> list[str]:
        """Of the parameters. The first use may run the compiler."""
        return self.target._param_names()

    @property
    def outputs(self) -> list[Slot]:
        return [slot for slot in self.slots if slot.is_output]

    def write_to_copies(self) -> list[int]:
        """Treats each array that the kernel would write in place as `Updated`, and lists them."""
        in_place = [slot.number for slot in self.slots if slot.is_written and not slot.is_output]
        for number in in_place:
            self.slots[number] = self.slots[number]._replace(role="updated")
        return in_place

    def launch(self, arrays: Sequence[object]) -> None:
        self.target._launch(*fill(self.values, arrays), **self.options)

    def refuse_what_no_graph_holds(self, arrays: str) -> None:
        if self.hidden:
            raise CannotTrace(f"{self.hidden}, and a graph can only follow {arrays}; pass those")
        if "stream" in self.options:
            raise CannotTrace(f"{self.label}: a graph chooses its own stream; leave out stream=")


def start_of(given: Any) -> Any:
    """The array that a slot starts from; None for a new one."""
    if not isinstance(given, Output):
        return given
    return given.like if isinstance(given, Updated) else None


def owner_of(given: list[Any]) -> str | None:
    """That of the outputs, else that of the other arrays."""
    outputs = [each for each in given if isinstance(each, Output)]
    for array in [each.like for each in outputs] + given:
        if owner := framework_of(array):
            return owner
    # A torch.dtype or a jax.ShapeDtypeStruct tells too.
    packages = (type(x).__module__.split(".")[0] for o in outputs for x in (o.like, o.dtype))
    return next((name for name in packages if name in ("torch", "jax")), None)


@functools.cache
def module_for(framework: str | None) -> Any:
    name = {"torch": ".torch", "jax": "._jax"}.get(framework or "", "._allocate")
    return importlib.import_module(name, __package__)


def outputs_of(tracer: str | None, call: Call, given: list[Any]) -> Sequence[Any]:
    outputs: Sequence[Any] = module_for(tracer or owner_of(given)).run(call, given)
    return outputs


def run(kernel: Traceable, args: Sequence[object], named: Mapping[str, object]) -> Any:
    tracer, outputs = tracing_framework(), None
    # PyTorch's module is there from the second call with tensors on.
    short_cut = getattr(sys.modules.get("jitkiln.torch"), "run_if_plain", None)
    if tracer is None and short_cut is not None:
        outputs = short_cut(kernel, args, named)
    if outputs is None:
        outputs = outputs_of(tracer, *Call.of(kernel, args, named))
    return tuple(outputs) if len(outputs) > 1 else outputs[0] if outputs else None
