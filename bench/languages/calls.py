"""The calls of languages.py, from Python."""

import itertools
import os
import statistics
import sys
import timeit
from pathlib import Path

import jitkiln

ON = "grid=1, block=1, stream=stream"
# By name: the statement, and how often it runs in a round.
CALLS = {
    "hit_small": ("small.build()", 20),
    "hit_large": ("large.build()", 1),
    "hit_archive": ("linked.build()", 1),
    "open_small": ("open_bundle('small.jkb')", 20),
    "open_large": ("open_bundle('large.jkb')", 1),
    "find_kernel": ("many.kernel('k777')", 100),
    "find_symbol": ("many.symbol('v777')", 100),
    "launch_1": (f"one(x, {ON})", 400),
    "launch_30": (f"thirty(*arguments, {ON})", 400),
    "launch_struct": (f"packed({{'a': 1.0, 'x': x, 'n': 3}}, {ON})", 400),
    "write_symbol": ("table.write(few)", 50),
    "write_small": ("tiny.write(few)", 50),
    "read_small": ("tiny.read(few)", 50),
    "write_large": ("x.write(host)", 2),
    "launch_folded": (f"folded.specs['bias'] = next(turns) % 2; folded(x, {ON})", 400),
    "batch": (
        "for _ in range(16): batch.add(packed, (next(turns), x, 3), grid=1, block=1)\n"
        "batch.submit(stream)",
        25,
    ),
    "launch_tuned": ("tuned(x, 32, stream=stream)", 400),
}


def program_of(path: str) -> jitkiln.Program:
    return jitkiln.Program().add_file(path)


def main() -> None:
    os.chdir(sys.argv[1])
    small = program_of("small.cu")
    code, stream, x = small.build().load(), jitkiln.Stream(), jitkiln.Buffer(1 << 20, "float32")
    code.kernel("one")(x, grid=1, block=1, stream=stream)
    stream.synchronize()
    if sys.argv[2:]:
        return
    import numpy

    folded = program_of("folded.cu").build().load().kernel("one")
    folded.set_spec_mode("folded")
    source = Path("tuned.cu").read_text()
    names = {
        **{name: code.kernel(name) for name in ("one", "thirty", "packed")},
        "small": small,
        "large": program_of("large.cu"),
        "linked": program_of("caller.cu").add_file("large.a"),
        "open_bundle": jitkiln.Binary.open_file,
        "many": program_of("large.cu").build().load(),
        "stream": stream,
        "x": x,
        "arguments": (x, 3, 1.0) * 10,
        "table": code.symbol("table"),
        "tiny": jitkiln.Buffer(4, "float32"),
        "few": numpy.ones(4, "float32"),
        "host": numpy.ones(1 << 20, "float32"),
        "folded": folded,
        "turns": itertools.count(),
        "batch": jitkiln.Batch(),
        "tuned": jitkiln.kernel(source, tune={"BLOCK": [32, 64]}, block="BLOCK", elements="n"),
    }
    for name, (statement, count) in CALLS.items():
        times = timeit.Timer(statement, stream.synchronize, globals=names).repeat(10, count)
        print(name, statistics.median(times[1:]) / count * 1e6)


if __name__ == "__main__":
    main()
