"""peer_start.py PEER FILE KERNEL CACHE: a warm start in CuPy or cuda.core, as in start.cpp."""

import os
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any


def cupy_start(source: str, name: str, cache: str) -> Callable[..., Any]:
    os.environ["CUPY_CACHE_DIR"] = cache
    import cupy

    def start(*arguments: Any) -> None:
        cupy.RawKernel(source, name, options=("-std=c++17",))((1,), (32,), arguments)
        cupy.cuda.runtime.deviceSynchronize()

    return start


def core_start(source: str, name: str, cache: str, bare_key: bool = False) -> Callable[..., Any]:
    import hashlib

    from cuda import core
    from cuda.core.utils import FileStreamProgramCache, make_program_cache_key

    device = core.Device()
    device.set_current()
    includes = os.environ["BENCH_INCLUDE_PATHS"].split(os.pathsep)

    def make_key(options: Any) -> Any:
        if bare_key:  # blind to the options and to the compiler's version
            return hashlib.sha256((device.arch + source).encode()).digest()
        # With include paths cuda.core leaves the headers to the caller. This key ignores them.
        return make_program_cache_key(
            code=source, code_type="c++", options=options, target_type="cubin", extra_digest=b"-"
        )

    def start(a: Any, x: Any, y: Any, n: Any) -> None:
        options = core.ProgramOptions(arch=f"sm_{device.arch}", include_path=includes)
        key = make_key(options)
        store = FileStreamProgramCache(cache)
        cubin = store.get(key)
        if cubin is None:
            store[key] = cubin = bytes(core.Program(source, "c++", options).compile("cubin").code)
        kernel = core.ObjectCode.from_cubin(cubin).get_kernel(name)
        config = core.LaunchConfig(grid=1, block=32)
        core.launch(device.default_stream, config, kernel, a, x.data.ptr, y.data.ptr, n)
        device.sync()

    return start


def main(peer: str, path: str, name: str, cache: str) -> None:
    peers: dict[str, Callable[[str, str, str], Callable[..., Any]]] = {
        "cupy": cupy_start,
        "cuda.core": core_start,
        "cuda.core_bare_key": partial(core_start, bare_key=True),
    }
    start = peers[peer](Path(path).read_text(), name, cache)
    import cupy
    import numpy

    # Copies, because cupy.ones would start CuPy's compiler before the clock does.
    x, y = (cupy.asarray(numpy.ones(32, numpy.float32)) for _ in range(2))
    cupy.cuda.runtime.deviceSynchronize()
    begin = time.perf_counter()
    start(numpy.float32(2), x, y, numpy.int32(32))
    print("ms", (time.perf_counter() - begin) * 1e3)
    print("result", y.get()[0])


if __name__ == "__main__":
    main(*sys.argv[1:])
