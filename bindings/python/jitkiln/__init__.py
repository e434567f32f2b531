"""Compiles, links and launches CUDA C++ at run time.

kernel = jitkiln.Program(source).build().load().kernel("saxpy")
kernel.launch(2.0, x, y, n, elements=n)
"""

from . import _arrays, _compiler, _errors, _frameworks, _native, _values, _words
from ._binary import Binary, Target
from ._compiler import CacheInfo, Compiler, Counters, ToolkitInfo, default_compiler
from ._device import Device, Stream, StreamLike, device, devices, driver_version, set_device
from ._errors import (
    BadImageError,
    CancelledError,
    CompileError,
    ConflictError,
    CrashedError,
    CudaError,
    Diagnostic,
    Error,
    FileError,
    InternalError,
    InvalidArgumentError,
    LimitError,
    LinkError,
    NoDeviceError,
    NotFoundError,
    NoToolkitError,
    OutOfMemoryError,
    TimeLimitError,
    UnsupportedError,
)
from ._family import Family
from ._job import Job
from ._kernel import Attributes, BestBlockSize, Kernel, LaunchOptions, Specs
from ._memory import Buffer
from ._module import Module, SpecModes, Symbol, trim
from ._native import PreparedLaunch
from ._program import Program
from ._reflection import Image, KernelInfo, Occupancy, ParamInfo, SpecInfo, SymbolInfo

__all__ = [
    "Attributes",
    "BadImageError",
    "BestBlockSize",
    "Binary",
    "Buffer",
    "CacheInfo",
    "CancelledError",
    "CompileError",
    "Compiler",
    "ConflictError",
    "Counters",
    "CrashedError",
    "CudaError",
    "Device",
    "Diagnostic",
    "Error",
    "Family",
    "FileError",
    "Image",
    "InternalError",
    "InvalidArgumentError",
    "Job",
    "Kernel",
    "KernelInfo",
    "LaunchOptions",
    "LimitError",
    "LinkError",
    "Module",
    "NoDeviceError",
    "NoToolkitError",
    "NotFoundError",
    "Occupancy",
    "OutOfMemoryError",
    "ParamInfo",
    "PreparedLaunch",
    "Program",
    "SpecInfo",
    "SpecModes",
    "Specs",
    "Stream",
    "StreamLike",
    "Symbol",
    "SymbolInfo",
    "Target",
    "TimeLimitError",
    "ToolkitInfo",
    "UnsupportedError",
    "default_compiler",
    "device",
    "devices",
    "driver_version",
    "set_device",
    "trim",
]

__version__: str = _native.get_version()

_native.connect(
    make_error=_errors.make_error,
    write_log=_compiler.write_log,
    pack_value=_values.pack_argument,
    pack_attributes=_values.pack_attributes,
    describe_array=_arrays.describe_array,
    element_of=_values.element_of,
    scalar_name=_words.SCALARS.__getitem__,
    tracing_probes=_frameworks.tracing_probes,
    refuse_tracing=_frameworks.refuse_tracing,
    version_bumper=_frameworks.version_bumper,
    bring_tensors=_frameworks.bring_tensors,
)

# Tracebacks and pickles then name jitkiln.CompileError, and not a private module.
for _name in __all__:
    if isinstance(_type := globals()[_name], type) and issubclass(_type, Error):
        _type.__module__ = __name__
