"""One object to call: from source text to a launch."""

import operator
import os
import re
import sys
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from . import _native
from ._arrays import is_device_array, scalar_of_array
from ._binary import Binary
from ._calls import Traceable
from ._compiler import Compiler, PathLike
from ._declarations import Declaration, TemplateParam, declarations
from ._elements import scalar_named
from ._errors import CompileError, InvalidArgumentError, NotFoundError
from ._family import Family
from ._kernel import Kernel, LaunchOptions, Specs
from ._module import Module
from ._program import Program, each
from ._reflection import KernelInfo
from ._timing import Timed
from ._values import a_value, is_numpy
from ._words import FrontEnd

if TYPE_CHECKING:
    from ._tuning import TunedKernel

CPP_TYPES = {
    "bool": "bool",
    "int8": "signed char",
    "uint8": "unsigned char",
    "int16": "short",
    "uint16": "unsigned short",
    "int32": "int",
    "uint32": "unsigned",
    "int64": "long long",
    "uint64": "unsigned long long",
    "int128": "__int128",
    "uint128": "unsigned __int128",
    "float16": "__half",
    "bfloat16": "__nv_bfloat16",
    "float32": "float",
    "float64": "double",
    "complex64": "cuda::std::complex<float>",
    "complex128": "cuda::std::complex<double>",
    "float8_e4m3": "__nv_fp8_e4m3",
    "float8_e5m2": "__nv_fp8_e5m2",
    "float8_e8m0": "__nv_fp8_e8m0",
}
HEADERS = {
    "__half": "cuda_fp16.h",
    "__nv_bfloat16": "cuda_bf16.h",
    "cuda::std::complex": "cuda/std/complex",
    "__nv_fp8": "cuda_fp8.h",
}


def spell(value: Any, param: TemplateParam) -> str:
    """A template argument as C++."""
    if param.is_pack:
        return ", ".join(spell(item, param._replace(is_pack=False)) for item in each(value))
    if param.is_type and (scalar := scalar_named(value)):
        return CPP_TYPES[scalar]
    if isinstance(value, str):
        return value
    if not param.is_type and scalar_named(type(value)) == "bool":
        return "true" if value else "false"
    if not param.is_type and hasattr(value, "__index__") and not is_device_array(value):
        return str(operator.index(value))
    wanted = "a dtype with a size" if param.is_type else "an integer, a bool"
    raise TypeError(f"template parameter '{param.name}' takes {wanted} or C++ text, not {value!r}")


def is_named(declaration: Declaration, name: str) -> bool:
    return f"::{declaration.name}".endswith(f"::{name.removeprefix('::')}")


def ask_for_name(names: Iterable[str]) -> InvalidArgumentError:
    listed = ", ".join(map(repr, names))
    return InvalidArgumentError(f"the source has several kernels, so give a name: {listed}")


def find_template(texts: Sequence[str], name: str | None) -> Declaration | None:
    """The template that is meant, or None if the compiler can find the kernel by itself."""
    # Reading a long text takes far longer than a cache hit.
    texts = [text for text in texts if name is None or name.rpartition("::")[2] in text]
    if not any("template" in text for text in texts):
        return None
    found = [declared for text in texts for declared in declarations(text)]
    found = [d for d in found if (d.is_kernel if name is None else is_named(d, name))]
    found = [d for d in found if d.name == name] or found
    if not any(declared.template for declared in found):
        return None
    if len(names := dict.fromkeys(declared.name for declared in found)) > 1:
        raise ask_for_name(names)
    # A declaration before the definition may leave out names, and be the one with the defaults.
    last = found[-1]
    shapes = {(len(d.template), len(d.params)) for d in found}
    templates = list(zip(*(d.template for d in found), strict=False))
    if len(shapes) == 1 and all(
        len({p.name for p in same} - {""}) <= 1
        and len({p.default for p in same} - {None}) <= 1
        and len({p.is_type for p in same}) == 1
        for same in templates
    ):
        defaults = [next((p.default for p in same if p.default), None) for same in templates]
        template = (p._replace(default=d) for p, d in zip(last.template, defaults, strict=True))
        if len({tuple(p.element for p in d.params) for d in found}) == 1:
            return last._replace(template=tuple(template))
    raise InvalidArgumentError(
        f"the source declares '{last.name}' in several ways, so give the name of one instance, "
        f"such as '{last.name}<float>'"
    )


class JitKernel(Traceable, Timed, _native.Dispatcher):
    """What `jitkiln.kernel` gives. Call it as `Kernel.launch`; the first call builds it."""

    def __init__(
        self, source: str, name: str | None, settings: dict[str, Any], defaults: dict[str, object]
    ) -> None:
        self._recipe = source, name, settings, defaults
        self._name = name
        self._families = {"": Program(source, **settings).family()}
        self._instances: dict[str | None, Kernel] = {}
        self._states: dict[str | None, object] = {}
        self._lock = threading.Lock()
        texts = [source, *(t for t in settings["headers"].values() if isinstance(t, str) and name)]
        self._template = find_template(texts, name)
        template, params = self._template[2:] if self._template else ((), ())
        types = {each.name for each in template if each.is_type}
        deciders = [
            (i, sys.intern(param.name))
            for i, param in enumerate(params)
            if (param.element or param.value) in types
        ]
        # An option's name stays the option's, as it does where a parameter has it.
        self._template_names = [
            sys.intern(each.name)
            for each in template
            if each.name not in LaunchOptions.__annotations__
        ]
        super().__init__(defaults, self._template_names, deciders)

    def __repr__(self) -> str:
        name = self._template.name if self._template else self._name
        return f"<jitkiln.JitKernel {name}>" if name else "<jitkiln.JitKernel>"

    def __reduce__(self) -> tuple[Callable[..., object], tuple[object, ...], object]:
        built = {name: each.__getstate__() for name, each in list(self._instances.items())}
        return type(self), self._recipe, self._states | built

    def __setstate__(self, states: dict[str | None, object]) -> None:
        self._states = states

    def instance(self, *args: object, **named: object) -> Kernel:
        """The kernel that a call with these arguments launches. Only those that decide a template's
        instance are needed."""
        return self._choose(args, self._recipe[3] | named)

    def prepare(self, *args: object, **named: object) -> _native.PreparedLaunch:
        """As `Kernel.prepare`."""
        return _native.PreparedLaunch(self, args, named)

    @property
    def info(self) -> KernelInfo:
        """This and the next two are only for a kernel that is no template."""
        return self._only_instance().info

    @property
    def module(self) -> Module:
        return self._only_instance().module

    @property
    def specs(self) -> Specs:
        return self._only_instance().specs

    def _resolve(self, args: Sequence[object], named: Mapping[str, object]) -> Kernel:
        return _native.choose_instance(self, args, named)

    def _defaults(self) -> Mapping[str, object]:
        return self._recipe[3]

    def _parameter_names(self) -> list[str]:
        if self._template is None:
            return super()._parameter_names()
        return [param.name for param in self._template.params]

    def _only_instance(self) -> Kernel:
        if self._template is not None:
            raise TypeError(
                f"'{self._template.name}' is a template, and each of its instances has its own "
                "module and values; choose one with instance(...)"
            )
        return self.instance()

    def _choose(self, args: Sequence[object], named: Mapping[str, object]) -> Kernel:
        """The extension calls this for arguments of types that it has not seen."""
        name = self._name
        if self._template is not None:
            given = {key: named[key] for key in self._template_names if named.get(key) is not None}
            by_name = [named.get(param.name) for param in self._template.params[len(args) :]]
            name = instance_name(self._template, given, [*args, *by_name])
        if name not in self._instances:
            made = self._build(name)
            with self._lock:
                if name in self._states and name not in self._instances:
                    made.__setstate__(self._states[name])
                self._instances.setdefault(name, made)
        return self._instances[name]

    def _make(self, lines: str, name: str | None) -> Kernel:
        """From the source with `lines` at its end."""
        if lines not in self._families:
            source, _, settings, _ = self._recipe
            self._families.setdefault(lines, Program(source + lines, **settings).family())
        family = self._families[lines]
        return family.kernel(only_kernel(family) if name is None else name)

    def _build(self, name: str | None) -> Kernel:
        if name is None:
            return self._make("", None)
        try:
            return self._make("", name)
        except CompileError:
            source = self._recipe[0]
            needed = [
                file for start, file in HEADERS.items() if start in name and file not in source
            ]
            if not needed:
                raise
        # A source need not include the header of a type that only its arguments have.
        made = self._make("".join(f"\n#include <{file}>\n" for file in needed), name)
        if shared := [each.name for each in made.module.target.symbols if each.space != "constant"]:
            own = [each for each in shared if re.search(rf"\b{each.split('::')[-1]}\b", source)]
            if own and re.search(r"__device__|__managed__", source):
                raise InvalidArgumentError(
                    f"'{name}' would not share '{own[0]}' with other instances; add "
                    f"#include <{needed[0]}> to the source"
                )
        return made


def only_kernel(family: Family) -> str:
    kernels = family.module().target.kernels
    # Libraries such as CUB bring instances of their own.
    kernels = tuple(each for each in kernels if "<" not in each.name) or kernels
    if len(kernels) > 1:
        raise ask_for_name(each.name for each in kernels)
    if not kernels:
        raise NotFoundError(
            "the source has no kernel; for a template that a header or a macro declares, give the "
            "name of an instance, such as 'scale<float>'"
        )
    return kernels[0].lowered_name


def is_typed_number(value: Any) -> bool:
    return is_numpy(value) and value.ndim == 0


def deduce(declared: Declaration, name: str, args: Sequence[object]) -> str | None:
    """The type of the first array, else of the first typed number, that is declared with it."""
    pairs = list(zip(declared.params, args, strict=False))
    arrays = (
        scalar_of_array(arg)
        for param, arg in pairs
        if param.element == name and not is_typed_number(arg)
    )
    numbers = (
        scalar_named(getattr(arg, "dtype", None))
        for param, arg in pairs
        if param.value == name and is_typed_number(arg)
    )
    scalar = next(filter(None, arrays), None) or next(filter(None, numbers), None)
    return CPP_TYPES[scalar] if scalar else None


def spell_default(declared: Declaration, default: str, earlier: Mapping[str, str]) -> str | None:
    """None if the names in it might mean something else outside the template's namespace."""
    words = set(re.findall(r"\b[^\W\d]\w*", default)) - earlier.keys()
    keywords = {"true", "false", "sizeof", "char", *" ".join(CPP_TYPES.values()).split()}
    if "::" in declared.name and words - keywords:
        return None
    return re.sub(r"(?<![\w:.])\w+", lambda word: earlier.get(word[0], word[0]), default)


def instance_name(
    declared: Declaration, given: Mapping[str, object], args: Sequence[object]
) -> str:
    spelled = [
        spell(given[param.name], param)
        if param.name in given
        else deduce(declared, param.name, args)
        if param.is_type and not param.is_pack
        else None
        for param in declared.template
    ]
    template = list(declared.template)
    # The compiler fills in the defaults at the end.
    while template and not spelled[-1] and (template[-1].default or template[-1].is_pack):
        del template[-1], spelled[-1]
    words: list[str] = []
    earlier: dict[str, str] = {}
    for param, word in zip(template, spelled, strict=True):
        if word is None and param.default:
            word = spell_default(declared, param.default, earlier)
        if word is None:
            example = "numpy.float32, or C++ text" if param.is_type else "4"
            raise TypeError(
                f"kernel '{declared.name}': template parameter '{param.name}' does not follow from "
                f"the arguments; give it by name, as in {param.name}={example}"
            )
        words.append(word)
        earlier[param.name] = word if param.is_type else f"({word})"
    return f"{declared.name}<{', '.join(words)}>"


@overload
def kernel(
    source: str | os.PathLike[str], name: str | None = None, *, tune: None = None, **named: Any
) -> JitKernel: ...
@overload
def kernel(
    source: str | os.PathLike[str],
    name: str | None = None,
    *,
    tune: Mapping[str, object],
    **named: Any,
) -> "TunedKernel": ...
def kernel(
    source: str | os.PathLike[str],
    name: str | None = None,
    *,
    headers: Mapping[str, str] | None = None,
    include_paths: PathLike | Iterable[PathLike] = (),
    options: str | Iterable[str] = (),
    specs: Mapping[str, object] | None = None,
    front_end: FrontEnd = "auto",
    prebuilt: Binary | None = None,
    compiler: Compiler | None = None,
    tune: Mapping[str, object] | None = None,
    **defaults: object,
) -> JitKernel:
    """A kernel to call, from CUDA C++ text or a `pathlib.Path`. This builds nothing yet.

    name: which kernel, if the source has several.
    headers, include_paths, options, specs, front_end, prebuilt, compiler: as for `Program`.
    defaults: keywords for every call that does not give them, such as block=256 or TILE=16.

    A template's type parameter T follows from the first array for a T*, span<T> or mdspan<T>, else
    from a NumPy scalar for a T. Any template argument can be a keyword of the call: a dtype, an
    integer, a bool or C++ text.

    tune: the values to try for macros, template parameters, specialization constants and compiler
        options, such as {"BLOCK": [128, 256]}. `TunedKernel` lists the keywords that go with it.
    """
    file = None
    if isinstance(source, os.PathLike):
        file, source = (
            os.path.abspath(source),
            Path(source).read_bytes().decode(errors="surrogateescape"),
        )
    if not isinstance(source, str):
        raise TypeError(f"the source is {a_value(source)}, and not text or a path")
    settings = {
        "name": file,
        "headers": dict(headers or {}),
        "include_paths": [os.path.abspath(path) for path in each(include_paths)],
        "options": each(options),
        "specs": dict(specs or {}),
        "front_end": front_end,
        "prebuilt": prebuilt,
        "compiler": compiler,
    }
    if tune is not None:
        from ._tuning import TunedKernel  # which imports this file

        return TunedKernel(source, name, settings, defaults, tune)
    return JitKernel(source, name, settings, defaults)
