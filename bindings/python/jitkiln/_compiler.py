"""The root object: a toolkit, a pool of workers, a cache and a log."""

import functools
import logging
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias, TypeVar

from . import _native
from ._words import CACHE_MODES, SEVERITIES, CacheMode, code_of

PathLike: TypeAlias = str | os.PathLike[str]
Limit = TypeVar("Limit", int, float)

LOGGER = logging.getLogger("jitkiln")
LOG_LEVELS = {
    "error": logging.ERROR,
    "warning": logging.WARNING,
    "note": logging.INFO,
    "debug": logging.DEBUG,
}


def write_log(severity: int, message: str) -> None:
    LOGGER.log(LOG_LEVELS[SEVERITIES[severity]], "%s", message)


def above_zero(limit: Limit | None, what: str) -> Limit | int:
    """The library reads 0 as the default, which is not what a limit that is used up asks for."""
    if limit == 0:
        raise ValueError(f"{what} must be above 0")
    return 0 if limit is None else limit


def split_version(version: int) -> tuple[int, int]:
    return version // 1000, version % 1000 // 10


@dataclass(frozen=True, kw_only=True)
class ToolkitInfo:
    root: Path
    found_by: str
    nvrtc_path: Path
    nvrtc_version: tuple[int, int]
    nvjitlink_path: Path | None
    nvjitlink_version: tuple[int, int] | None
    include_paths: tuple[Path, ...]
    architectures: tuple[int, ...]
    """That NVRTC compiles for, ascending: 75, 80, ..."""


@dataclass(frozen=True, kw_only=True)
class Counters:
    """What a compiler has done, counted in compile and link steps."""

    memory_hits: int
    disk_hits: int
    misses: int
    compiles: int
    links: int
    workers_started: int


@dataclass(frozen=True, kw_only=True)
class CacheInfo:
    directory: Path | None
    mode: CacheMode
    disk_entries: int
    disk_bytes: int
    disk_limit: int
    memory_entries: int
    memory_bytes: int
    memory_limit: int


class Compiler:
    """Settings for builds. Making one finds, loads and starts nothing.

    A setting that is left out comes from the environment or has its default. Messages go to the
    logger "jitkiln".

    toolkit: use the toolkit under this folder and no other.
    workers: the most worker processes to run at once.
    in_process: run the compilers in this process, without isolation or prompt cancellation.
    memory_cache_bytes, disk_cache_bytes: the limits of the cache, above 0; see also cache="off".
    """

    def __init__(
        self,
        *,
        toolkit: PathLike | None = None,
        workers: int | None = None,
        in_process: bool | None = None,
        cache: CacheMode | None = None,
        cache_directory: PathLike | None = None,
        memory_cache_bytes: int | None = None,
        disk_cache_bytes: int | None = None,
    ) -> None:
        self._settings = {name: value for name, value in locals().items() if name != "self"}
        handle = _native.compiler_create()
        self._handle: _native.CompilerHandle = handle
        _native.compiler_set_log_level(handle, SEVERITIES.index("debug"))
        if toolkit is not None:
            _native.compiler_set_toolkit(handle, os.fsencode(toolkit))
        if workers is not None:
            _native.compiler_set_worker_count(handle, above_zero(workers, "workers"))
        if in_process is not None:
            _native.compiler_set_in_process(handle, bool(in_process))
        if cache is not None:
            _native.compiler_set_cache_mode(handle, code_of(cache, CACHE_MODES, "cache"))
        if cache_directory is not None:
            _native.compiler_set_cache_directory(handle, os.fsencode(cache_directory))
        if memory_cache_bytes is not None or disk_cache_bytes is not None:
            _native.compiler_set_cache_limits(
                handle,
                above_zero(memory_cache_bytes, "memory_cache_bytes"),
                above_zero(disk_cache_bytes, "disk_cache_bytes"),
            )

    def __reduce__(self) -> tuple[Callable[[], "Compiler"], tuple[()]]:
        return functools.partial(type(self), **self._settings), ()

    @property
    def toolkit(self) -> ToolkitInfo:
        """Finds the toolkit. NoToolkitError lists every place that was tried."""
        info = _native.compiler_get_toolkit_info(self._handle)
        has_linker = bool(info["nvjitlink_path"])
        return ToolkitInfo(
            root=Path(info["root"]),
            found_by=info["found_by"],
            nvrtc_path=Path(info["nvrtc_path"]),
            nvrtc_version=split_version(info["nvrtc_version"]),
            nvjitlink_path=Path(info["nvjitlink_path"]) if has_linker else None,
            nvjitlink_version=split_version(info["nvjitlink_version"]) if has_linker else None,
            include_paths=tuple(map(Path, info["include_paths"])),
            architectures=info["architectures"],
        )

    @property
    def counters(self) -> Counters:
        return Counters(**_native.compiler_get_counters(self._handle))

    def cache_info(self) -> CacheInfo:
        """Walks the cache directory."""
        info = _native.compiler_get_cache_info(self._handle)
        info["directory"] = Path(info["directory"]) if info["directory"] else None
        info["mode"] = CACHE_MODES[info["mode"]]
        return CacheInfo(**info)

    def clear_cache(self) -> None:
        _native.compiler_clear_cache(self._handle)

    def trim_cache(self) -> None:
        """Removes the least recently used entries until the cache is within its limits."""
        _native.compiler_trim_cache(self._handle)


@functools.cache
def default_compiler() -> Compiler:
    """The compiler of every program that is given none."""
    return Compiler()
