"""What a source's text says about its kernel templates.

The compiler tells nothing about a template until an instance is named, so the names of template
parameters come from here. They only propose an instance. The compiler builds it, and the arguments
are then checked against the types that it really has.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

TOKEN = re.compile(
    r"""//(?:\\\n|[^\n])* | /\*.*?\*/ | ^[ \t]*\#(?:\\\r?\n|/\*.*?\*/|[^\n])*
    | R"(?P<end>[^(\s]*)\(.*?\)(?P=end)" | "(?:\\.|[^"\\\n])*"
    | (?P<code> \d[\w'.]* | \w+ | '(?:\\.|[^'\\\n])*' | \.\.\. | :: | -> | << | \S )""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)
CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
QUALIFIERS = {"const", "volatile", "__restrict__", "__restrict", "__grid_constant__"}
BEFORE_OTHER_BRACKETS = re.compile(r"requires|decltype|noexcept|alignas|__\w+__")


class Token(NamedTuple):
    text: str
    start: int


Tokens = Sequence[Token]


class TemplateParam(NamedTuple):
    name: str
    """Or "", if it has none."""
    is_type: bool
    is_pack: bool
    default: str | None


class Param(NamedTuple):
    name: str
    element: str | None
    """The T of T*, span<T> or mdspan<T, ...>."""
    value: str | None
    """The T of a plain T."""


class Declaration(NamedTuple):
    name: str
    """With its namespaces."""
    is_kernel: bool
    """False also where a macro hides the __global__."""
    template: tuple[TemplateParam, ...]
    params: tuple[Param, ...]


def end_of_group(tokens: Tokens, start: int) -> int:
    """The index after the bracket that closes the one at `start`."""
    waiting: list[str] = []
    for i in range(start, len(tokens)):
        text = tokens[i].text
        # Within other brackets, < and > may compare.
        if text in CLOSERS and (text != "<" or not waiting or waiting[-1] == ">"):
            waiting.append(CLOSERS[text])
        elif text == waiting[-1]:
            waiting.pop()
            if not waiting:
                return i + 1
    return len(tokens)


def outermost(tokens: Tokens) -> Iterator[int]:
    """The indices of the tokens that are within no brackets."""
    i = 0
    while i < len(tokens):
        yield i
        i = end_of_group(tokens, i) if tokens[i].text in CLOSERS else i + 1


def split(tokens: Tokens, separator: str) -> list[Tokens]:
    cuts = [i for i in outermost(tokens) if tokens[i].text == separator]
    ends = zip([-1, *cuts], [*cuts, len(tokens)], strict=True)
    return [tokens[after + 1 : end] for after, end in ends if after + 1 < end]


def words_of(declarator: Tokens) -> tuple[list[str], str]:
    """The words of the type without qualifiers, and the name."""
    words = [token.text for token in declarator if token.text not in QUALIFIERS]
    if words[-2:] == ["[", "]"]:
        words[-3:] = "*", *words[-3:-2]
    has_name = len(words) > 1 and words[-1].isidentifier() and words[-2] != "::"
    return (words[:-1], words[-1]) if has_name else (words, "")


def read_template_param(tokens: Tokens, text: str) -> TemplateParam:
    declarator = split(tokens, "=")[0]
    words, name = words_of(declarator)
    default = tokens[len(declarator) + 1 :]
    return TemplateParam(
        name=name,
        is_type=words[:1] in (["class"], ["typename"]) and len(words) <= 2,
        is_pack="..." in words,
        default=text[default[0].start : default[-1].start] + default[-1].text if default else None,
    )


def read_param(tokens: Tokens) -> Param:
    words, name = words_of(split(tokens, "=")[0])
    spelled = " ".join(words)
    array = re.fullmatch(r"(\w+) \*|(?:\w* ?:: )*(?:md)?span < (\w+) (?:, .* )?>", spelled)
    element = array[1] or array[2] if array else None
    return Param(name, element, spelled if spelled.isidentifier() else None)


def read_function(tokens: Tokens, scope: str, text: str) -> Declaration | None:
    """From the tokens before a function's body. Explicit instances give None."""
    template: tuple[TemplateParam, ...] = ()
    found = None
    for i in outermost(tokens):
        before = tokens[i - 1].text if i else ""
        if tokens[i].text not in ("(", "<"):
            continue
        inside = tokens[i + 1 : end_of_group(tokens, i) - 1]
        if tokens[i].text == "<" and before == "template":
            template = tuple(read_template_param(each, text) for each in split(inside, ","))
        elif tokens[i].text == "(" and before.isidentifier():
            found = found if BEFORE_OTHER_BRACKETS.fullmatch(before) else (before, inside)
    words = {token.text for token in tokens}
    if found is None or ("template" in words and not template):
        return None
    params = tuple(map(read_param, split(found[1], ",")))
    return Declaration(scope + found[0], "__global__" in words, template, params)


def declarations(text: str) -> list[Declaration]:
    """The functions outside classes, in all branches of #if."""
    tokens = [Token(each["code"], each.start()) for each in TOKEN.finditer(text) if each["code"]]
    found: list[Declaration | None] = []
    scopes: list[str] = []
    start = i = 0
    while i < len(tokens):
        word, after = tokens[i].text, i + 1
        if word == "(" or (word == "<" and tokens[i - 1].text == "template"):
            after = end_of_group(tokens, i)
        elif word in (";", "{", "}"):
            head = [token.text for token in tokens[start:i]]
            if word == "}":
                del scopes[-1:]
            elif word == "{" and ("namespace" in head or head == ["extern"]):
                name = "".join(head[head.index("namespace") + 1 :]) if "namespace" in head else ""
                scopes.append(name and f"{name}::")
            else:
                found.append(read_function(tokens[start:i], "".join(scopes), text))
                after = end_of_group(tokens, i) if word == "{" else after
            start = after
        i = after
    return [each for each in found if each is not None]
