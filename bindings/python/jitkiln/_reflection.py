"""What a binary tells about its code."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ._values import Slot, unpack
from ._words import FORMATS, KINDS, LIMITS, SCALARS, SPACES, Format, Kind, Limit, Scalar, Space

Record = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Image:
    name: str
    format: Format
    data: bytes = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class ParamInfo:
    type_name: str
    """Such as "const float*"; "" if it is not known."""
    offset: int
    size: int
    kind: Kind
    scalar: Scalar | None
    """Of the parameter itself; for an enum, of its underlying type."""
    element: Scalar | None
    """Of what a pointer points to."""
    element_is_const: bool


@dataclass(frozen=True, kw_only=True)
class KernelInfo:
    """The four figures from `registers` to `stack_bytes` are None for PTX."""

    name: str
    lowered_name: str
    params: tuple[ParamInfo, ...]
    registers: int | None
    static_shared_bytes: int | None
    local_bytes: int | None
    stack_bytes: int | None
    max_threads: int | None
    """From __launch_bounds__."""
    cluster: tuple[int, int, int] | None
    """From __cluster_dims__."""


@dataclass(frozen=True, kw_only=True)
class SymbolInfo:
    name: str
    lowered_name: str
    size: int
    space: Space


@dataclass(frozen=True, kw_only=True)
class SpecInfo:
    name: str
    type_name: str
    default_value: Any
    """A number, a tuple of numbers for an array, or bytes for any other type."""
    size: int
    kind: Kind
    scalar: Scalar | None
    element: Scalar | None
    """Of an array."""
    folded: bool
    """Into the binary, so that no other value can be set."""


@dataclass(frozen=True, kw_only=True)
class Occupancy:
    """For one multiprocessor. `active_blocks` is 0 if the kernel cannot be launched so."""

    block_size: int
    active_blocks: int
    active_warps: int
    max_warps: int
    limited_by: frozenset[Limit]


def with_type_words(record: Record) -> Record:
    return record | {
        "kind": KINDS[record["kind"]],
        "scalar": SCALARS[record["scalar"]],
        "element": SCALARS[record["element"]],
    }


def make_image(record: Record) -> Image:
    return Image(name=record["name"], format=FORMATS[record["format"]], data=record["data"])


def make_kernel_info(record: Record, param: Callable[[int], Record]) -> KernelInfo:
    count = record.pop("param_count")
    record["params"] = tuple(ParamInfo(**with_type_words(param(i))) for i in range(count))
    if not record.pop("has_resources"):
        record |= dict.fromkeys(("registers", "static_shared_bytes", "local_bytes", "stack_bytes"))
    record["max_threads"] = record["max_threads"] or None
    record["cluster"] = record["cluster"] if any(record["cluster"]) else None
    return KernelInfo(**record)


def make_symbol_info(record: Record) -> SymbolInfo:
    record["space"] = SPACES[record["space"]]
    return SymbolInfo(**record)


def slot_of(spec: SpecInfo) -> Slot:
    label = f"the value for '{spec.name}'"
    return Slot(label, "constant", spec.type_name, spec.size, spec.kind, spec.scalar, spec.element)


def make_spec_info(record: Record) -> SpecInfo:
    record = with_type_words(record)
    record["default_value"] = unpack(record["default_value"], slot_of(SpecInfo(**record)))
    return SpecInfo(**record)


def make_occupancy(record: Record) -> Occupancy:
    bits = record["limited_by"]
    record["limited_by"] = frozenset(word for i, word in enumerate(LIMITS) if bits >> i & 1)
    return Occupancy(**record)
