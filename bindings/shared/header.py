"""Reads jitkiln.h. A declaration of a form that it does not know is an error, never left out."""

import re
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PATH = ROOT / "include/jitkiln/jitkiln.h"


@dataclass(frozen=True)
class Type:
    base: str
    # For each `*` from the inside out, whether what it points to is const.
    pointers: tuple[bool, ...] = ()
    length: int | None = None


@dataclass(frozen=True)
class Variable:
    name: str
    type: Type


@dataclass(frozen=True)
class Function:
    name: str
    result: Type
    parameters: list[Variable]


@dataclass(frozen=True)
class Constant:
    name: str
    type: str
    value: str


@dataclass
class Header:
    handles: list[str] = field(default_factory=list)
    aliases: dict[str, str] = field(default_factory=dict)
    constants: list[Constant] = field(default_factory=list)
    callbacks: list[Function] = field(default_factory=list)
    structs: dict[str, list[Variable]] = field(default_factory=dict)
    functions: list[Function] = field(default_factory=list)


def parse_type(text: str, length: str | None = None) -> Type:
    match = re.fullmatch(r"(const )?(\w+)((?:\*(?: const)?)*)", text)
    if not match:
        raise ValueError(f"jitkiln.h has a type of unknown form: {text}")
    levels = [match[1] or "", *match[3].split("*")[1:]]
    pointers = tuple("const" in level for level in levels[:-1])
    return Type(match[2], pointers, int(length) if length else None)


def parse_variables(text: str, separator: str) -> list[Variable]:
    variables = []
    for part in filter(None, map(str.strip, text.split(separator))):
        if match := re.fullmatch(r"(.+) (\w+)(?:\[(\d+)\])?", part):
            variables.append(Variable(match[2], parse_type(match[1], match[3])))
        elif part != "void":
            raise ValueError(f"jitkiln.h has a field or parameter of unknown form: {part}")
    return variables


def parse_constants(text: str, alias: str | None) -> list[Constant]:
    pairs = [item.strip().split(" = ") for item in text.split(",")]
    # An enum with no typedef is a set of bits, unless it has a negative value.
    plain = "int32_t" if "-" in text else "uint32_t"
    return [Constant(name, alias or plain, value) for name, value in pairs]


def parse(text: str) -> Header:
    header = Header()
    text = re.sub(r"/\*.*?\*/|#ifdef __cplusplus.*?#endif", "", text, flags=re.DOTALL)
    for name, value in re.findall(r"^#define (\w+) (\d+)$", text, flags=re.MULTILINE):
        header.constants.append(Constant(name, "uint32_t", value))
    text = " ".join(re.sub(r"^#(.*\\\n)*.*", "", text, flags=re.MULTILINE).split())

    alias = None
    for statement in re.findall(r"\s*((?:[^;{]|\{[^}]*\})+);", text):
        previous, alias = alias, None
        if match := re.fullmatch(r"typedef struct (\w+) \1", statement):
            header.handles.append(match[1])
        elif match := re.fullmatch(r"typedef struct (\w+) \{(.*)\} \1", statement):
            header.structs[match[1]] = parse_variables(match[2], ";")
        elif match := re.fullmatch(r"typedef (\w+) (\w+)", statement):
            alias = match[2]
            header.aliases[alias] = match[1]
        elif match := re.fullmatch(r"enum \{(.*)\}", statement):
            header.constants += parse_constants(match[1], previous)
        elif match := re.fullmatch(r"(typedef )?(.+?) \(?\*?(jitkiln_\w+)\)?\((.*)\)", statement):
            function = Function(match[3], parse_type(match[2]), parse_variables(match[4], ","))
            (header.callbacks if match[1] else header.functions).append(function)
        else:
            raise ValueError(f"jitkiln.h has a declaration of unknown form: {statement}")
    return header


def read() -> Header:
    return parse(PATH.read_text())
